//! The stages that gather each id's observations into its record.

use anyhow::{Result, anyhow};
use compact_str::CompactString;
use serde_bytes::ByteBuf;

use super::binning::Binner;
use super::rows::{Observation, Observations, Observer};
use super::{MOST_BINNED_VALUES, MeasurementSettings};
use crate::base::wording::{quoted, with_commas};
use crate::ingest::gather::order::{self, Gathered};
use crate::ingest::gather::parts::{Position, Sender};
use crate::ingest::gather::{self, Gatherer};
use crate::ingest::reading::{Reading, SURVEY_FILE};
use crate::ingest::{IngestPlan, Place};
use crate::records::Side;
use crate::records::signature::{MAX_AXES, MAX_POINTS, Signature, SignatureBuilder};
use crate::streaming::{Reader, Writer, codec};

/// The budget for each point of a record with one value, as the join holds several copies of it.
/// Weights add to those, and so do the gaps of a pair on a circle.
const BYTES_PER_POINT: usize = 80;
const BYTES_PER_EXTRA: usize = 64;
/// With several values, the solver may take half of the budget.
const BYTES_PER_COST: usize = 16;

pub fn read(reading: Reading, settings: &MeasurementSettings) -> Result<()> {
    let (side, portion) = (reading.origin.side, reading.portion);
    let source = reading.plan.input.side(side)?;
    let mut observed = Observed {
        sender: Sender::new(&reading)?,
        has_weights: settings.weight.is_some(),
        rejected: Vec::new(),
    };
    let sink = reading.read_files(|file, place, sink| {
        let mut rows = Observations::open(file, place, side, source, settings)?;
        rows.table.move_to(portion)?;
        while !sink.has_failed() && rows.read(&mut observed)? {
            observed.sender.send_due(sink.output())?;
            if !observed.rejected.is_empty() {
                for (line, reason) in observed.rejected.drain(..) {
                    sink.reject_part(place.line(line), reason);
                }
            }
        }
        sink.keep_header([rows.id_name.as_deref().unwrap_or("id"), "observations"]);
        sink.passed_lines(rows.table.passed_lines());
        sink.keep_left_out(rows.left_out);
        observed.sender.end_file();
        Ok(())
    })?;
    observed.sender.finish(sink)
}

pub fn gather(plan: &IngestPlan, input: &mut Reader, output: &mut Writer) -> Result<()> {
    let builder = RecordBuilder::new(MeasurementSettings::of(&plan.input)?, plan.resources.memory)?;
    gather::reduce(&plan.resources, builder, input, output)
}

pub fn write(plan: &IngestPlan, side: Side, input: &mut Reader, output: &mut Writer) -> Result<()> {
    let files = &plan.input.side(side)?.files;
    order::reduce(plan, side, input, output, |run, sink| {
        while !sink.has_failed()
            && let Some(record) = run.next_record()?
        {
            (record.binning.iter()).for_each(|binning| sink.keep_binning(binning));
            match record.payload {
                Ok(payload) => {
                    sink.keep_original(
                        String::new,
                        [record.id.as_str(), &record.observations.to_string()],
                    );
                    sink.push(Some(&record.id), payload.as_ref())?;
                }
                Err(reason) => {
                    sink.fail(Place::File(&files[record.position.file]), &anyhow!(reason))
                }
            }
        }
        Ok(())
    })
}

/// A row of a part is an observation's point, and then any weight.
struct Observed {
    sender: Sender,
    has_weights: bool,
    rejected: Vec<(u64, String)>,
}

impl Observer for Observed {
    #[inline]
    fn observe(&mut self, id: &str, observation: Option<Observation>) {
        self.sender.add(id, |rows| {
            if let Some(Observation { point, weight }) = observation {
                let numbers = point.iter().chain(self.has_weights.then_some(&weight));
                numbers.for_each(|number| rows.extend(number.to_le_bytes()));
            }
        });
    }

    fn reject(&mut self, line: u64, reason: String) {
        self.rejected.push((line, reason));
    }
}

struct RecordBuilder<'a> {
    settings: &'a MeasurementSettings,
    most_points: usize,
    observations: u64,
    builder: SignatureBuilder,
    binner: Option<Binner>,
}

impl<'a> RecordBuilder<'a> {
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

impl Gatherer for RecordBuilder<'_> {
    fn add(&mut self, part: &[u8]) {
        let (axes, mut point) = (self.settings.axes(), [0.0; MAX_AXES]);
        let width = axes + usize::from(self.settings.weight.is_some());
        for numbers in part.as_chunks().0.chunks_exact(width) {
            (point.iter_mut().zip(numbers))
                .for_each(|(value, &bytes)| *value = f64::from_le_bytes(bytes));
            let (point, weight) = (
                &point[..axes],
                numbers
                    .get(axes)
                    .map_or(1.0, |&bytes| f64::from_le_bytes(bytes)),
            );
            self.observations += 1;
            match &mut self.binner {
                Some(binner) => binner.add(point, weight),
                None if self.builder.known_points() > self.most_points => {}
                None => self.builder.add(point, weight),
            }
        }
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
}

fn bytes_per_point(settings: &MeasurementSettings) -> usize {
    let extras = usize::from(settings.weight.is_some()) + usize::from(settings.period.is_some());
    BYTES_PER_POINT + extras * BYTES_PER_EXTRA
}
