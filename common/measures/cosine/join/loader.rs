//! Members, from lines into blocks that fit a task.

use anyhow::Result;

use crate::measures::cosine::routing::{ROUTED, Routed};
use crate::measures::cosine::{Block, CosinePlan, Index, Prefix, Threshold};
use crate::records::vector::PackedVector;
use crate::streaming::{Line, Reader, Shelf, Spool};

/// How much more room a line's vectors can take in a block, if all their features are new.
const MAX_GROWTH: usize = 8;

pub struct Loader {
    pub block: Block,
    threshold: Threshold,
    budget: usize,
}

impl Loader {
    pub fn new(plan: &CosinePlan) -> Self {
        let (threshold, budget) = (plan.threshold(), plan.resources.data_bytes());
        Self {
            block: Block::within(threshold.limit(), budget),
            threshold,
            budget,
        }
    }

    pub fn has_room(&self, line: Line) -> bool {
        let budget = self.budget.saturating_sub(line.0.len() * MAX_GROWTH);
        self.block.is_empty() || !self.block.is_full(budget)
    }

    pub fn load(&mut self, line: Line) -> Result<()> {
        for routed in line.decode(ROUTED)?.iter_as::<Routed<PackedVector>>() {
            let Routed { label, vector } = routed?;
            self.block.push(label, vector.entries());
        }
        Ok(())
    }

    /// Replaces the block with the next members, and returns whether there were any.
    pub fn load_block(&mut self, members: &mut Reader) -> Result<bool> {
        self.block.clear();
        while members.peek()?.is_some_and(|line| self.has_room(line)) {
            self.load(members.next_line()?.expect("just peeked"))?;
        }
        Ok(!self.block.is_empty())
    }

    /// Moves the block to disk.
    pub fn spill(&mut self) -> Result<Spool> {
        let mut shelf = Shelf::new(ROUTED)?;
        for routed in self.block.vectors() {
            shelf.add(&routed)?;
        }
        self.block.clear();
        shelf.into_spool()
    }

    pub fn index(&mut self, prefix: Prefix) -> Index<'_> {
        Index::build(&mut self.block, self.threshold, prefix)
    }
}
