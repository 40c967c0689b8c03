//! A k-d tree over dual keys, whose leaves are scanned 32 records at a time.

use std::ops::Range;

use multiversion::multiversion;

use crate::base::bits::ones;
use crate::measures::emd::keys::{KEYS, KeyBox, KeyRow, widest_key};

/// The records in a leaf: one to each byte of a vector.
pub const LEAF: usize = 32;

/// Each key's low byte for each record. Far keys may look near in it, but near ones never look far.
type LowBytes = [[u8; LEAF]; KEYS];

#[derive(Default)]
pub struct KeyTree {
    /// For each place in the tree, the number that its record had in the input.
    pub order: Vec<u32>,
    pub rows: Vec<KeyRow>,
    /// A node over n leaves is followed by its two halves, and they take 2n - 1 boxes together.
    pub boxes: Vec<KeyBox>,
    leaves: Vec<Leaf>,
}

struct Leaf {
    low_bytes: LowBytes,
    bounds: KeyBox,
}

impl KeyTree {
    /// About what the tree holds for each record, while it is built.
    pub const RECORD_BYTES: usize = 12 + 3 * KEYS + 3 * size_of::<KeyBox>() / LEAF;

    pub fn rebuild(&mut self, rows: &[KeyRow]) {
        self.order.clear();
        self.rows.clear();
        self.boxes.clear();
        self.leaves.clear();
        if !rows.is_empty() {
            grow(self, rows, &mut (0..rows.len() as u64).collect::<Vec<_>>());
        }
    }

    pub fn leaves(&self) -> usize {
        self.leaves.len()
    }

    pub fn places(&self, leaf: usize) -> Range<usize> {
        leaf * LEAF..self.rows.len().min((leaf + 1) * LEAF)
    }

    /// The leaves from `first` on that may hold a record within `radius` of one in another leaf.
    pub fn near_leaves(&self, query: LeafQuery, first: usize, found: &mut Vec<usize>) {
        found.clear();
        let reach = query.tree.leaves[query.leaf].bounds.widened(query.radius);
        if !self.leaves.is_empty() {
            descend(self, &reach, first, found);
        }
    }

    /// The places of the records whose keys are in a box.
    pub fn places_in(&self, reach: &KeyBox) -> impl Iterator<Item = u32> {
        let mut leaves = Vec::new();
        if !self.leaves.is_empty() {
            descend(self, reach, 0, &mut leaves);
        }
        let places = leaves.into_iter().flat_map(|leaf| self.places(leaf));
        places
            .filter(|&place| reach.holds(&self.rows[place]))
            .map(|place| place as u32)
    }

    /// Every pair of places, in the query's leaf and in `leaf`, whose keys are all within the
    /// radius, and a few more.
    pub fn near_pairs(&self, query: LeafQuery, leaf: usize, found: &mut Scan) {
        found.pairs.clear();
        scan(self, query, leaf, found);
    }
}

/// The pairs that a scan of two leaves found, and its working space.
#[derive(Default)]
pub struct Scan {
    pub pairs: Vec<[u32; 2]>,
    /// For each probing record that is near the leaf's box: its place, the lowest byte that is
    /// near it under each key, and a flag for each record of the leaf.
    places: [u32; LEAF],
    window_starts: [[u8; KEYS]; LEAF],
    near: [[u8; LEAF]; LEAF],
}

/// A leaf whose neighbours are sought, in its own tree or in another.
#[derive(Clone, Copy)]
pub struct LeafQuery<'a> {
    pub tree: &'a KeyTree,
    pub leaf: usize,
    pub radius: u16,
}

