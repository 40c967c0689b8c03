//! One record's candidates in a block, by rising gap in their keys.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use anyhow::Result;
use multiversion::multiversion;

use super::tree::{KeyTree, LEAF};
use super::{Block, Member};
use crate::measures::emd::keys::KeyBox;
use crate::measures::emd::metric_space::MetricSpace;

/// The candidates that a search still wants. It may only shrink.
#[derive(Clone, Copy)]
pub struct Reach {
    pub radius: u16,
    pub last_row: u64,
}

pub struct Search<'b, 'a, S: MetricSpace, T> {
    block: &'b Block<'a, S, T>,
    cache: &'b mut S::Cache,
    frontier: Frontier,
    /// The places and boxes of the wide members, and how many of them have been offered.
    wide: Vec<(u32, KeyBox)>,
    wide_offered: usize,
}

/// The parts of the tree that a search has yet to look at.
struct Frontier {
    keys: KeyBox,
    /// For each node, the earliest row under it. Among equal records, only the earliest are needed.
    first_rows: Vec<u64>,
    nearest_first: BinaryHeap<Reverse<Node>>,
    /// Of each leaf that has been opened, its records' gaps.
    gaps: Vec<[u32; LEAF]>,
    /// The leaf that is being emptied, in a long search.
    current: Option<Node>,
    taken: usize,
}

/// Below a gap, this holds the record's place in its leaf. Taken records have all bits set.
const LANE_BITS: u32 = LEAF.ilog2();
/// After this many candidates a floor hardly moves, so the rest come a leaf at a time.
const STRICTLY_ORDERED: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Node {
    gap: u16,
    first_row: u64,
    number: u32,
    first_leaf: u32,
    leaves: u32,
    /// Its place in [`Frontier::gaps`].
    opened: Option<u32>,
}

impl<'a, S: MetricSpace, T> Block<'a, S, T> {
    /// Hands `visit` each of the `queries` with its bytes and a search of this block for it.
    pub fn search_for_each(
        &self,
        queries: &Self,
        row_of: impl Fn(&T) -> u64,
        mut visit: impl FnMut(Member<S, T>, &[u8], &mut Search<'_, 'a, S, T>) -> Result<()>,
    ) -> Result<()> {
        let (mut member_cache, mut query_cache) = (self.cache.borrow_mut(), S::Cache::default());
        self.space.reset_cache(&mut member_cache, self.len());
        self.space.reset_cache(&mut query_cache, 1);
        let rows = self
            .tree
            .order
            .iter()
            .map(|&record| row_of(&self.tags[record as usize]));
        let mut first_rows = Vec::new();
        if !self.is_empty() {
            add_first_rows(&rows.collect::<Vec<_>>(), &mut first_rows);
        }
        let mut search = Search {
            block: self,
            cache: &mut member_cache,
            frontier: Frontier {
                keys: KeyBox::EMPTY,
                first_rows,
                nearest_first: BinaryHeap::new(),
                gaps: Vec::new(),
                current: None,
                taken: 0,
            },
            wide: self.wide_places(),
            wide_offered: 0,
        };
        for (place, record) in (0..).zip(&queries.tree.order) {
            let narrow = KeyBox::point(&queries.rows[*record as usize]);
            search
                .frontier
                .start(&self.tree, *queries.wide.get(record).unwrap_or(&narrow));
            search.wide_offered = 0;
            let query = queries.member(place, &mut query_cache);
            visit(query, queries.packed(*record as usize), &mut search)?;
        }
        Ok(())
    }
}

/// Lists the nodes as the tree does, and returns the first row of the subtree of `rows`.
fn add_first_rows(rows: &[u64], first_rows: &mut Vec<u64>) -> u64 {
    let node = first_rows.len();
    first_rows.push(0);
    first_rows[node] = match rows.split_at(rows.len().div_ceil(LEAF) / 2 * LEAF) {
        ([], leaf) => leaf.iter().copied().fold(u64::MAX, u64::min),
        (lower, upper) => add_first_rows(lower, first_rows).min(add_first_rows(upper, first_rows)),
    };
    first_rows[node]
}

