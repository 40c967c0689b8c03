//! Finds a probe's matches among the listed members of a block.

use anyhow::Result;

use super::block::{Block, Group, Member};
use super::overlap::{draw, least_differing, shared, sketch_words};
use crate::measures::jaccard::Threshold;
use crate::records::set::SetRef;

/// Below this threshold, two sketches differ too little to rule a pair out.
const LEAST_SKETCHED: f64 = 0.55;

#[derive(Clone, Copy)]
pub struct Probe<'a> {
    pub set: SetRef<'a>,
    /// If it is one of the block's own.
    pub member: Option<&'a Member>,
}

/// Gets a match's place and score. It returns the threshold for the rest, or `None` to stop.
pub trait Visitor: FnMut(usize, f64) -> Result<Option<Threshold>> {}
impl<T: FnMut(usize, f64) -> Result<Option<Threshold>>> Visitor for T {}

#[derive(Default)]
pub struct Searcher {
    prefix: Vec<u64>,
    lists: Vec<u32>,
    /// For each member, its keys that the probe has too. All are 0 between probes.
    counts: Vec<u32>,
    touched: Vec<u32>,
    checker: Checker,
}

#[derive(Default)]
struct Checker {
    /// The probe's sketch of each length, by its logarithm, and a bit for each that is drawn.
    sketches: [Vec<u64>; 32],
    drawn: u32,
    candidates: u64,
    merged: u64,
}

impl Searcher {
    /// Visits the matches, by row if `is_ordered`.
    pub fn search(
        &mut self,
        block: &Block,
        group: &Group,
        probe: Probe,
        (threshold, is_ordered): (Threshold, bool),
        visit: impl Visitor,
    ) -> Result<()> {
        let (size, checker) = (probe.set.size(), &mut self.checker);
        // In steps as long as a posting's. A lower threshold may rise, but most pairs are merged until then.
        let steps_each = match threshold.value() >= LEAST_SKETCHED && threshold.is_symmetric() {
            true => 4 + sketch_words(size) / 4,
            false => 4 + size as usize / 2,
        };
        let (scan_steps, listed) = (group.listed.len() * steps_each, &group.listed);
        if !group.is_indexed() || scan_steps <= 2 * size as usize {
            return checker.check(block, probe, threshold, listed, |_| None, visit);
        }
        let suffix = block.threshold.suffix(size, block.side.other());
        let lists = match probe.member {
            Some(member) => block.lists_of(member),
            None => {
                block.order.prefix(probe.set, suffix, &mut self.prefix);
                self.lists.clear();
                (self.lists).extend(self.prefix.iter().filter_map(|&key| block.list_of(key)));
                &self.lists
            }
        };
        let lists = lists.iter().map(|&list| block.postings(list));
        if lists.clone().map(<[u32]>::len).sum::<usize>() > scan_steps {
            return checker.check(block, probe, threshold, listed, |_| None, visit);
        }

        self.counts.resize(block.members.len(), 0);
        self.touched.resize(block.members.len() + 1, 0);
        let (counts, mut touched) = (&mut self.counts[..], 0);
        for postings in lists {
            for &member in postings {
                self.touched[touched] = member;
                touched += usize::from(counts[member as usize] == 0);
                counts[member as usize] += 1;
            }
        }
        let touched = &mut self.touched[..touched];
        if is_ordered {
            touched.sort_unstable();
        }
        // The members that are shared beyond the prefixes all lie in one of the suffixes.
        let bounds = |member: usize| {
            Some([
                counts[member],
                counts[member] + suffix.max(block.members[member].suffix),
            ])
        };
        let outcome = checker.check(block, probe, threshold, touched, bounds, visit);
        touched
            .iter()
            .for_each(|&member| counts[member as usize] = 0);
        outcome
    }

    /// The pairs that were looked at, and those whose sets were merged.
    pub fn work(&self) -> [u64; 2] {
        [self.checker.candidates, self.checker.merged]
    }
}

impl Checker {
    /// `bounds` may know the least and the most that a member shares with the probe.
    fn check(
        &mut self,
        block: &Block,
        probe: Probe,
        mut threshold: Threshold,
        candidates: &[u32],
        bounds: impl Fn(usize) -> Option<[u32; 2]>,
        mut visit: impl Visitor,
    ) -> Result<()> {
        self.drawn = 0;
        for place in candidates.iter().map(|&place| place as usize) {
            self.candidates += 1;
            let member = &block.members[place];
            let mut sizes = [probe.set.size(); 2];
            sizes[block.side as usize] = member.size;
            let Some(least) = threshold.least_shared(sizes) else {
                continue;
            };
            let shared = match bounds(place) {
                Some([_, most]) if most < least => continue,
                Some([fewest, most]) if fewest == most => most,
                _ if self.differ_in_more(
                    probe.set,
                    block.sketch(member),
                    sizes[0] + sizes[1] - 2 * least,
                ) =>
                {
                    continue;
                }
                _ => {
                    self.merged += 1;
                    shared(probe.set, block.set(member), least)
                }
            };
            if shared >= least
                && let Some(score) = threshold.score(shared, sizes)
            {
                match visit(place, score)? {
                    Some(raised) => threshold = raised,
                    None => break,
                }
            }
        }
        Ok(())
    }

    /// Whether the sketches show more than `most` members that only one of the sets has.
    #[inline]
    fn differ_in_more(&mut self, probe: SetRef, sketch: &[u64], most: u32) -> bool {
        // The sketches of unrelated sets differ in half their bits.
        if most as usize >= 32 * sketch.len() {
            return false;
        }
        let length = sketch.len().ilog2();
        let own = &mut self.sketches[length as usize];
        if self.drawn >> length & 1 == 0 {
            self.drawn |= 1 << length;
            own.resize(sketch.len(), 0);
            draw(probe, own);
        }
        least_differing(own, sketch) > most
    }
}
