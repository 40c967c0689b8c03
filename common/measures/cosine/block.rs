//! As many of a segment's vectors as a task holds at once.

use std::ops::Range;

use super::feature_map::FeatureMap;
use crate::records::Label;
use crate::records::vector::{Entry, Vector};

/// A weight and its slot, and an allowance for its posting and its share of a sketch.
const ENTRY_BYTES: usize = 12 + 4;
const POSTING_BYTES: usize = 8;
/// A member, the least sketch, and two places among a probe's candidates.
const MEMBER_BYTES: usize = size_of::<Member>() + 32 + 8;
/// A feature, the start of its list, and its weight in the dense copy of a probe.
const SLOT_BYTES: usize = 8 + 4 + 8;

pub(super) struct Member {
    pub label: Label,
    start: u32,
    end: u32,
    /// How many of its last entries are its suffix.
    pub suffix: u32,
}

/// Vectors in flat arrays. Each feature has a *slot*, a small number from 1, in order of first use.
pub struct Block {
    pub(super) members: Vec<Member>,
    pub(super) slots: Vec<u32>,
    pub(super) weights: Vec<f64>,
    pub(super) slot_of: FeatureMap,
    /// The feature in each slot. Slot 0 stands for any that no member has.
    pub(super) features: Vec<u64>,
    /// The square of the filters' limit, or 0 if that is negative.
    suffix_square: f64,
    bytes: usize,
}

impl Member {
    pub fn entries(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl Block {
    pub fn new(limit: f64) -> Self {
        Self {
            members: Vec::new(),
            slots: Vec::new(),
            weights: Vec::new(),
            slot_of: FeatureMap::default(),
            features: vec![0],
            suffix_square: limit.max(0.0).powi(2),
            bytes: 0,
        }
    }

    /// For a task with `room` bytes for its blocks. [`Self::bytes`] leaves out the direct table of
    /// features, so that gets only a small share.
    pub fn within(limit: f64, room: usize) -> Self {
        Self {
            slot_of: FeatureMap::with_direct_bytes(room / 16),
            ..Self::new(limit)
        }
    }

    /// Adds a reordered vector.
    pub fn push(&mut self, label: Label, entries: impl Iterator<Item = Entry>) {
        let start = self.slots.len();
        for Entry { feature, weight } in entries {
            let slot = self.slot_of.get_mut(feature);
            if *slot == 0 {
                *slot = self.features.len() as u32;
                self.features.push(feature);
            }
            self.slots.push(*slot);
            self.weights.push(weight);
        }
        let mut square = 1.0 + 1e-9;
        let is_in_suffix = |weight: &&f64| {
            let through = square;
            square -= weight.powi(2);
            through >= self.suffix_square
        };
        let suffix = self.weights[start..]
            .iter()
            .rev()
            .take_while(is_in_suffix)
            .count();
        let end = self.slots.len();
        self.bytes += MEMBER_BYTES
            + label.heap_bytes()
            + (end - start) * ENTRY_BYTES
            + suffix * POSTING_BYTES;
        self.members.push(Member {
            label,
            start: start as u32,
            end: end as u32,
            suffix: suffix as u32,
        });
    }

    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    /// The memory that its members take once indexed, without the tables of their features.
    pub fn member_bytes(&self) -> usize {
        self.bytes
    }

    pub fn bytes(&self) -> usize {
        self.bytes + (self.features.len() - 1) * SLOT_BYTES + self.slot_of.hashed_bytes()
    }

    pub fn is_full(&self, budget: usize) -> bool {
        self.bytes() >= budget || self.slots.len() >= u32::MAX as usize / 2
    }

    /// Empties it, at a cost in step with what it held: there may be very many tiny segments.
    pub fn clear(&mut self) {
        self.slot_of.clear(self.features.drain(1..));
        (self.members, self.slots, self.weights) = Default::default();
        self.bytes = 0;
    }

    pub fn vectors(&self) -> impl Iterator<Item = (&Label, Vector)> {
        self.members.iter().map(|member| {
            let entry = |at: usize| Entry {
                feature: self.features[self.slots[at] as usize],
                weight: self.weights[at],
            };
            (
                &member.label,
                Vector {
                    entries: member.entries().map(entry).collect(),
                },
            )
        })
    }
}