/// Adds the subtree of `members`, which hold a row's number in their low half, and returns its box.
#[multiversion(targets("x86_64+avx2"))]
fn grow(tree: &mut KeyTree, rows: &[KeyRow], members: &mut [u64]) -> KeyBox {
    let row = |member: &u64| &rows[*member as u32 as usize];
    let node = tree.boxes.len();
    let mut bounds = KeyBox::EMPTY;
    tree.boxes.push(bounds);
    if members.len() <= LEAF {
        let mut low_bytes = [[0; LEAF]; KEYS];
        for (lane, member) in members.iter().enumerate() {
            tree.order.push(*member as u32);
            tree.rows.push(*row(member));
            bounds.include(&KeyBox::point(row(member)));
            for (bytes, &key) in low_bytes.iter_mut().zip(row(member)) {
                bytes[lane] = key as u8;
            }
        }
        tree.leaves.push(Leaf { low_bytes, bounds });
    } else {
        let key = widest_key(members.iter().step_by(members.len().div_ceil(64)).map(row));
        for member in members.iter_mut() {
            *member = u64::from(row(member)[key]) << 32 | u64::from(*member as u32);
        }
        let half = members.len().div_ceil(LEAF) / 2 * LEAF;
        members.select_nth_unstable(half);
        let (lower, upper) = members.split_at_mut(half);
        bounds = grow(tree, rows, lower);
        bounds.include(&grow(tree, rows, upper));
    }
    tree.boxes[node] = bounds;
    bounds
}

#[multiversion(targets("x86_64+avx2"))]
fn descend(tree: &KeyTree, reach: &KeyBox, first: usize, found: &mut Vec<usize>) {
    // Each entry is a node, its first leaf and the end of its leaves.
    let mut waiting = [(0, 0, tree.leaves.len()); 40];
    let mut depth = 1;
    while depth > 0 {
        depth -= 1;
        let (node, start, end) = waiting[depth];
        if end <= first || !reach.meets(&tree.boxes[node]) {
            continue;
        } else if end - start == 1 {
            found.push(start);
            continue;
        }
        let half = (end - start) / 2;
        waiting[depth] = (node + 2 * half, start + half, end);
        waiting[depth + 1] = (node + 1, start, start + half);
        depth += 2;
    }
}

/// Three short loops, each of a shape that compiles to vector instructions.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2"))]
fn scan(tree: &KeyTree, query: LeafQuery, leaf: usize, scan: &mut Scan) {
    let Leaf { low_bytes, bounds } = &tree.leaves[leaf];
    let reach = bounds.widened(query.radius);
    let mut inside = 0;
    for place in query.tree.places(query.leaf) {
        let row = &query.tree.rows[place];
        scan.places[inside % LEAF] = place as u32;
        for (start, key) in scan.window_starts[inside % LEAF].iter_mut().zip(*row) {
            *start = key.wrapping_sub(query.radius) as u8;
        }
        inside += usize::from(reach.holds(row));
    }

    let window = u8::try_from(2 * u32::from(query.radius)).unwrap_or(u8::MAX);
    for (starts, near) in scan.window_starts.iter().zip(&mut scan.near).take(inside) {
        let mut farthest = [0u8; LEAF];
        // In groups of eight, or the compiler would put keys in the lanes instead of records.
        let groups = low_bytes
            .as_chunks::<8>()
            .0
            .iter()
            .zip(starts.as_chunks::<8>().0);
        for (bytes, starts) in groups {
            for lane in 0..LEAF {
                for key in 0..8 {
                    farthest[lane] = farthest[lane].max(bytes[key][lane].wrapping_sub(starts[key]));
                }
            }
        }
        for (flag, farthest) in near.iter_mut().zip(farthest) {
            *flag = u8::from(farthest <= window);
        }
    }

    let places = tree.places(leaf);
    for (&probe, near) in scan.places.iter().zip(&scan.near).take(inside) {
        for lane in ones((bits(near) & u32::MAX >> (LEAF - places.len())).into()) {
            scan.pairs.push([probe, (places.start + lane) as u32]);
        }
    }
}

/// A bit for each byte, which is 0 or 1.
#[inline(always)]
fn bits(flags: &[u8; LEAF]) -> u32 {
    // The product gathers the lowest bit of each of eight bytes in its top byte.
    let gather =
        |flags: &[u8; 8]| u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags
        .as_chunks()
        .0
        .iter()
        .rev()
        .fold(0, |bits, flags| bits << 8 | gather(flags) as u32)
}
