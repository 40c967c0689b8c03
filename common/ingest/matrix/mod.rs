//! Sparse matrices, a record to a row. Their entries may come in any order.

pub mod market;
#[cfg(feature = "npz")]
pub mod npz;
pub mod ranges;

use std::ops::Range;

use anyhow::{Result, ensure};

use super::{Location, RecordSink};
use crate::base::Resources;
use crate::base::wording::counted;
use crate::records::vector::{Entry, MAX_FEATURE, Vector, max_features};
use crate::streaming::heartbeat;
use crate::streaming::sorter::Sorter;

/// Every row takes a byte or two even if it is empty, so a wild size line must not be believed.
const MOST_ROWS_BEYOND_ENTRIES: u64 = 100_000_000;

fn check_shape([rows, columns]: [u64; 2], entries: u64) -> Result<()> {
    ensure!(
        rows.saturating_sub(entries) <= MOST_ROWS_BEYOND_ENTRIES,
        "declares {} for {}, and the limit is {} more than entries; leave out the empty rows",
        counted(rows, "row"),
        counted(entries, "entry"),
        counted(MOST_ROWS_BEYOND_ENTRIES, "row")
    );
    ensure!(
        columns <= MAX_FEATURE,
        "has {columns} columns, and the limit is {MAX_FEATURE}"
    );
    Ok(())
}

/// Takes entries in the order of their rows, and writes every row, the empty ones too.
struct RowWriter<'s, 'a> {
    sink: &'s mut RecordSink<'a, Vector>,
    name: &'s str,
    rows: u64,
    row: u64,
    vector: Vector,
    most_features: usize,
}

impl<'s, 'a> RowWriter<'s, 'a> {
    fn new(
        sink: &'s mut RecordSink<'a, Vector>,
        name: &'s str,
        rows: Range<u64>,
        resources: &Resources,
    ) -> Self {
        Self {
            sink,
            name,
            rows: rows.end,
            row: rows.start,
            vector: Vector::default(),
            most_features: max_features(resources.memory),
        }
    }

    fn push(&mut self, row: u64, feature: u64, weight: f64) -> Result<()> {
        self.write_rows_before(row)?;
        if weight != 0.0 && self.vector.entries.len() <= self.most_features {
            self.vector.entries.push(Entry { feature, weight });
        }
        Ok(())
    }

    fn finish(mut self) -> Result<()> {
        self.write_rows_before(self.rows)
    }

    fn write_rows_before(&mut self, row: u64) -> Result<()> {
        while self.row < row && !self.sink.has_failed() {
            match self.normalize() {
                Ok(()) => self.sink.push_vector(None, &self.vector)?,
                Err(reason) => {
                    let place = format!("{}, row {} (counted from 0)", self.name, self.row);
                    self.sink.reject(Location::Named(place), reason)?;
                }
            }
            self.vector.entries.clear();
            self.row += 1;
        }
        Ok(())
    }

    fn normalize(&mut self) -> Result<()> {
        let (entries, most) = (&self.vector.entries, self.most_features);
        ensure!(
            entries.len() <= most,
            "the row has more than {most} entries; a larger --memory allows more"
        );
        for Entry { feature, weight } in entries {
            ensure!(
                weight.is_finite(),
                "column {feature} holds {weight}, not a finite number"
            );
        }
        self.vector.normalize()
    }
}

/// Entries in any order: row, column and the bits of the weight.
struct Unordered(Sorter<(u64, u64, u64)>);

impl Unordered {
    fn new(resources: &Resources) -> Self {
        Self(Sorter::new(resources.data_bytes() / 2))
    }

    fn push(&mut self, row: u64, column: u64, weight: f64) -> Result<()> {
        if weight == 0.0 {
            return Ok(());
        }
        self.0.push((row, column, weight.to_bits()), 0)
    }

    fn write(self, mut rows: RowWriter) -> Result<()> {
        heartbeat(|| "sorting the matrix by rows".into())?;
        for entry in self.0.finish() {
            let (row, column, bits) = entry?;
            rows.push(row, column, f64::from_bits(bits))?;
        }
        rows.finish()
    }
}
