//! The shuffle that brings a matrix's entries together by ranges of rows. Each range counts as a split.

use anyhow::{Context, Result};

use super::{RowWriter, Unordered};
use crate::base::Resources;
use crate::ingest::ids::IdCounter;
use crate::ingest::{IngestPlan, RecordSink};
use crate::records::{Origin, Side};
use crate::streaming::{Kind, Outbox, Pack, Reader, Writer, task};

/// Row, column and weight. The file and the range's first row follow.
const ENTRIES: Kind<Pack<(u64, u64, f64)>> = Kind::new('w');
/// In place of a weight, it marks a range's last row. Only a file without faults gets these marks.
const LAST_ROW: f64 = f64::INFINITY;
const RANGES_PER_REDUCER: u64 = 64;
const FEWEST_ROWS: u64 = 4096;

/// For the entries of one file.
pub(super) struct Sender {
    rows: u64,
    rows_each: u64,
    outbox: Outbox<'static, (u64, u64, f64)>,
}

impl Sender {
    pub fn new(file: usize, rows: u64, resources: &Resources) -> Result<Self> {
        let reducers = task::reducers()?;
        let rows_each = rows
            .div_ceil(RANGES_PER_REDUCER * u64::from(reducers))
            .max(FEWEST_ROWS);
        let key_of = move |range: usize| {
            let key = ENTRIES.key(format!("{file:08x}{:016x}", range as u64 * rows_each));
            key.routed(((file + range) % reducers as usize) as u32, reducers)
        };
        let outbox = Outbox::new(
            rows.div_ceil(rows_each) as usize,
            resources.data_bytes() / 2,
            key_of,
        );
        Ok(Self {
            rows,
            rows_each,
            outbox,
        })
    }

    pub fn send(&mut self, row: u64, column: u64, weight: f64, output: &mut Writer) -> Result<()> {
        (self.outbox).send(
            output,
            &(row, column, weight),
            [(row / self.rows_each) as usize],
        )
    }

    /// One reader of each file has to say which rows it has, as any may be empty.
    pub fn mark_rows(&mut self, output: &mut Writer) -> Result<()> {
        for first in (0..self.rows).step_by(self.rows_each as usize) {
            self.send(
                self.rows.min(first + self.rows_each) - 1,
                0,
                LAST_ROW,
                output,
            )?;
        }
        Ok(())
    }

    pub fn finish(mut self, output: &mut Writer) -> Result<()> {
        self.outbox.flush(output)
    }
}

pub fn reduce(
    plan: &IngestPlan,
    side: Side,
    input: &mut Reader,
    output: &mut Writer,
) -> Result<()> {
    while let Some(key) = input.peek_key()? {
        let Some(rest) = ENTRIES.rest_of(&key) else {
            output.forward(input.next_line()?.expect("just peeked"))?;
            continue;
        };
        let (file, start) = rest
            .get(..24)
            .context("a range's key is cut short")?
            .split_at(8);
        let (name, start) = (
            &plan.input.side(side)?.files[usize::from_str_radix(file, 16)?],
            u64::from_str_radix(start, 16)?,
        );
        let (mut entries, mut end) = (Unordered::new(&plan.resources), None);
        while let Some(pack) = input.next_value_in(&key, ENTRIES)? {
            pack.try_for_each(|(row, column, weight)| {
                if weight == LAST_ROW {
                    end = Some(row + 1);
                    return Ok(());
                }
                entries.push(row, column, weight)
            })?;
        }
        if let Some(end) = end {
            let origin = Origin {
                side,
                file: file.into(),
                start,
            };
            let mut sink = RecordSink::new(
                output,
                origin,
                &plan.input,
                IdCounter::new(true, &plan.resources),
            );
            entries.write(RowWriter::new(&mut sink, name, start..end, &plan.resources))?;
            sink.finish()?;
        }
    }
    Ok(())
}