impl<S: MetricSpace, T> Search<'_, '_, S, T> {
    /// The next member within reach. It may be the query itself, or have a later row than is wanted.
    #[inline]
    pub fn next(&mut self, reach: Reach) -> Option<Member<'_, S, T>> {
        let place = loop {
            if let Some(place) = next_place(&mut self.frontier, &self.block.tree, reach) {
                if self.wide.is_empty() || self.block.is_narrow(place) {
                    break place;
                }
                continue;
            }
            let (place, keys) = self.wide.get(self.wide_offered)?;
            self.wide_offered += 1;
            if keys.gap(&self.frontier.keys) <= reach.radius {
                break *place;
            }
        };
        Some(self.block.member(place, self.cache))
    }
}

impl Frontier {
    fn start(&mut self, tree: &KeyTree, keys: KeyBox) {
        (self.keys, self.current, self.taken) = (keys, None, 0);
        self.gaps.clear();
        self.nearest_first.clear();
        if tree.leaves() > 0 {
            self.add(tree, 0, 0, tree.leaves() as u32, u16::MAX);
        }
    }

    #[inline(always)]
    fn add(&mut self, tree: &KeyTree, number: u32, first_leaf: u32, leaves: u32, radius: u16) {
        let gap = self.keys.gap(&tree.boxes[number as usize]);
        if gap <= radius {
            self.nearest_first.push(Reverse(Node {
                gap,
                first_row: self.first_rows[number as usize],
                number,
                first_leaf,
                leaves,
                opened: None,
            }));
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn next_place(frontier: &mut Frontier, tree: &KeyTree, reach: Reach) -> Option<u32> {
    loop {
        let is_in_reach = |node: &Node| node.gap <= reach.radius;
        let mut node = match frontier.current.take().filter(is_in_reach) {
            Some(leaf) => leaf,
            None => frontier
                .nearest_first
                .pop()
                .map(|next| next.0)
                .filter(is_in_reach)?,
        };
        if node.first_row > reach.last_row {
            continue;
        } else if node.leaves > 1 {
            let half = node.leaves / 2;
            frontier.add(tree, node.number + 1, node.first_leaf, half, reach.radius);
            frontier.add(
                tree,
                node.number + 2 * half,
                node.first_leaf + half,
                node.leaves - half,
                reach.radius,
            );
            continue;
        }
        let places = tree.places(node.first_leaf as usize);
        let nearest = |gaps: &[u32; LEAF]| gaps.iter().copied().fold(u32::MAX, u32::min);
        let mut taken = None;
        let gaps = match node.opened {
            Some(opened) => {
                let gaps = &mut frontier.gaps[opened as usize];
                let lane = nearest(gaps) as usize % LEAF;
                (gaps[lane], taken) = (u32::MAX, Some((places.start + lane) as u32));
                &*gaps
            }
            None => {
                let mut gaps = [u32::MAX; LEAF];
                for ((lane, gap), row) in (0..).zip(&mut gaps).zip(&tree.rows[places]) {
                    *gap = u32::from(frontier.keys.gap(&KeyBox::point(row))) << LANE_BITS | lane;
                }
                node.opened = Some(frontier.gaps.len() as u32);
                frontier.gaps.push(gaps);
                &frontier.gaps[frontier.gaps.len() - 1]
            }
        };
        let gap = nearest(gaps) >> LANE_BITS;
        if gap <= reach.radius.into() {
            node.gap = gap as u16;
            match frontier.taken < STRICTLY_ORDERED {
                true => frontier.nearest_first.push(Reverse(node)),
                false => frontier.current = Some(node),
            }
        }
        if taken.is_some() {
            frontier.taken += 1;
            return taken;
        }
    }
}
