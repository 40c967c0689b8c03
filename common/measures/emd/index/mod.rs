//! Records held in memory, and the search for the pairs among them that the dual keys let through.

mod nearest;
mod rows;
mod tree;

use std::cell::RefCell;

use anyhow::Result;
use foldhash::HashMap;
use itertools::iproduct;
pub use nearest::Reach;
pub use rows::RowCache;
use tree::{KeyTree, LEAF, LeafQuery, Scan};

use super::keys::{KeyBox, KeyRow};
use super::metric_space::MetricSpace;

/// Records, each with a tag. Fill it, call [`Self::index`], search it, and clear it for reuse.
pub struct Block<'a, S: MetricSpace, T> {
    space: &'a S,
    keys: &'a S::Keys,
    tags: Vec<T>,
    rows: Vec<KeyRow>,
    outlines: Vec<S::Outline>,
    /// The boxes of the wide records, by their numbers.
    wide: HashMap<u32, KeyBox>,
    packed: Vec<u8>,
    starts: Vec<usize>,
    tree: KeyTree,
    cache: RefCell<S::Cache>,
}

/// One record of a candidate pair.
pub struct Member<'a, S: MetricSpace, T> {
    pub tag: &'a T,
    pub record: S::Record<'a>,
}

impl<'a, S: MetricSpace, T> Block<'a, S, T> {
    pub fn new(space: &'a S, keys: &'a S::Keys) -> Self {
        Self {
            space,
            keys,
            tags: Vec::new(),
            rows: Vec::new(),
            outlines: Vec::new(),
            wide: HashMap::default(),
            packed: Vec::new(),
            starts: vec![0],
            tree: KeyTree::default(),
            cache: RefCell::default(),
        }
    }

    /// What a record takes here, besides its packed bytes and what its tag points to.
    pub const RECORD_BYTES: usize =
        size_of::<(T, KeyRow, S::Outline, usize)>() + KeyTree::RECORD_BYTES;

    pub fn len(&self) -> usize {
        self.tags.len()
    }

    pub fn is_empty(&self) -> bool {
        self.tags.is_empty()
    }

    pub fn clear(&mut self) {
        self.tags.clear();
        self.rows.clear();
        self.outlines.clear();
        self.wide.clear();
        self.packed.clear();
        self.starts.truncate(1);
    }

    pub fn push(&mut self, tag: T, packed: &[u8]) {
        let measured = self.space.measure(self.keys, packed);
        self.wide
            .extend(measured.wide.map(|bounds| (self.tags.len() as u32, bounds)));
        self.tags.push(tag);
        self.rows.push(measured.row);
        self.outlines.push(measured.outline);
        self.packed.extend_from_slice(packed);
        self.starts.push(self.packed.len());
    }

    /// Replaces the records, and indexes them.
    pub fn fill<'r>(&mut self, records: impl Iterator<Item = (T, &'r [u8])>) {
        self.clear();
        records.for_each(|(tag, packed)| self.push(tag, packed));
        self.index();
    }

    pub fn index(&mut self) {
        self.tree.rebuild(&self.rows);
    }

    /// Each tag with its record's bytes.
    pub fn records(&self) -> impl Iterator<Item = (&T, &[u8])> {
        (self.tags.iter().enumerate()).map(|(record, tag)| (tag, self.packed(record)))
    }

    fn packed(&self, record: usize) -> &[u8] {
        &self.packed[self.starts[record]..self.starts[record + 1]]
    }

    /// Visits, once each, the pairs of a probe and a record of this block whose keys are within
    /// `radius`, and a few more. Without probes, the pairs are those within this block.
    pub fn for_each_candidate(
        &self,
        probes: Option<&Self>,
        radius: u16,
        mut visit: impl for<'m> FnMut(Member<'m, S, T>, Member<'m, S, T>) -> Result<()>,
    ) -> Result<()> {
        let (within, probes) = (probes.is_none(), probes.unwrap_or(self));
        let (mut member_cache, mut probe_cache) = (self.cache.borrow_mut(), S::Cache::default());
        self.space.reset_cache(&mut member_cache, self.len());
        self.space.reset_cache(&mut probe_cache, LEAF);
        let mut visit_all = |pairs: &[[u32; 2]]| {
            pairs.iter().try_for_each(|&[probe, member]| {
                visit(
                    probes.member(probe, &mut probe_cache),
                    self.member(member, &mut member_cache),
                )
            })
        };
        let has_wide = !(self.wide.is_empty() && probes.wide.is_empty());
        let (mut leaves, mut scan) = (Vec::new(), Scan::default());
        for probing in 0..probes.tree.leaves() {
            let query = LeafQuery {
                tree: &probes.tree,
                leaf: probing,
                radius,
            };
            self.tree
                .near_leaves(query, if within { probing } else { 0 }, &mut leaves);
            for &leaf in &leaves {
                self.tree.near_pairs(query, leaf, &mut scan);
                if within && leaf == probing {
                    scan.pairs.retain(|[probe, member]| probe < member);
                }
                if has_wide {
                    scan.pairs.retain(|&[probe, member]| {
                        probes.is_narrow(probe) && self.is_narrow(member)
                    });
                }
                visit_all(&scan.pairs)?;
            }
        }
        if has_wide {
            self.visit_wide_pairs((!within).then_some(probes), radius, &mut visit_all)?;
        }
        Ok(())
    }

    /// The candidates with a wide record, which are sought a record at a time, by its box.
    fn visit_wide_pairs(
        &self,
        probes: Option<&Self>,
        radius: u16,
        visit: &mut dyn FnMut(&[[u32; 2]]) -> Result<()>,
    ) -> Result<()> {
        let wide_members = self.wide_places();
        let mut pairs = Vec::new();
        for (probe, bounds) in probes.unwrap_or(self).wide_places() {
            let reach = bounds.widened(radius);
            let is_new = |member: u32| probes.is_some() || probe < member;
            let wide = wide_members
                .iter()
                .filter(|(member, bounds)| is_new(*member) && reach.meets(bounds));
            let members = self
                .narrow_places(&reach)
                .chain(wide.map(|(member, _)| *member));
            pairs.splice(.., members.map(|member| [probe, member]));
            visit(&pairs)?;
        }
        for (probes, (member, bounds)) in iproduct!(probes, &wide_members) {
            let reach = bounds.widened(radius);
            pairs.splice(
                ..,
                probes.narrow_places(&reach).map(|probe| [probe, *member]),
            );
            visit(&pairs)?;
        }
        Ok(())
    }

    fn wide_places(&self) -> Vec<(u32, KeyBox)> {
        let places = (0..).zip(&self.tree.order);
        places
            .filter_map(|(place, record)| Some((place, *self.wide.get(record)?)))
            .collect()
    }

    fn narrow_places(&self, reach: &KeyBox) -> impl Iterator<Item = u32> {
        self.tree
            .places_in(reach)
            .filter(|&place| self.is_narrow(place))
    }

    fn is_narrow(&self, place: u32) -> bool {
        !self.wide.contains_key(&self.tree.order[place as usize])
    }

    #[inline]
    fn member<'m>(&'m self, place: u32, cache: &'m mut S::Cache) -> Member<'m, S, T> {
        let record = self.tree.order[place as usize] as usize;
        let packed = || self.packed(record);
        Member {
            tag: &self.tags[record],
            record: self
                .space
                .unpack(cache, place, &self.outlines[record], packed),
        }
    }
}

#[cfg(test)]
mod tests;
