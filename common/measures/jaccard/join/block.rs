//! As many sets as a task holds at once, and the lists by which a probe finds them.

use std::ops::Range;

use foldhash::HashMap;

use super::overlap::{draw, sketch_words};
use crate::measures::jaccard::Threshold;
use crate::measures::jaccard::order::Order;
use crate::measures::jaccard::route::Routed;
use crate::records::set::SetRef;
use crate::records::{Label, Side};

/// A cluster of no more members than these has no sketches, or no index.
const FEWEST_SKETCHED: usize = 3;
const FEWEST_INDEXED: usize = 32;
/// A key's place in a growing table, its list, its posting and its list's number.
const KEY_BYTES: usize = 48 + 8 + 4 + 4;
const MEMBER_BYTES: usize = 2 * size_of::<Member>() + 64;

pub struct Member {
    pub label: Label,
    pub cluster: u32,
    pub is_dropped: bool,
    pub size: u32,
    pub suffix: u32,
    start: u32,
    sketch: Range<u32>,
    /// Its places among the block's `keys`.
    keys: Range<u32>,
}

/// The members of one cluster.
pub struct Group {
    pub members: Range<usize>,
    /// Those that probes can find, in order.
    pub listed: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct List {
    start: u32,
    length: u32,
}

pub struct Block<'a> {
    pub threshold: Threshold,
    pub order: &'a Order,
    /// That of the members. In a self-join, they count as the right side.
    pub side: Side,
    /// Once prepared, by cluster and then by row.
    pub members: Vec<Member>,
    pub groups: Vec<Group>,
    stored: Vec<[u8; 8]>,
    sketches: Vec<u64>,
    list_of: HashMap<u64, u32>,
    lists: Vec<List>,
    postings: Vec<u32>,
    /// The lists of each member's prefix.
    keys: Vec<u32>,
    bytes: usize,
}

impl Group {
    pub fn is_indexed(&self) -> bool {
        self.members.len() > FEWEST_INDEXED
    }
}

impl<'a> Block<'a> {
    pub fn new(threshold: Threshold, order: &'a Order, side: Side) -> Self {
        Self {
            threshold,
            order,
            side,
            members: Vec::new(),
            groups: Vec::new(),
            stored: Vec::new(),
            sketches: Vec::new(),
            list_of: HashMap::default(),
            lists: Vec::new(),
            postings: Vec::new(),
            keys: Vec::new(),
            bytes: 0,
        }
    }

    /// Sets must come in the order of their rows.
    pub fn push(
        &mut self,
        Routed {
            cluster,
            label,
            is_dropped,
            set,
        }: Routed,
    ) {
        let (size, start) = (set.size(), self.stored.len() as u32);
        let suffix = self.threshold.suffix(size, self.side);
        self.bytes += MEMBER_BYTES + label.heap_bytes() + 8 * (size as usize + sketch_words(size));
        self.bytes += KEY_BYTES * (size - suffix) as usize;
        self.stored.extend_from_slice(set.stored());
        let (sketch, keys) = (0..0, 0..0);
        self.members.push(Member {
            label,
            cluster,
            is_dropped,
            size,
            suffix,
            start,
            sketch,
            keys,
        });
    }

    /// The most that it takes once it is prepared.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Makes room for every member in the lists, which are still empty.
    pub fn prepare(&mut self) {
        self.members.sort_by_key(|member| member.cluster);
        for together in self.members.chunk_by(|a, b| a.cluster == b.cluster) {
            let start = self.groups.last().map_or(0, |group| group.members.end);
            let (members, listed) = (start..start + together.len(), Vec::new());
            self.groups.push(Group { members, listed });
        }
        let mut prefix = Vec::new();
        for group in self
            .groups
            .iter()
            .filter(|group| group.members.len() > FEWEST_SKETCHED)
        {
            for member in &mut self.members[group.members.clone()] {
                let set = SetRef::of(&self.stored[member.start as usize..][..member.size as usize]);
                let (first_word, first_key) = (self.sketches.len(), self.keys.len());
                self.sketches
                    .resize(first_word + sketch_words(member.size), 0);
                draw(set, &mut self.sketches[first_word..]);
                if group.is_indexed() {
                    self.order.prefix(set, member.suffix, &mut prefix);
                    for &key in &prefix {
                        let unused = self.list_of.len() as u32;
                        self.keys.push(*self.list_of.entry(key).or_insert(unused));
                    }
                }
                member.sketch = first_word as u32..self.sketches.len() as u32;
                member.keys = first_key as u32..self.keys.len() as u32;
            }
        }
        self.lists = vec![List::default(); self.list_of.len()];
        (self.keys.iter()).for_each(|&list| self.lists[list as usize].length += 1);
        let mut postings = 0;
        for list in &mut self.lists {
            list.start = postings;
            postings += std::mem::take(&mut list.length);
        }
        self.postings = vec![0; postings as usize];
    }

    /// Lets probes find a member of a group. Members must be listed in order.
    pub fn list(&mut self, group: usize, member: usize) {
        self.groups[group].listed.push(member as u32);
        let keys = &self.members[member].keys;
        for &list in &self.keys[keys.start as usize..keys.end as usize] {
            let List { start, length } = &mut self.lists[list as usize];
            self.postings[(*start + *length) as usize] = member as u32;
            *length += 1;
        }
    }

    pub fn group_of(&self, cluster: u32) -> Option<&Group> {
        let cluster_of = |group: &Group| self.members[group.members.start].cluster;
        let found = self.groups.binary_search_by_key(&cluster, cluster_of);
        found.ok().map(|group| &self.groups[group])
    }

    #[inline]
    pub fn set(&self, member: &Member) -> SetRef<'_> {
        SetRef::of(&self.stored[member.start as usize..][..member.size as usize])
    }

    /// Empty in a tiny cluster.
    #[inline]
    pub fn sketch(&self, member: &Member) -> &[u64] {
        &self.sketches[member.sketch.start as usize..member.sketch.end as usize]
    }

    pub fn lists_of(&self, member: &Member) -> &[u32] {
        &self.keys[member.keys.start as usize..member.keys.end as usize]
    }

    #[inline]
    pub fn list_of(&self, key: u64) -> Option<u32> {
        self.list_of.get(&key).copied()
    }

    #[inline]
    pub fn postings(&self, list: u32) -> &[u32] {
        let List { start, length } = self.lists[list as usize];
        &self.postings[start as usize..][..length as usize]
    }
}
