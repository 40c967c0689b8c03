//! The kernel for low floors: it adds up each probe's products with all members, list by list.
//!
//! A vector's *prefix* is its commonest features, up to a norm of `prefix_norm`, and stays out of
//! the sums. The features that a pair's sum lacks all lie in the longer of its two prefixes, so by
//! Cauchy-Schwarz they add at most `prefix_norm`. With 0, a sum is the score but for rounding.

mod strip;
#[cfg(test)]
mod tests;

use std::ops::Range;

use anyhow::Result;
use itertools::Itertools;

use self::strip::{LANES, STRIP, Strip};
use super::feature_map::FeatureMap;
use super::floors::{Bounds, Floors, Scorer};
use super::prefetch::prefetch;
use super::score::sum_products;
use super::tiles::{Meeting, TileBlock};
use crate::base::bits::ones;
use crate::base::wording::with_commas;
use crate::records::Label;
use crate::records::stored_vector::StoredVector;
use crate::streaming::{count, heartbeat};

/// A [`Term`], and its share of a strip's lists and columns.
const ENTRY_BYTES: usize = size_of::<Term>() + 8;
/// A feature's count, its shared slot, its list in a strip, and its weight in two dense copies.
const SLOT_BYTES: usize = 4 + 4 + 8 + 4 + 8;

/// An entry, by its slot among the members' features.
#[derive(Clone, Copy)]
struct Term {
    slot: u32,
    weight: f32,
}

pub struct Block {
    vectors: super::Block,
    prefix_norm: f32,
    /// How many vectors have each slot.
    counts: Vec<u32>,
    /// For each of its own slots, that among the members.
    shared_slots: Vec<u32>,
    /// In the places of the vectors' entries, each vector's prefix first.
    terms: Vec<Term>,
    prefix_lengths: Vec<u32>,
}

/// The weights of one vector by the members' slots, which serve for as long as it is scored.
#[derive(Default)]
pub struct Scattered {
    position: Option<usize>,
    weights: Vec<f64>,
    products: Vec<f64>,
}

/// What a scan has cost.
#[derive(Clone, Copy, Default)]
pub struct Work {
    pub postings: u64,
    /// Pairs whose sums were tested, and again for each column that was added to them.
    pub lanes: u64,
    /// Pairs whose sums passed, and the entries of their members.
    pub candidates: u64,
    pub candidate_entries: u64,
}

impl Block {
    /// An empty one, for a task with `room` bytes for its blocks.
    pub fn new(prefix_norm: f32, room: usize) -> Self {
        let mut vectors = super::Block::new(f64::INFINITY);
        vectors.slot_of = FeatureMap::with_direct_bytes(room / 16);
        Self::of(vectors, prefix_norm)
    }

    /// For vectors that are in a block already.
    pub fn of(vectors: super::Block, prefix_norm: f32) -> Self {
        Self {
            vectors,
            prefix_norm,
            counts: Vec::new(),
            shared_slots: Vec::new(),
            terms: Vec::new(),
            prefix_lengths: Vec::new(),
        }
    }

    fn all_terms(&self, position: usize) -> &[Term] {
        &self.terms[self.vectors.members[position].entries()]
    }

    /// The exact weights, by their slots among the members.
    fn entries(&self, position: usize) -> impl ExactSizeIterator<Item = (usize, f64)> {
        let (vectors, entries) = (&self.vectors, self.vectors.members[position].entries());
        let slots = vectors.slots[entries.clone()].iter();
        let shared = slots.map(|&slot| self.shared_slots[slot as usize] as usize);
        shared.zip(vectors.weights[entries].iter().copied())
    }

    fn suffix(&self, position: usize) -> &[Term] {
        &self.all_terms(position)[self.prefix_lengths[position] as usize..]
    }

    /// Like [`TileBlock::scan`], and returns its work.
    pub fn sum_all(
        meeting: Meeting<Self>,
        floors: &mut Floors,
        scorer: &mut impl Scorer,
    ) -> Result<Work> {
        let (members, (probes, first_probe)) = (meeting.members, meeting.probing());
        let (mut strip, mut work) = (Strip::new(members.counts.len()), Work::default());
        let mut dense = vec![0.0; members.counts.len()];
        for start in (0..members.len()).step_by(STRIP) {
            let held: Range<usize> = start..members.len().min(start + STRIP);
            strip.fill(
                held.clone()
                    .map(|member| (members.suffix(member), floors.of(member))),
            );
            for probe in meeting.probes.map_or(start + 1, |_| 0)..probes.len() {
                let (terms, position) = (probes.all_terms(probe), first_probe + probe);
                // An f32 sum loses at most one rounding for each term.
                let error = (terms.len() + 8) as f32 * f32::EPSILON;
                let reach = meeting.probes.map_or(held.end.min(probe), |_| held.end) - start;
                if !strip.start_probe(probes.suffix(probe), floors.of(position), reach, &mut work) {
                    continue;
                }
                let (mut sums, mut is_scattered) = ([0.0; LANES], false);
                while let Some((first, lanes)) =
                    strip.next_passing(floors.of(position), members.prefix_norm + error, &mut sums)
                {
                    for lane in ones(lanes) {
                        let (member, mut sum) = (start + first + lane, sums[lane]);
                        if members.prefix_norm > 0.0 {
                            if !std::mem::replace(&mut is_scattered, true) {
                                terms
                                    .iter()
                                    .for_each(|term| dense[term.slot as usize] = term.weight);
                            }
                            let others = members.all_terms(member);
                            sum = others
                                .iter()
                                .map(|term| term.weight * dense[term.slot as usize])
                                .sum();
                            work.candidate_entries += others.len() as u64;
                        }
                        work.candidates += 1;
                        let (low, high) = (sum - error, sum + error);
                        floors.offer([position, member], Bounds { low, high }, scorer)?;
                        strip.set_floor(first + lane, floors.of(member));
                    }
                }
                if is_scattered {
                    terms
                        .iter()
                        .for_each(|term| dense[term.slot as usize] = 0.0);
                }
                if probe.is_multiple_of(256) {
                    let done = 100 * (start * probes.len() + held.len() * probe)
                        / probes.len()
                        / members.len();
                    heartbeat(|| {
                        format!(
                            "{done}% of a block of {} vectors",
                            with_commas(members.len() as u64)
                        )
                    })?;
                }
            }
        }
        Ok(work)
    }
}

