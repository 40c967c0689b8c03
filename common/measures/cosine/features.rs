//! The job that counts features, and samples vectors for the planner.

use std::cmp::Reverse;
use std::mem;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::feature_map::FeatureMap;
use super::planning;
use super::ranking::RANKED_FEATURES;
use crate::ingest::for_each_batch;
use crate::measures::cosine::CosinePlan;
use crate::partition::sampling::Sampler;
use crate::records::Batch;
use crate::records::stored_vector::StoredVector;
use crate::streaming::{Kind, Line, Reader, Writer, count};

pub const COUNTS: Kind<Vec<FeatureCount>> = Kind::new('c');
pub const SIDES: Kind<Sides> = Kind::new('s');

/// The counters by which the kernel is chosen.
pub(super) const VECTORS_COUNTER: &str = "vectors";
pub(super) const ENTRIES_COUNTER: &str = "non-zeros";
pub(super) const DIMENSIONS_COUNTER: &str = "dimensions";

/// The vectors that the dense kernel plans from.
pub(super) const DENSE_SAMPLE_ROWS: usize = 2048;

/// Beyond this many records of a split, or as many features as get a rank, one record in a few is counted
/// for them all. Counts only order features.
const FULLY_COUNTED: u64 = 1 << 14;
const COUNTING_STEP: u32 = 8;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct FeatureCount {
    pub feature: u64,
    pub records: u32,
}

/// Each side's size, exactly, and some of its vectors.
#[derive(Serialize, Deserialize)]
pub struct Sides {
    pub entries: [u64; 2],
    /// The most that any vector has.
    pub dimensions: u64,
    /// The bytes of each [`StoredVector`].
    pub vectors: Sampler<ByteBuf>,
}

pub struct FeatureCounter {
    /// The vectors that the sparse kernel plans from.
    sparse_sample_rows: usize,
    counts: FeatureMap,
    counted: Vec<u64>,
    pub sides: Sides,
    budget: usize,
}

impl FeatureCounter {
    pub fn new(plan: &CosinePlan) -> Self {
        let budget = plan.resources.data_bytes() / 2;
        let sides = Sides {
            entries: [0; 2],
            dimensions: 0,
            vectors: Sampler::new(
                planning::sample_size(plan).max(DENSE_SAMPLE_ROWS),
                budget / 8,
            ),
        };
        Self {
            sparse_sample_rows: planning::sample_size(plan),
            counts: FeatureMap::default(),
            counted: Vec::new(),
            sides,
            budget,
        }
    }

    /// Takes in a line that this job wrote, and returns whether it was one.
    pub fn absorb(&mut self, line: Line) -> Result<bool> {
        if let Some(counts) = line.get(COUNTS)? {
            self.add_all(counts);
            if self.is_full() {
                let commonest = self.take_commonest();
                self.add_all(commonest);
            }
        } else if let Some(Sides {
            entries,
            dimensions,
            vectors,
        }) = line.get(SIDES)?
        {
            self.sides.entries = [0, 1].map(|side| self.sides.entries[side] + entries[side]);
            self.sides.dimensions = self.sides.dimensions.max(dimensions);
            self.sides.vectors.merge(vectors);
        }
        Ok(line.is(COUNTS) || line.is(SIDES))
    }

    /// Removes all counts, and returns those that could earn a rank, in no order. Losing the
    /// others can only blur the order of rare features.
    pub fn take_commonest(&mut self) -> Vec<FeatureCount> {
        let counted = mem::take(&mut self.counted);
        let mut counts: Vec<_> = counted
            .iter()
            .map(|&feature| FeatureCount {
                feature,
                records: self.counts.get(feature),
            })
            .collect();
        self.counts.clear(counted);
        let kept = RANKED_FEATURES.min(self.budget / 128);
        if counts.len() > kept {
            counts.select_nth_unstable_by_key(kept, commonest_first);
            counts.truncate(kept);
        }
        counts
    }

