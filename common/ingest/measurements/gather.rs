//! The first job's reducer: each id's parts become its record.
//!
//! The parts are added in the order of their rows, so no split or budget changes a sum's bits.

use anyhow::Result;
use compact_str::CompactString;
use serde_bytes::ByteBuf;

use super::binning::Binner;
use super::order::{Gathered, Packer};
use super::parts::{PARTS, Part, Position};
use super::{MOST_BINNED_VALUES, MeasurementSettings};
use crate::base::wording::{quoted, with_commas};
use crate::ingest::IngestPlan;
use crate::ingest::reading::SURVEY_FILE;
use crate::records::Side;
use crate::records::signature::{MAX_POINTS, Signature, SignatureBuilder};
use crate::streaming::sorter::{Keyed, Sorter};
use crate::streaming::{Reader, Writer, codec, heartbeat, task};

const SECONDS_PER_BYTE: f64 = 1e-8;
/// A guess at what comes through a pipe.
const PIPE_BYTES: u64 = 16 << 20;

/// The budget for each point of a record with one value, as the join holds several copies of it.
/// Weights add to those, and so do the gaps of a pair on a circle.
const BYTES_PER_POINT: usize = 80;
const BYTES_PER_EXTRA: usize = 64;
/// With several values, the solver may take half of the budget.
const BYTES_PER_COST: usize = 16;

/// For both jobs.
pub fn reducers(plan: &IngestPlan, side: Side) -> Result<u32> {
    let source = plan.input.side(side)?;
    let bytes = |size: &Option<u64>| size.unwrap_or(PIPE_BYTES);
    let bytes: u64 = source.sizes.iter().map(bytes).sum();
    Ok(plan.resources.reducers_for(bytes as f64 * SECONDS_PER_BYTE))
}

pub fn reduce(plan: &IngestPlan, input: &mut Reader, output: &mut Writer) -> Result<()> {
    let mut gatherer = Gatherer::new(MeasurementSettings::of(&plan.input)?, plan.resources.memory)?;
    let mut packer = Packer::new(&plan.resources, task::reducers()?);
    while let Some(key) = input.peek_key()? {
        let mut sorter = Sorter::new(plan.resources.data_bytes() / 4);
        while let Some(line) = input.next_in(&key)? {
            if !line.is(PARTS) {
                output.forward(line)?;
                continue;
            }
            for part in line.decode(PARTS)?.iter() {
                let Part {
                    id,
                    position,
                    numbers,
                } = part?;
                let bytes = id.len() + size_of_val(&numbers[..]) + 32;
                sorter.push(Keyed((id, position), numbers), bytes)?;
            }
        }
        let mut parts = sorter.finish().peekable();
        while let Some(Keyed((id, first), numbers)) = parts.next().transpose()? {
            gatherer.add(&numbers)?;
            let has_id = |next: &Result<Keyed<(CompactString, Position), _>>| {
                next.as_ref().is_ok_and(|Keyed((other, _), _)| *other == id)
            };
            while let Some(Keyed(_, numbers)) = parts.next_if(has_id).transpose()? {
                gatherer.add(&numbers)?;
            }
            packer.add(gatherer.finish(id, first), output)?;
        }
    }
    packer.finish(output)
}

/// Makes one record at a time.
struct Gatherer<'a> {
    settings: &'a MeasurementSettings,
    most_points: usize,
    observations: u64,
    builder: SignatureBuilder,
    binner: Option<Binner>,
}

impl<'a> Gatherer<'a> {
    fn new(settings: &'a MeasurementSettings, memory: usize) -> Result<Self> {
        let grid = settings.resolution.map(|_| codec::load(SURVEY_FILE));
        Ok(Self {
            settings,
            most_points: match settings.axes() {
                1 => memory / bytes_per_point(settings),
                _ => (memory / BYTES_PER_COST).isqrt().min(MAX_POINTS),
            },
            observations: 0,
            builder: SignatureBuilder::new(settings.axes()),
            binner: grid.transpose()?.map(Binner::new),
        })
    }

    fn add(&mut self, numbers: &[f64]) -> Result<()> {
        let axes = self.settings.axes();
        for numbers in numbers.chunks_exact(axes + usize::from(self.settings.weight.is_some())) {
            let (point, weight) = (&numbers[..axes], *numbers.get(axes).unwrap_or(&1.0));
            self.observations += 1;
            match &mut self.binner {
                Some(binner) => binner.add(point, weight),
                None if self.builder.known_points() > self.most_points => {}
                None => self.builder.add(point, weight),
            }
        }
        heartbeat(|| "gathering".into())
    }

    fn finish(&mut self, id: CompactString, position: Position) -> Gathered {
        let (payload, binning) = match &mut self.binner {
            Some(binner) => {
                let (histogram, binning) = binner.finish();
                let bytes =
                    histogram.map(|found| found.map(|found| found.view().as_bytes().to_vec()));
                (
                    bytes.map_err(|bad| format!("cannot be binned: {bad}")),
                    Some(binning),
                )
            }
            None => match self.builder.finish() {
                Some(large) if large.view().points() > self.most_points => {
                    (Err(self.refusal()), None)
                }
                signature => (Ok(signature.map(Signature::into_bytes)), None),
            },
        };
        let named = |reason| format!("the record {} {reason}", quoted(&id));
        Gathered {
            position,
            observations: std::mem::take(&mut self.observations),
            payload: payload.map(|bytes| bytes.map(ByteBuf::from)).map_err(named),
            binning,
            id,
        }
    }

    fn refusal(&self) -> String {
        let (axes, most) = (self.settings.axes(), with_commas(self.most_points as u64));
        let remedy = match axes {
            ..=MOST_BINNED_VALUES => "bin the values with --resolution",
            _ => "take a sample of its rows",
        };
        if axes > 1 && self.most_points == MAX_POINTS {
            return format!(
                "has over {most} distinct points, the most with several values; {remedy}"
            );
        }
        let enough = match axes {
            1 => self.observations as usize * bytes_per_point(self.settings),
            _ => MAX_POINTS * MAX_POINTS * BYTES_PER_COST,
        };
        format!(
            "has over {most} distinct points, the most at this --memory; raise that to {}M, or {remedy}",
            enough.div_ceil(1 << 20)
        )
    }
}

fn bytes_per_point(settings: &MeasurementSettings) -> usize {
    let extras = usize::from(settings.weight.is_some()) + usize::from(settings.period.is_some());
    BYTES_PER_POINT + extras * BYTES_PER_EXTRA
}
