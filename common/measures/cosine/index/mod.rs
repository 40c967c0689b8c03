//! The inverted index of a block's suffixes, and the probe that finds a vector's matches in it.
//!
//! Let `f` be the rarest feature that `x` and `y` share. They have nothing in common after it, so
//! by Cauchy-Schwarz, for weights of either sign,
//!
//! `x.y  <=  x_f y_f + |x<f| |y<f|  <=  |x<=f| |y<=f|`.
//!
//! For a pair, then, `f` is in both suffixes, and both bounds reach the threshold there. A probe
//! admits what passes them at any feature, filters by sketch, and scores the rest in full.

mod build;
mod outline;
mod posting;

use std::mem;

use anyhow::Result;
use multiversion::multiversion;

use self::build::{invert, shorten_suffixes_by_pilot, sketch_all};
use self::outline::Outlines;
use self::posting::{GROUP, Posting, Scan};
use super::block::Member;
use super::norms::norms_from_end;
use super::score::sum_products;
use super::sketch::{Sketcher, keep_close};
use super::{Block, Threshold};
use crate::base::prefetch::prefetch;
use crate::records::Label;
use crate::records::vector::Entry;

/// A candidate this many times longer than the probe is searched instead of scanned.
const SEARCH_RATIO: usize = 64;
/// Candidates are fetched from memory, and then scored, this many at a time.
const SCORE_BATCH: usize = 8;
/// Short lists are filtered together, so that their outlines are fetched ahead.
const FILTER_BATCH: usize = 1024;

/// How much of each vector stays out of the index.
#[derive(Clone, Copy, PartialEq)]
pub enum Prefix {
    /// The part whose norm is under the threshold.
    Norm,
    /// Also the part whose dot product with the block's pilot is. No member outweighs the pilot
    /// anywhere, so no member reaches the threshold on that part alone. Other vectors may: only
    /// [`Index::probe_member`] is sound with this.
    Pilot,
}

/// What probing has cost so far.
#[derive(Clone, Copy, Default)]
pub struct Work {
    pub postings: u64,
    /// Pairs whose outlines were compared.
    pub outlined: u64,
    /// Pairs that passed the norm bounds, and any outline.
    pub candidates: u64,
    /// Those that passed the sketch too.
    pub scored: u64,
    pub scored_entries: u64,
    pub pairs: u64,
}

pub struct Index<'a> {
    block: &'a Block,
    threshold: Threshold,
    /// The list of slot `s` is `postings[list_starts[s]..list_starts[s + 1]]`, by falling norm.
    list_starts: Vec<u32>,
    postings: Vec<Posting>,
    sketcher: Sketcher,
    sketches: Vec<u8>,
    outlines: Option<Outlines>,
    pub work: Work,
    // The rest is a probe's scratch space.
    slots: Vec<u32>,
    weights: Vec<f64>,
    sketch: Vec<u8>,
    dense: Vec<f64>,
    candidates: Vec<u32>,
    /// A bit for each member that is a candidate.
    seen: Vec<u64>,
    scans: Vec<Scan>,
    products: Vec<f64>,
}

impl<'a> Index<'a> {
    /// Also puts the block's members in order of their rows.
    pub fn build(block: &'a mut Block, threshold: Threshold, prefix: Prefix) -> Self {
        block.members.sort_by_key(|member| member.label.row);
        if prefix == Prefix::Pilot {
            shorten_suffixes_by_pilot(block, threshold.limit());
        }
        let (list_starts, postings) = invert(block);
        let (sketcher, sketches) = sketch_all(block, threshold.limit());
        Self {
            threshold,
            list_starts,
            postings,
            outlines: Outlines::of(&sketches, sketcher.width()),
            sketches,
            work: Work::default(),
            slots: Vec::new(),
            weights: Vec::new(),
            sketch: vec![0; sketcher.width()],
            sketcher,
            dense: vec![0.0; block.features.len()],
            candidates: vec![0; 2 * block.members.len() + FILTER_BATCH + GROUP],
            seen: vec![0; block.members.len().div_ceil(64)],
            scans: Vec::new(),
            products: Vec::new(),
            block,
        }
    }

    pub fn labels(&self) -> impl ExactSizeIterator<Item = &'a Label> + use<'a> {
        self.block.members.iter().map(|member| &member.label)
    }

    /// How many members have a row before `row`.
    pub fn members_before(&self, row: u64) -> usize {
        self.block
            .members
            .partition_point(|member| member.label.row < row)
    }

    /// Reports the earlier members that match member number `member`.
    pub fn probe_member(
        &mut self,
        member: usize,
        found: impl FnMut(&Label, f64) -> Result<()>,
    ) -> Result<()> {
        let (block, entries) = (self.block, self.block.members[member].entries());
        self.search(
            &block.slots[entries.clone()],
            &block.weights[entries],
            member,
            found,
        )
    }

    /// Reports the matches of a reordered vector among the first `members` members.
    pub fn probe(
        &mut self,
        entries: impl Iterator<Item = Entry>,
        members: usize,
        found: impl FnMut(&Label, f64) -> Result<()>,
    ) -> Result<()> {
        let (mut slots, mut weights) = (mem::take(&mut self.slots), mem::take(&mut self.weights));
        slots.clear();
        weights.clear();
        for entry in entries {
            slots.push(self.block.slot_of.get(entry.feature));
            weights.push(entry.weight);
        }
        let outcome = self.search(&slots, &weights, members, found);
        (self.slots, self.weights) = (slots, weights);
        outcome
    }

