//! The line that says how many records a split held, and which were bad.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::matrix::market::EntryCount;
use super::measurements::{Binning, LeftOut};
use super::repeated::Leaders;
use super::{Location, Place};
use crate::records::{BATCH, Batch, Origin};
use crate::streaming::{Kind, Reader, Writer};

pub const SPLIT_SUMMARY: Kind<SplitSummary> = Kind::new('S');

#[derive(Serialize, Deserialize)]
pub struct SplitSummary {
    pub(super) origin: Origin,
    pub(super) counts: SplitCounts,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct SplitCounts {
    pub lines: u64,
    pub records: u64,
    pub empty: u64,
    pub has_text_ids: bool,
    /// Compared cells that say that they have no value.
    pub missing: u64,
    /// Of the texts that are shorter than a run.
    pub short_lengths: BTreeSet<usize>,
    pub bad: Vec<Fault>,
    /// The numbers, within the split, of the records that are bad.
    pub skipped: Vec<u64>,
    pub most_repeated: Leaders,
    /// A fault of a whole file, which `--skip-bad` does not pass.
    pub failure: Option<Fault>,
    /// A file that is like the one before it may be left out.
    pub shapes: Vec<FileShape>,
    pub entries: Option<EntryCount>,
    pub binning: Option<Binning>,
    pub left_out: LeftOut,
}

/// What files must agree on.
#[derive(Serialize, Deserialize)]
pub(super) struct FileShape {
    pub file: Location,
    /// The names of the columns of the originals.
    pub header: Option<Vec<String>>,
    /// The length of all its vectors, in a format where that is fixed.
    pub dimensions: Option<usize>,
}

impl FileShape {
    pub fn unknown(place: Place) -> Self {
        Self {
            file: place.whole(),
            header: None,
            dimensions: None,
        }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.header == other.header && self.dimensions == other.dimensions
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Fault {
    pub location: Location,
    pub reason: String,
}

/// Visits the batches of a records job's output, and passes its split summaries on.
///
/// This is the mapper of the job after it, whose output is small enough for the driver to read.
pub fn for_each_batch(
    input: &mut Reader,
    output: &mut Writer,
    mut visit: impl FnMut(Batch, &mut Writer) -> Result<()>,
) -> Result<()> {
    while let Some(line) = input.next_line()? {
        if let Some(batch) = line.get(BATCH)? {
            visit(batch, output)?;
        } else if line.is(SPLIT_SUMMARY) {
            output.forward(line)?;
        }
    }
    Ok(())
}
