//! What the left side's texts are made of, for a right side that is only searched for them.
//!
//! A run that no text on the left has adds to no score, so the right side's readers leave it out. A
//! text that is shorter than a run is sought whole, so they add the runs of its length. For vectors, the
//! same filter holds the left side's features.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::vocabulary::DICTIONARY_TERMS_COUNTER;
use crate::base::sample::mix;
use crate::ingest::{
    IngestPlan, MEMBERS_COUNTER, SHORT_TEXTS_COUNTER, SPLIT_SUMMARY, counted_in_side,
};
use crate::records::set::SetRef;
use crate::records::vector::PackedVector;
use crate::records::{BATCH, Batch, Side};
use crate::streaming::{Reader, codec};

pub const SOUGHT_FILE: &str = "sought.bin";

/// With this many bits for each run, about one other run in 50 passes.
const BITS_PER_RUN: u64 = 32;
const FEWEST_BITS_PER_RUN: u64 = 4;
/// More vectors have nearly every term that matters.
const MOST_VECTOR_BYTES: u64 = 16 << 20;

#[derive(Serialize, Deserialize)]
pub struct Sought {
    short_lengths: BTreeSet<usize>,
    /// A Bloom filter with two bits for each run, both in one byte.
    #[serde(with = "serde_bytes")]
    filter: Vec<u8>,
}

impl Sought {
    pub fn load() -> Result<Self> {
        codec::load(SOUGHT_FILE)
    }

    /// Whether a filter of the left side fits in a task, and is worth its making.
    pub fn is_left_small(plan: &IngestPlan) -> Result<bool> {
        let bytes = |side| plan.input.payload_bytes(side);
        Ok(match plan.input.has_terms() {
            true => bytes(Side::Left)? <= (bytes(Side::Right)? / 16).min(MOST_VECTOR_BYTES),
            false => left_members(plan)? * FEWEST_BITS_PER_RUN / 8 <= most_bytes(plan),
        })
    }

    /// From the output of the job that read a small left side.
    pub fn collect(plan: &IngestPlan, lines: &mut Reader) -> Result<Self> {
        let runs = left_members(plan)?;
        let mut sought = Self {
            short_lengths: BTreeSet::new(),
            filter: vec![0; (runs * BITS_PER_RUN / 8).clamp(1, most_bytes(plan)) as usize],
        };
        while let Some(line) = lines.next_line()? {
            if let Some(summary) = line.get(SPLIT_SUMMARY)? {
                sought.short_lengths.extend(summary.counts.short_lengths);
            } else if let Some(batch) = line.get(BATCH)? {
                sought.add_batch(plan, &batch)?;
            }
        }
        Ok(sought)
    }

    fn add_batch(&mut self, plan: &IngestPlan, batch: &Batch) -> Result<()> {
        let mut add = |run| {
            let (byte, bits) = self.place_of(run);
            self.filter[byte] |= bits;
        };
        if plan.input.has_terms() {
            for record in batch.records::<PackedVector>() {
                let entries = record?.payload.into_iter().flat_map(PackedVector::entries);
                // The low bits are the term's, whatever the value of `--within`.
                entries.for_each(|entry| add(hash_of(entry.feature as u32)));
            }
        } else {
            for record in batch.records::<SetRef>() {
                let runs = record?.payload.into_iter().flat_map(SetRef::members);
                runs.for_each(&mut add);
            }
        }
        Ok(())
    }

    /// For a large left side, which may have any run.
    pub fn anything(plan: &IngestPlan) -> Result<Self> {
        let has_short_texts = counted_in_side(Side::Left, SHORT_TEXTS_COUNTER)? > 0;
        let lengths = 1..plan.input.run_length();
        Ok(Self {
            short_lengths: lengths.filter(|_| has_short_texts).collect(),
            filter: vec![u8::MAX],
        })
    }

    pub fn short_lengths(&self) -> impl Iterator<Item = usize> {
        self.short_lengths.iter().copied()
    }

    #[inline]
    pub fn may_have(&self, run: u64) -> bool {
        let (byte, bits) = self.place_of(run);
        self.filter[byte] & bits == bits
    }

    pub fn may_have_feature(&self, feature: u32) -> bool {
        self.may_have(hash_of(feature))
    }

    #[inline]
    fn place_of(&self, run: u64) -> (usize, u8) {
        let byte = (u128::from(run) * self.filter.len() as u128) >> 64;
        (byte as usize, 1 << (run & 7) | 1 << (run >> 3 & 7))
    }
}

fn hash_of(feature: u32) -> u64 {
    mix(feature.into())
}

/// At least as many as differ.
fn left_members(plan: &IngestPlan) -> Result<u64> {
    match plan.input.has_terms() {
        true => counted_in_side(Side::Left, DICTIONARY_TERMS_COUNTER),
        false => counted_in_side(Side::Left, MEMBERS_COUNTER),
    }
}

fn most_bytes(plan: &IngestPlan) -> u64 {
    plan.resources.memory as u64 / 16
}
