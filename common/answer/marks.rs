//! A bit for each row that is a repeat. A planning step sets them while the repeats are few, and the
//! job `marks` otherwise.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::distinct::check_room;
use super::repeats::{self, REPEATS};
use crate::base::Resources;
use crate::ingest::SPLIT_SUMMARY;
use crate::records::{Rows, Side};
use crate::streaming::{Kind, Line, Reader, Writer, codec, task};

/// The side file that holds the [`RepeatedRows`].
pub const REPEATS_FILE: &str = "repeats.bin";

/// For the shuffle, the page follows.
const MARKS: Kind<(Page, ByteBuf)> = Kind::new('x');
const PAGE_BYTES: usize = 32 << 10;
/// The client reads one repeat for this much of the budget.
const MEMORY_PER_REPEAT: u64 = 256;

/// A side, and the number of some of its rows.
type Page = (Side, u64);

#[derive(Default, Serialize, Deserialize)]
pub struct RepeatedRows(BTreeMap<Page, ByteBuf>);

impl RepeatedRows {
    /// Reads the output of the job `repeats` or `marks`.
    pub fn collect(resources: &Resources, rows: &Rows, lines: &mut Reader) -> Result<Self> {
        check_room(
            resources,
            rows.totals().iter().sum(),
            0.125,
            "collapsing the repeats of",
        )?;
        let mut marks = Self::default();
        while let Some(line) = lines.next_line()? {
            marks.absorb(line)?;
        }
        Ok(marks)
    }

    pub fn load() -> Result<Self> {
        codec::load(REPEATS_FILE)
    }

    pub fn contains(&self, side: Side, row: u64) -> bool {
        let (page, byte, bit) = place(side, row);
        self.0
            .get(&page)
            .is_some_and(|bytes| bytes[byte] & bit != 0)
    }

    fn absorb(&mut self, line: Line) -> Result<()> {
        if let Some((page, bytes)) = line.get(MARKS)? {
            (self.page(page).iter_mut().zip(bytes)).for_each(|(own, other)| *own |= other);
        } else if let Some(repeats) = line.get(REPEATS)? {
            for repeat in repeats.iter() {
                let (page, byte, bit) = repeat.map(|repeat| place(repeat.side, repeat.row))?;
                self.page(page)[byte] |= bit;
            }
        }
        Ok(())
    }

    fn page(&mut self, page: Page) -> &mut [u8] {
        self.0
            .entry(page)
            .or_insert_with(|| vec![0; PAGE_BYTES].into())
    }

    fn write(&mut self, output: &mut Writer) -> Result<()> {
        let reducers = task::reducers()?;
        for marks in std::mem::take(&mut self.0) {
            let (side, number) = marks.0;
            let key = MARKS.key(format!("{}{number:08x}", side as u8));
            output.emit(key.routed(number as u32 % reducers, reducers), &marks)?;
        }
        Ok(())
    }
}

fn place(side: Side, row: u64) -> (Page, usize, u8) {
    let byte = (row / 8) as usize;
    (
        (side, (byte / PAGE_BYTES) as u64),
        byte % PAGE_BYTES,
        1 << (row % 8),
    )
}

/// The reducers of the job, if there are too many repeats for the client.
pub fn reducers(resources: &Resources, repeats: u64) -> Option<u32> {
    (repeats > resources.memory as u64 / MEMORY_PER_REPEAT)
        .then(|| repeats::reducers(resources, repeats / 8))
}

/// The mapper and the reducer. A mapper sees repeats from anywhere, and a reducer all marks of its pages.
pub fn merge(resources: &Resources, input: &mut Reader, output: &mut Writer) -> Result<()> {
    let mut marks = RepeatedRows::default();
    while let Some(line) = input.next_line()? {
        marks.absorb(line)?;
        if line.is(SPLIT_SUMMARY) {
            output.forward(line)?;
        } else if marks.0.len() * PAGE_BYTES > resources.data_bytes() / 2 {
            marks.write(output)?;
        }
    }
    marks.write(output)
}
