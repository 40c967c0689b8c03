//! The basis of the transport simplex: a spanning tree of sources and sinks that carries the flow.

use std::hint::select_unpredictable;
use std::ops::Range;

/// Places are changed this many at a time.
const LANES: usize = 32;

/// Sinks are the first nodes and sources come after them. An arc is stored at its lower end.
#[derive(Debug, Default)]
pub(super) struct Basis {
    pub parent: Vec<u16>,
    pub flow: Vec<i64>,
    /// On a tree arc, a source's potential is the sink's plus the cost.
    pub potential: Vec<f64>,
    /// The nodes, each followed by all those below it. The root is its own parent. Pivots change
    /// only the places, so call [`Self::list_in_order`] after them.
    pub order: Vec<u16>,
    /// Where each node is in that order, and `u16::MAX` for padding.
    place: Vec<u16>,
    /// The nodes in each one's subtree.
    size: Vec<u16>,
    paths: [Vec<u16>; 2],
    stem: Vec<StemStep>,
}

/// How the places of a stem node's subtree change, but for those of the stem node below it.
#[derive(Debug)]
struct StemStep {
    start: u16,
    size: u16,
    /// Of the subtree below. The places before it go behind it.
    inner_start: u16,
    inner_size: u16,
}

impl Basis {
    #[inline(always)]
    pub fn reset(&mut self, nodes: usize) {
        let padded = nodes.next_multiple_of(LANES);
        if self.parent.len() < padded {
            self.parent.resize(padded, 0);
            self.flow.resize(padded, 0);
            self.potential.resize(padded, 0.0);
        }
        self.place.clear();
        self.place.resize(padded, u16::MAX);
        self.size.clear();
        self.size.resize(nodes, 1);
        self.order.clear();
    }

    /// Arranges an `order` in which each node comes before its parent.
    #[inline(always)]
    pub fn arrange(&mut self) {
        let (&root, others) = self.order.split_last().expect("a basis has a root");
        // A place is counted from the parent's at first.
        for &node in others {
            let (node, parent) = (
                usize::from(node),
                usize::from(self.parent[usize::from(node)]),
            );
            self.place[node] = self.size[parent];
            self.size[parent] += self.size[node];
        }
        self.place[usize::from(root)] = 0;
        for &node in others.iter().rev() {
            let at = usize::from(node);
            self.place[at] += self.place[usize::from(self.parent[at])];
        }
        self.list_in_order();
    }

    #[inline(always)]
    pub fn list_in_order(&mut self) {
        for (node, &place) in (0..).zip(&self.place) {
            if let Some(listed) = self.order.get_mut(usize::from(place)) {
                *listed = node;
            }
        }
    }

    /// Sends all that it can along a new arc, and drops the tree arc that this empties.
    #[inline(always)]
    pub fn pivot(&mut self, source: u16, sink: u16, reduced_cost: f64) {
        self.trace_cycle(source, sink);

        // Going up from either end, every other arc loses flow, starting with the first.
        let (mut amount, mut side, mut emptied) = (i64::MAX, 0, 0);
        for (this_side, path) in self.paths.iter().enumerate() {
            for step in (0..path.len()).step_by(2) {
                let flow = self.flow[usize::from(path[step])];
                (side, emptied) =
                    select_unpredictable(flow < amount, (this_side, step), (side, emptied));
                amount = amount.min(flow);
            }
        }
        let (mut parent, mut flow) = ([sink, source][side], amount);
        let moved = self.move_subtree(side, emptied, parent, [reduced_cost, -reduced_cost][side]);

        for (this_side, path) in self.paths.iter().enumerate() {
            let gained = if this_side == side {
                moved.wrapping_neg()
            } else {
                moved
            };
            let mut change = -amount;
            for node in path.iter().copied().map(usize::from) {
                self.flow[node] += change;
                self.size[node] = self.size[node].wrapping_add(gained);
                change = -change;
            }
        }

        // The stem from the new arc up to the emptied one turns upside down.
        let mut size = moved;
        for &node in &self.paths[side][..=emptied] {
            let at = usize::from(node);
            self.parent[at] = std::mem::replace(&mut parent, node);
            flow = std::mem::replace(&mut self.flow[at], flow);
            size = std::mem::replace(&mut self.size[at], size).wrapping_neg();
        }
    }

    /// Fills `paths` with the nodes from each end up to, but without, their common ancestor.
    #[inline(always)]
    fn trace_cycle(&mut self, source: u16, sink: u16) {
        for (side, [mut node, other]) in [[source, sink], [sink, source]].into_iter().enumerate() {
            self.paths[side].clear();
            let other = self.place[usize::from(other)];
            while other.wrapping_sub(self.place[usize::from(node)]) >= self.size[usize::from(node)]
            {
                self.paths[side].push(node);
                node = self.parent[usize::from(node)];
            }
        }
    }

    #[inline(always)]
    fn subtree(&self, node: u16) -> Range<u16> {
        let start = self.place[usize::from(node)];
        start..start + self.size[usize::from(node)]
    }

    /// Puts what hangs from the emptied arc behind its new parent, shifts its potentials, and counts
    /// its nodes. A subtree is a range of places, so all that is a few comparisons of whole vectors.
    #[inline(always)]
    fn move_subtree(&mut self, side: usize, emptied: usize, parent: u16, shift: f64) -> u16 {
        self.stem.clear();
        let mut taken = 0..0;
        for &node in &self.paths[side][..=emptied] {
            let subtree = self.subtree(node);
            self.stem.push(StemStep {
                start: subtree.start,
                size: subtree.end - subtree.start,
                inner_start: taken.start,
                inner_size: taken.end - taken.start,
            });
            taken = subtree;
        }

        let (behind, count) = (self.subtree(parent).start + 1, taken.end - taken.start);
        let (passed, change, start) = match behind <= taken.start {
            true => (behind..taken.start, count, behind),
            false => (taken.end..behind, count.wrapping_neg(), behind - count),
        };
        for places in self.place.as_chunks_mut::<LANES>().0 {
            let (old, mut new) = (*places, [0; LANES]);
            for lane in 0..LANES {
                new[lane] = old[lane].wrapping_add(
                    change & mask(old[lane], passed.start, passed.end - passed.start),
                );
            }
            for step in self.stem.iter().rev() {
                let to_start = start.wrapping_sub(step.start);
                for lane in 0..LANES {
                    let own = to_start
                        .wrapping_add(step.inner_size & mask(old[lane], 0, step.inner_start));
                    new[lane] ^= (new[lane] ^ old[lane].wrapping_add(own))
                        & mask(old[lane], step.start, step.size);
                }
            }
            *places = new;
        }
        for (potential, &place) in self.potential.iter_mut().zip(&self.place) {
            *potential += select_unpredictable(place.wrapping_sub(start) < count, shift, 0.0);
        }
        count
    }
}

/// All bits, if the place is among the `size` from `start` on.
#[inline(always)]
fn mask(place: u16, start: u16, size: u16) -> u16 {
    u16::from(place.wrapping_sub(start) < size).wrapping_neg()
}