    fn add_all(&mut self, counts: Vec<FeatureCount>) {
        for FeatureCount { feature, records } in counts {
            self.add(feature, records);
        }
    }

    #[inline]
    fn add(&mut self, feature: u64, count: u32) {
        let total = self.counts.get_mut(feature);
        if *total == 0 {
            self.counted.push(feature);
        }
        *total = total.saturating_add(count);
    }

    fn is_full(&self) -> bool {
        self.counted.len() * 24 + self.counts.hashed_bytes() > self.budget
    }

    fn add_batch(&mut self, batch: &Batch) -> Result<()> {
        let step = if batch.first < FULLY_COUNTED && self.counted.len() < RANKED_FEATURES {
            1
        } else {
            COUNTING_STEP
        };
        for (ticket, record) in batch.tickets().zip(batch.records::<StoredVector>()) {
            let Some(vector) = record?.payload else {
                continue;
            };
            let (side, entries) = (batch.origin.side, vector.entries());
            self.sides.entries[side as usize] += entries as u64;
            self.sides.dimensions = self.sides.dimensions.max(vector.dimensions());
            let sampled_bytes = match vector {
                StoredVector::Sparse(vector) => {
                    if ticket.is_multiple_of(step.into()) {
                        (vector.entries()).for_each(|entry| self.add(entry.feature, step));
                    }
                    16 * entries
                }
                // It has most features, and so says little about which are rare.
                StoredVector::Dense(row) => row.bytes().len(),
            };
            let copy = || vector.bytes().to_vec().into();
            self.sides
                .vectors
                .offer(side, ticket, 64 + sampled_bytes, copy);
        }
        Ok(())
    }

    fn write_sides(&mut self, output: &mut Writer) -> Result<()> {
        let sides = &mut self.sides;
        let entries = sides.entries.iter().sum();
        if planning::are_sparse(sides.vectors.records(), entries, sides.dimensions) {
            sides.vectors.lower_limit(self.sparse_sample_rows);
        }
        sides.vectors.trim();
        output.emit(SIDES, &self.sides)
    }
}

/// Ties go to the lower feature, as in the paper's example.
fn commonest_first(count: &FeatureCount) -> (Reverse<u32>, u64) {
    (Reverse(count.records), count.feature)
}

pub fn map(plan: &CosinePlan, input: &mut Reader, output: &mut Writer) -> Result<()> {
    let mut counter = FeatureCounter::new(plan);
    for_each_batch(input, output, |batch, output| {
        counter.add_batch(&batch)?;
        if counter.is_full() {
            output.emit(COUNTS, &counter.take_commonest())
        } else {
            Ok(())
        }
    })?;
    output.emit(COUNTS, &counter.take_commonest())?;
    counter.write_sides(output)
}

/// Merges each key's values into one. The reducer also puts the counts in order.
pub fn merge(
    plan: &CosinePlan,
    is_final: bool,
    input: &mut Reader,
    output: &mut Writer,
) -> Result<()> {
    let mut counter = FeatureCounter::new(plan);
    while let Some(key) = input.peek_key()? {
        while let Some(line) = input.next_in(&key)? {
            if !counter.absorb(line)? {
                output.forward(line)?;
            }
        }
        if COUNTS.has_key(&key) {
            let mut counts = counter.take_commonest();
            if is_final {
                counts.sort_unstable_by_key(commonest_first);
            }
            output.emit(COUNTS, &counts)?;
        } else if SIDES.has_key(&key) {
            if is_final {
                count(VECTORS_COUNTER, counter.sides.vectors.records());
                count(ENTRIES_COUNTER, counter.sides.entries.iter().sum());
                count(
                    DIMENSIONS_COUNTER,
                    counter.sides.dimensions.min(u32::MAX.into()),
                );
            }
            counter.write_sides(output)?;
        }
    }
    Ok(())
}
