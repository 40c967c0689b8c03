//! The jobs that put pairs in order, and that bring each to the records at its ends.
//!
//! Sorted by its right row, a pair meets that record's text and repeats; sorted by its left row,
//! the other's. The last of these jobs prints. Plain pairs need only that one, and so do any
//! where each reducer can hold the texts of the whole right side.

mod map;
mod partners;
mod reduce;

use anyhow::Result;
use clap::{Parser, ValueEnum};
pub use map::map;
pub use partners::pays_to_broadcast;
pub use reduce::reduce;
use serde::{Deserialize, Serialize};

use super::listing::Listed;
use crate::answer::AnswerPlan;
use crate::base::Resources;
use crate::pairs::{PAIRS, Pair};
use crate::records::Side;
use crate::streaming::{Kind, Line, Pack};

const DETAILED_PAIRS: Kind<Pack<DetailedPair>> = Kind::new('L');
/// Asks the first reducer for the header.
pub(super) const HEADER: Kind<()> = Kind::new('H');
const ITEMS: Kind<Pack<Item>> = Kind::new('V');
/// Records and repeats of the right side, for every reducer.
const PARTNERS: Kind<Pack<Item>> = Kind::new('1');
/// Of the pairs that a reducer passed on.
pub(super) const WORST_SCORE: Kind<f64> = Kind::new('2');
const _: () = assert!(HEADER.sorts_before(ITEMS) && PARTNERS.sorts_before(ITEMS));

const SECONDS_PER_ITEM: f64 = 0.5e-6;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Order {
    /// By the left row, then as the answer lists that record's matches
    Left,
    /// By the right row
    Right,
    /// Best first, and only as many as --top asks for
    Rank,
}

/// The flags of both stages.
#[derive(Parser, Clone, Copy)]
pub struct Pass {
    #[arg(long)]
    pub by: Order,
    /// Write the answer, instead of pairs for another job
    #[arg(long)]
    pub print: bool,
    /// Give every reducer all that a pair shows of the right side
    #[arg(long)]
    pub broadcast: bool,
}

/// A pair, and what it has gathered of its left and right record.
#[derive(Serialize, Deserialize)]
struct DetailedPair {
    pair: Pair,
    details: Option<Box<[Details; 2]>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Details {
    repeats: u64,
    text: String,
}

#[derive(Serialize, Deserialize)]
enum Item {
    Record(Listed),
    /// One more repeat of this row; with `--unmatched`, a reason not to list it.
    Mark(u64),
    Pair(DetailedPair),
}

pub fn reducers(resources: &Resources, items: u64) -> u32 {
    resources.reducers_for(items as f64 * SECONDS_PER_ITEM)
}

/// Visits the pairs in a line that a join or one of these jobs wrote.
pub(super) fn for_each_pair(line: Line, mut visit: impl FnMut(Pair) -> Result<()>) -> Result<()> {
    if let Some(pairs) = line.get(PAIRS)? {
        pairs.try_for_each(visit)
    } else if let Some(pairs) = line.get(DETAILED_PAIRS)? {
        pairs.try_for_each(|detailed| visit(detailed.pair))
    } else {
        Ok(())
    }
}

impl Order {
    /// The side whose rows the job sorts by.
    fn side(self, plan: &AnswerPlan) -> Side {
        match self {
            Self::Right => plan.join.right_side(),
            _ => Side::Left,
        }
    }

    fn row_of(self, item: &Item) -> u64 {
        match item {
            Item::Record(record) => record.label.row,
            Item::Mark(row) => *row,
            Item::Pair(detailed) => match self {
                Self::Left => detailed.pair.left.row,
                Self::Right => detailed.pair.right.row,
                Self::Rank => 0,
            },
        }
    }
}
