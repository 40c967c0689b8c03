//! The basis of the transport simplex: a spanning tree of sources and sinks that carries the flow.

use std::hint::select_unpredictable;
use std::ops::Range;

/// Sinks are the first nodes and sources come after them. An arc is stored at its lower end.
#[derive(Debug, Default)]
pub(super) struct Basis {
    pub parent: Vec<u16>,
    pub flow: Vec<i64>,
    /// On a tree arc, a source's potential is the sink's plus the cost.
    pub potential: Vec<f64>,
    /// The nodes, each followed by all those below it. The root is its own parent.
    pub order: Vec<u16>,
    /// Where each node is in `order`.
    place: Vec<u16>,
    /// The nodes in each one's subtree.
    size: Vec<u16>,
    paths: [Vec<u16>; 2],
    moved: Vec<u16>,
}

impl Basis {
    #[inline(always)]
    pub fn reset(&mut self, nodes: usize) {
        if self.parent.len() < nodes {
            self.parent.resize(nodes, 0);
            self.flow.resize(nodes, 0);
            self.potential.resize(nodes, 0.0);
        }
        // Whole vectors of places are shifted at once.
        self.place.resize(nodes.next_multiple_of(16), 0);
        self.size.clear();
        self.size.resize(nodes, 1);
        self.order.clear();
    }

    /// Arranges an `order` in which each node comes before its parent.
    #[inline(always)]
    pub fn arrange(&mut self) {
        std::mem::swap(&mut self.order, &mut self.moved);
        let (&root, others) = self.moved.split_last().expect("a basis has a root");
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
        self.order.clear();
        self.order.resize(self.moved.len(), root);
        for &node in others.iter().rev() {
            let at = usize::from(node);
            self.place[at] += self.place[usize::from(self.parent[at])];
            self.order[usize::from(self.place[at])] = node;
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
        self.move_subtree(side, emptied, parent, [reduced_cost, -reduced_cost][side]);

        let moved = self.moved.len() as u16;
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
    fn subtree(&self, node: u16) -> Range<usize> {
        let start = usize::from(self.place[usize::from(node)]);
        start..start + usize::from(self.size[usize::from(node)])
    }

    /// Puts what hangs from the emptied arc behind its new parent, and shifts its potentials.
    #[inline(always)]
    fn move_subtree(&mut self, side: usize, emptied: usize, parent: u16, shift: f64) {
        self.moved.clear();
        let start = self.subtree(self.paths[side][0]).start;
        let mut taken = start..start;
        for &node in &self.paths[side][..=emptied] {
            let subtree = self.subtree(node);
            self.moved
                .extend_from_slice(&self.order[subtree.start..taken.start]);
            self.moved
                .extend_from_slice(&self.order[taken.end..subtree.end]);
            taken = subtree;
        }

        let (behind, count) = (self.subtree(parent).start + 1, taken.len());
        let (passed, to, start) = match behind <= taken.start {
            true => (behind..taken.start, behind + count, behind),
            false => (taken.end..behind, taken.start, behind - count),
        };
        let (first, length) = (passed.start as u16, passed.len() as u16);
        let change = (to as u16).wrapping_sub(first);
        for place in &mut self.place {
            *place = place.wrapping_add(if place.wrapping_sub(first) < length {
                change
            } else {
                0
            });
        }
        self.order.copy_within(passed, to);
        self.order[start..][..count].copy_from_slice(&self.moved);
        for (place, &node) in (start as u16..).zip(&self.moved) {
            self.place[usize::from(node)] = place;
            self.potential[usize::from(node)] += shift;
        }
    }
}