impl TileBlock for Block {
    type Scratch = Scattered;

    const MOST_PROBES: usize = usize::MAX;

    fn add(&mut self, label: Label, vector: StoredVector) -> Result<()> {
        match vector {
            StoredVector::Sparse(packed) => self.vectors.push(label, packed.entries()),
            StoredVector::Dense(_) => self
                .vectors
                .push(label, vector.unpack().entries.into_iter()),
        }
        Ok(())
    }

    fn len(&self) -> usize {
        self.vectors.members.len()
    }

    fn bytes(&self) -> usize {
        let vectors = &self.vectors;
        vectors.bytes() + vectors.slots.len() * ENTRY_BYTES + vectors.features.len() * SLOT_BYTES
    }

    fn label(&self, position: usize) -> &Label {
        &self.vectors.members[position].label
    }

    fn prepare(&mut self, members: Option<&Self>) {
        let vectors = &self.vectors;
        let slot_of = &members.map_or(vectors, |members| &members.vectors).slot_of;
        let shared = vectors
            .features
            .iter()
            .map(|&feature| slot_of.get(feature))
            .collect_vec();
        if members.is_none() {
            self.counts = vec![0; shared.len()];
            vectors
                .slots
                .iter()
                .for_each(|&slot| self.counts[slot as usize] += 1);
        }
        let term = |(&slot, &weight): (&u32, &f64)| Term {
            slot: shared[slot as usize],
            weight: weight as f32,
        };
        self.terms = vectors
            .slots
            .iter()
            .zip(&vectors.weights)
            .map(term)
            .collect();
        self.shared_slots = shared;
        self.prefix_lengths = vec![0; vectors.members.len()];
        if self.prefix_norm == 0.0 {
            return;
        }
        let counts = members.map_or(&self.counts, |members| &members.counts);
        let mut keys = Vec::new();
        for (member, length) in vectors.members.iter().zip(&mut self.prefix_lengths) {
            let terms = &mut self.terms[member.entries()];
            // Whole numbers sort fastest.
            keys.clear();
            keys.extend(terms.iter().map(|term| {
                let rarity = u64::from(!counts[term.slot as usize]) << 32 | u64::from(term.slot);
                u128::from(rarity) << 32 | u128::from(term.weight.to_bits())
            }));
            keys.sort_unstable();
            let mut room = f64::from(self.prefix_norm).powi(2);
            for (term, key) in terms.iter_mut().zip(&keys) {
                (term.slot, term.weight) = ((key >> 32) as u32, f32::from_bits(*key as u32));
                room -= f64::from(term.weight).powi(2);
                *length += u32::from(room >= 0.0);
            }
        }
    }

    fn scan(meeting: Meeting<Self>, floors: &mut Floors, scorer: &mut impl Scorer) -> Result<()> {
        let work = Self::sum_all(meeting, floors, scorer)?;
        count("postings scanned", work.postings);
        count("sums added and tested", work.lanes);
        count("candidates", work.candidates);
        Ok(())
    }

    fn prefetch(&self, position: usize) {
        let entries = self.vectors.members[position].entries();
        prefetch(&self.vectors.slots[entries.clone()]);
        prefetch(&self.vectors.weights[entries]);
    }

    fn score(meeting: Meeting<Self>, [one, other]: [usize; 2], scattered: &mut Scattered) -> f64 {
        let entries = |position| {
            let (block, place) = meeting.locate(position);
            block.entries(place)
        };
        let Scattered {
            position,
            weights,
            products,
        } = scattered;
        if *position != Some(one) {
            weights.resize(meeting.members.counts.len(), 0.0);
            let earlier = position.replace(one).into_iter().flat_map(entries);
            earlier.for_each(|(slot, _)| weights[slot] = 0.0);
            entries(one).for_each(|(slot, weight)| weights[slot] = weight);
        }
        // Whether a feature is shared is a coin toss, so this takes no branch on it.
        let (others, mut shared) = (entries(other), 0);
        products.resize(products.len().max(others.len()), 0.0);
        for (slot, weight) in others {
            products[shared] = weight * weights[slot];
            shared += usize::from(products[shared] != 0.0);
        }
        sum_products(&mut products[..shared])
    }
}
