//! One order of all members: by how common they are, and then by their values.
//!
//! Any order gives the same pairs, if every task uses the same one. So a member may well share its
//! level with others that have the same high bits.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::common::COMMON;
use crate::base::Resources;
use crate::records::set::SetRef;
use crate::streaming::{Reader, codec};

pub const ORDER_FILE: &str = "order.bin";
/// A rare member then seldom passes for a common one.
const PLACES_PER_COMMON: usize = 4;

#[derive(Serialize, Deserialize)]
pub struct Order {
    /// 0 for a member that the sample had at most once.
    #[serde(with = "serde_bytes")]
    levels: Vec<u8>,
}

impl Order {
    pub fn load() -> Result<Self> {
        codec::load(ORDER_FILE)
    }

    /// From the output of the job `common`. If that lists too many, it takes the commonest.
    pub fn collect(resources: &Resources, lines: impl Fn() -> Result<Reader>) -> Result<Self> {
        let mut counts = [0; 256];
        for common in lines()?.values_in_packs(COMMON) {
            counts[usize::from(common?.1)] += PLACES_PER_COMMON;
        }
        let most = (resources.memory / 16).min(u32::MAX as usize);
        let places_from = |level: u8| counts[level.into()..].iter().sum::<usize>();
        let least = (0..u8::MAX).find(|&level| places_from(level) <= most);
        let least = least.unwrap_or(u8::MAX);

        let mut order = Self {
            levels: vec![0; places_from(least).clamp(1, most)],
        };
        for common in lines()?.values_in_packs(COMMON) {
            let (high, level) = common?;
            let place = order.place_of(u64::from(u32::from_le_bytes(high)) << 32);
            if level >= least {
                order.levels[place] = order.levels[place].max(level);
            }
        }
        Ok(order)
    }

    #[cfg(test)]
    pub fn of(levels: Vec<u8>) -> Self {
        Self { levels }
    }

    /// Fills `prefix` with the set's members but for its last `suffix`, in no order.
    pub fn prefix(&self, set: SetRef, suffix: u32, prefix: &mut Vec<u64>) {
        let length = (set.size() - suffix) as usize;
        prefix.clear();
        if suffix == 0 {
            return prefix.extend(set.members());
        }
        // Most sets have enough rare members, and those are in order already.
        prefix.resize(length, 0);
        let mut filled = 0;
        for member in set.members() {
            prefix[filled] = member;
            filled += usize::from(self.level(member) == 0);
            if filled == length {
                return;
            }
        }
        let mut counts = [0; 256];
        (set.members()).for_each(|member| counts[usize::from(self.level(member))] += 1);
        let (mut last_level, mut from_last_level) = (0, length);
        while counts[usize::from(last_level)] < from_last_level {
            from_last_level -= counts[usize::from(last_level)];
            last_level += 1;
        }
        prefix.clear();
        prefix.extend(set.members().filter(|&member| {
            let level = self.level(member);
            let is_taken = level == last_level && from_last_level > 0;
            from_last_level -= usize::from(is_taken);
            level < last_level || is_taken
        }));
    }

    #[inline]
    fn level(&self, member: u64) -> u8 {
        self.levels[self.place_of(member)]
    }

    #[inline]
    fn place_of(&self, member: u64) -> usize {
        (((member >> 32) * self.levels.len() as u64) >> 32) as usize
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::super::Threshold;
    use super::super::testing::{random_order, random_sets, shared};
    use super::*;
    use crate::records::Side;

    #[test]
    fn a_pair_has_enough_in_both_prefixes() {
        let mut pairs = 0;
        for seed in 0..12 {
            let (sets, order) = (random_sets(seed, 60), random_order(seed));
            let value = [1e-300, 0.3, 0.55, 0.8, 0.9, 1.0][seed as usize / 2];
            let threshold = Threshold::new(value, seed % 2 == 1);
            let prefix = |set: SetRef, side| {
                let (suffix, mut prefix) = (threshold.suffix(set.size(), side), Vec::new());
                order.prefix(set, suffix, &mut prefix);
                let naive = set.members().sorted_by_key(|&member| order.level(member));
                let naive = naive.take((set.size() - suffix) as usize).sorted();
                assert!(naive.eq(prefix.iter().copied().sorted()));
                prefix
            };
            let prefixes = [Side::Left, Side::Right].map(|side| {
                sets.iter()
                    .map(|set| prefix(set.view(), side))
                    .collect_vec()
            });
            for (a, b) in (0..sets.len()).cartesian_product(0..sets.len()) {
                let (left, right) = (sets[a].view(), sets[b].view());
                let sizes = [left.size(), right.size()];
                if threshold.score(shared(left, right), sizes).is_some() {
                    let in_both = prefixes[0][a]
                        .iter()
                        .filter(|key| prefixes[1][b].contains(key));
                    let least = threshold.least_in_prefixes(sizes).unwrap();
                    assert!(in_both.count() as u32 >= least);
                    assert!(least >= threshold.least_in_prefix(sizes[0], Side::Left).max(1));
                    assert!(least >= threshold.least_in_prefix(sizes[1], Side::Right));
                    pairs += usize::from(a != b);
                }
            }
        }
        assert!(pairs > 2000);
    }
}
