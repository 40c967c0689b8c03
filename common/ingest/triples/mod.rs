//! Tables of `id,feature,weight`, such as ratings: the stages that gather each id's rows into its record.

mod columns;

use std::{iter, mem};

use anyhow::Result;
use compact_str::CompactString;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use self::columns::{Columns, parse};
use super::gather::order::{self, Gathered, Run};
use super::gather::parts::{Position, Sender};
use super::gather::{self, Gatherer};
use super::reading::Reading;
use super::text::{Collector, Documents, Sets};
use super::{IngestPlan, Location, RecordSink};
use crate::base::wording::quoted;
use crate::formats::table::{Row, Table};
use crate::records::vector::max_features;
use crate::records::{Payload, Side};
use crate::streaming::{Reader, Writer};

/// A row of a part is its weight, its feature, and this byte, which no text has.
const ROW_END: u8 = 0xff;
/// The rows of an id's repeated features are added up once they take this much.
const LEAST_ADDED_BYTES: usize = 1 << 20;

pub fn read(reading: Reading) -> Result<()> {
    let (source, portion) = (
        reading.plan.input.side(reading.origin.side)?,
        reading.portion,
    );
    let mut sender = Sender::new(&reading)?;
    let sink = reading.read_files(|file, place, sink| {
        let mut table = Table::open(file, source.table_format(place.name()), &source.table)?;
        let (columns, mark) = (
            Columns::pass_header(&mut table, source)?,
            table.decimal_mark,
        );
        let (mut row, mut fields) = (Row::default(), None);
        // The file's first good row sets the length for every portion.
        table
            .head()
            .find(|row| parse(row, columns, &mut fields, mark).is_ok());
        table.move_to(portion)?;
        while !sink.has_failed() && table.read(&mut row)? {
            match parse(&row, columns, &mut fields, mark) {
                Ok((id, feature, weight)) => {
                    sender.add(id, |rows| write_row(rows, feature.as_bytes(), weight))
                }
                Err(reason) => sink.reject_part(place.line(row.line), reason),
            }
            sender.send_due(sink.output())?;
        }
        sink.passed_lines(table.passed_lines());
        sender.end_file();
        Ok(())
    })?;
    sender.finish(sink)
}

pub fn gather(plan: &IngestPlan, input: &mut Reader, output: &mut Writer) -> Result<()> {
    let most_features = match plan.input.payload {
        Payload::Set => Sets::most_members(&plan.resources),
        _ => max_features(plan.resources.memory),
    };
    let rows = IdRows {
        bytes: Vec::new(),
        added_bytes: 0,
        most_features,
    };
    gather::reduce(&plan.resources, rows, input, output)
}

pub fn write(plan: &IngestPlan, side: Side, input: &mut Reader, output: &mut Writer) -> Result<()> {
    let IngestPlan {
        input: settings,
        resources,
    } = plan;
    match settings.payload {
        Payload::Set => order::reduce(plan, side, input, output, |run, sink| {
            collect(run, Sets::new(plan, side)?, sink)
        }),
        _ => order::reduce(plan, side, input, output, |run, sink| {
            collect(
                run,
                Documents::new(settings.terms, resources.data_bytes() / 3, resources),
                sink,
            )
        }),
    }
}

fn collect<C: Collector>(
    run: &mut Run,
    mut collector: C,
    sink: &mut RecordSink<C::Payload>,
) -> Result<()> {
    while !sink.has_failed()
        && let Some(Gathered { id, payload, .. }) = run.next_record()?
    {
        collector.start_record();
        for (feature, weight) in payload.iter().flatten().flat_map(|bytes| rows_in(bytes)) {
            collector.add_named(simdutf8::basic::from_utf8(feature)?, weight);
        }
        collector.end_record(
            Some(&id),
            || Location::Named(format!("the id {}", quoted(&id))),
            sink,
        )?;
    }
    collector.finish(sink)
}

struct IdRows {
    bytes: Vec<u8>,
    /// Their length when they were last added up.
    added_bytes: usize,
    /// One more than this is enough for a collector to refuse the record.
    most_features: usize,
}

impl Gatherer for IdRows {
    fn add(&mut self, part: &[u8]) {
        self.bytes.extend_from_slice(part);
        if self.bytes.len() < LEAST_ADDED_BYTES + self.added_bytes / 4 * 5 {
            return;
        }
        let (rows, mut sums) = (
            mem::take(&mut self.bytes),
            IndexMap::<_, f64, RandomState>::default(),
        );
        for (feature, weight) in rows_in(&rows) {
            if sums.len() <= self.most_features {
                *sums.entry(feature).or_default() += weight;
            }
        }
        (sums.into_iter())
            .for_each(|(feature, weight)| write_row(&mut self.bytes, feature, weight));
        self.added_bytes = self.bytes.len();
    }

    fn finish(&mut self, id: CompactString, position: Position) -> Gathered {
        self.added_bytes = 0;
        Gathered {
            id,
            position,
            observations: 0,
            payload: Ok(Some(mem::take(&mut self.bytes).into())),
            binning: None,
        }
    }
}

fn write_row(rows: &mut Vec<u8>, feature: &[u8], weight: f64) {
    rows.extend(weight.to_le_bytes());
    rows.extend_from_slice(feature);
    rows.push(ROW_END);
}

fn rows_in(mut bytes: &[u8]) -> impl Iterator<Item = (&[u8], f64)> {
    iter::from_fn(move || {
        let (&weight, rest) = bytes.split_first_chunk()?;
        let length = memchr::memchr(ROW_END, rest)?;
        bytes = &rest[length + 1..];
        Some((&rest[..length], f64::from_le_bytes(weight)))
    })
}
