//! What pairs show of a whole side, held in a reducer so that they need no job to meet it.

use std::ops::Range;

use anyhow::Result;

use super::Item;
use crate::answer::AnswerPlan;
use crate::ingest::ORIGINAL_BYTES_COUNTER;

/// What a pair takes in the shuffle of that job and the next, besides its texts.
const PAIR_BYTES: u64 = 64;

/// What a pair shows of one of its records.
#[derive(Clone, Copy, Default)]
pub struct Shown<'a> {
    pub repeats: u64,
    pub text: &'a str,
}

#[derive(Default)]
pub struct Partners {
    texts: String,
    by_row: Vec<Partner>,
}

#[derive(Clone, Default)]
struct Partner {
    repeats: u64,
    text: Range<usize>,
}

/// Whether the `records` of the right side fit in a reducer, and a copy for each of `reducers` is no
/// more to shuffle than the job that would bring `pairs` to them.
pub fn pays_to_broadcast(
    plan: &AnswerPlan,
    records: u64,
    pairs: u64,
    reducers: u32,
) -> Result<bool> {
    let texts = plan.input.counted_while_reading(ORIGINAL_BYTES_COUNTER)?;
    let bytes = texts + records * size_of::<Partner>() as u64;
    // Growing lists reserve up to twice what they hold.
    let fits = bytes <= plan.resources.data_bytes() as u64 / 6;
    Ok(fits && bytes * u64::from(reducers - 1) <= bytes + pairs * PAIR_BYTES)
}

impl Partners {
    pub fn add(&mut self, item: Item) {
        match item {
            Item::Mark(row) => self.at(row).repeats += 1,
            Item::Record(record) => {
                let start = self.texts.len();
                self.texts
                    .extend(record.original.map(|original| original.text));
                self.at(record.label.row).text = start..self.texts.len();
            }
            Item::Pair(_) => {}
        }
    }

    pub fn get(&self, row: u64) -> Shown<'_> {
        let partner = self.by_row.get(row as usize);
        partner.map_or_else(Shown::default, |partner| Shown {
            repeats: partner.repeats,
            text: &self.texts[partner.text.clone()],
        })
    }

    fn at(&mut self, row: u64) -> &mut Partner {
        let row = row as usize;
        self.by_row
            .resize(self.by_row.len().max(row + 1), Partner::default());
        &mut self.by_row[row]
    }
}