    fn search(
        &mut self,
        slots: &[u32],
        weights: &[f64],
        members: usize,
        mut found: impl FnMut(&Label, f64) -> Result<()>,
    ) -> Result<()> {
        let limit = self.threshold.limit();
        if let Some(outlines) = &mut self.outlines {
            self.sketcher.draw(slots, weights, &mut self.sketch);
            outlines.start_probe(&self.sketch, limit);
        }
        let admitted = admit(self, slots, weights, members as u32);
        if admitted == 0 {
            return Ok(());
        }
        if self.outlines.is_none() {
            self.sketcher.draw(slots, weights, &mut self.sketch);
        }
        let close = keep_close(
            &self.sketches,
            &self.sketch,
            limit,
            &mut self.candidates[..admitted],
        );
        self.work.candidates += admitted as u64;
        self.work.scored += close as u64;
        if close == 0 {
            return Ok(());
        }

        slots
            .iter()
            .zip(weights)
            .for_each(|(&slot, &weight)| self.dense[slot as usize] = weight);
        let (block, candidates) = (self.block, mem::take(&mut self.candidates));
        let member = |&number: &u32| &block.members[number as usize];
        let outcome = candidates[..close]
            .chunks(SCORE_BATCH)
            .try_for_each(|batch| {
                for member in batch.iter().map(member) {
                    prefetch(&block.slots[member.entries()]);
                    prefetch(&block.weights[member.entries()]);
                }
                batch
                    .iter()
                    .map(member)
                    .try_for_each(|member| match self.score(member, slots) {
                        Some(score) => found(&member.label, score),
                        None => Ok(()),
                    })
            });
        self.candidates = candidates;
        slots
            .iter()
            .for_each(|&slot| self.dense[slot as usize] = 0.0);
        outcome
    }

    /// Puts first in `candidates` each member that passes the norm bounds and any outline, and counts them.
    #[inline(always)]
    fn admit(&mut self, slots: &[u32], weights: &[f64], members: u32) -> usize {
        let limit = self.threshold.limit();
        let suffix =
            norms_from_end(weights.iter().copied()).take_while(|norms| norms.through >= limit);
        self.scans.clear();
        for (norms, (&slot, &weight)) in suffix.zip(slots.iter().zip(weights).rev()) {
            let list = self.list_starts[slot as usize] as usize
                ..self.list_starts[slot as usize + 1] as usize;
            prefetch(&self.postings[list.clone()]);
            self.scans.push(Scan::new(list, weight, norms, limit));
        }

        let (candidates, seen) = (&mut self.candidates[..], &mut self.seen[..]);
        let (mut admitted, mut end) = (0, 0);
        for (later_scans, scan) in self.scans.iter().rev().enumerate().rev() {
            let scanned = &mut self.work.postings;
            end += scan.run(&self.postings, members, &mut candidates[end..], scanned);
            if later_scans > 0 && end - admitted < FILTER_BATCH {
                continue;
            }
            if let Some(outlines) = &self.outlines {
                self.work.outlined += (end - admitted) as u64;
                end = admitted + outlines.keep_close(&mut candidates[admitted..end]);
            }
            let passed = admitted..end;
            for at in passed {
                let member = candidates[at];
                let (word, bit) = (&mut seen[member as usize / 64], 1 << (member % 64));
                candidates[admitted] = member;
                admitted += usize::from(*word & bit == 0);
                *word |= bit;
            }
            end = admitted;
        }
        candidates[..admitted]
            .iter()
            .for_each(|&member| seen[member as usize / 64] = 0);
        admitted
    }

    /// The score of `member` against the probe in `dense`, if that makes a pair.
    fn score(&mut self, member: &Member, probe_slots: &[u32]) -> Option<f64> {
        let Block {
            slots,
            weights,
            features,
            ..
        } = self.block;
        let (slots, weights) = (&slots[member.entries()], &weights[member.entries()]);
        let product = |(&slot, weight): (&u32, &f64)| self.dense[slot as usize] * weight;
        self.products.clear();
        if slots.len() > SEARCH_RATIO * probe_slots.len() {
            let feature = |slot: &u32| features[*slot as usize];
            let places = probe_slots.iter().filter(|&&slot| slot != 0);
            let places =
                places.filter_map(|slot| slots.binary_search_by_key(&feature(slot), feature).ok());
            self.products
                .extend(places.map(|at| product((&slots[at], &weights[at]))));
        } else {
            self.work.scored_entries += slots.len() as u64;
            if rough_score(slots, weights, &self.dense) < self.threshold.limit() {
                return None;
            }
            self.products.extend(
                slots
                    .iter()
                    .zip(weights)
                    .map(product)
                    .filter(|&product| product != 0.0),
            );
        }
        let score =
            Some(sum_products(&mut self.products)).filter(|&score| self.threshold.accepts(score));
        self.work.pairs += u64::from(score.is_some());
        score
    }
}

/// In four sums, as one would have each product wait for the one before.
fn rough_score(slots: &[u32], weights: &[f64], dense: &[f64]) -> f64 {
    let product = |(&slot, weight): (&u32, &f64)| dense[slot as usize] * weight;
    let ((slots, last_slots), (weights, last_weights)) =
        (slots.as_chunks::<4>(), weights.as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (slots, weights) in slots.iter().zip(weights) {
        sums = std::array::from_fn(|lane| sums[lane] + product((&slots[lane], &weights[lane])));
    }
    last_slots
        .iter()
        .zip(last_weights)
        .map(product)
        .chain(sums)
        .sum()
}

#[multiversion(targets("x86_64+avx2+bmi2+popcnt"))]
fn admit(index: &mut Index, slots: &[u32], weights: &[f64], members: u32) -> usize {
    index.admit(slots, weights, members)
}

#[cfg(test)]
mod tests;
