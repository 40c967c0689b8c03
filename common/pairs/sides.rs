//! What planning has decided about the two sides of `--with`.

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::base::{Resources, json_file};
use crate::records::{Rows, Side};

const SIDES_FILE: &str = "sides.json";
/// Every mapper indexes a broadcast side, so it must be a small part of the records and of the budget.
const LEAST_RATIO: u64 = 10;
const MEMORY_PER_BYTE: u64 = 32;
const MOST_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Sides {
    /// This side travels as a side file, and the other streams past it in the join's mappers. So the
    /// join must have one task, whose members are this side's records.
    pub broadcast: Option<Side>,
    /// See [`Rows::mirror_left`].
    pub first_mirrored: Option<u64>,
}

impl Sides {
    pub fn load() -> Result<Self> {
        match Path::new(SIDES_FILE).exists() {
            true => json_file::load(SIDES_FILE),
            false => Ok(Self::default()),
        }
    }

    /// `bytes` are those of each side's payloads.
    pub fn choose(resources: &Resources, rows: &Rows, bytes: [u64; 2]) -> Result<()> {
        let most_bytes = MOST_BYTES.min(resources.memory as u64 / MEMORY_PER_BYTE);
        let is_small = |&side: &Side| {
            bytes[side as usize] <= most_bytes
                && rows.total(side) * LEAST_RATIO <= rows.total(side.other())
        };
        let sides = Self {
            broadcast: [Side::Left, Side::Right].into_iter().find(is_small),
            first_mirrored: rows.first_mirrored(),
        };
        json_file::save(SIDES_FILE, &sides)
    }

    /// For a measure's planning step, if its join cannot be one such task.
    pub fn shuffle_both(&mut self) -> Result<()> {
        match self.broadcast.take() {
            Some(_) => json_file::save(SIDES_FILE, self),
            None => Ok(()),
        }
    }

    /// Whether a left row meets its own mirror image or an earlier record's, which makes no new pair.
    pub fn is_reflection(self, left: u64, right: u64) -> bool {
        (self.first_mirrored).is_some_and(|first| (first..=first + left).contains(&right))
    }
}
