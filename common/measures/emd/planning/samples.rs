//! The records that planning sees.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::partition::sampling::SideSample;
use crate::records::Side;

pub type PayloadSample = SideSample<ByteBuf>;

impl PayloadSample {
    pub fn views(&self) -> impl Iterator<Item = &[u8]> {
        self.drawn.iter().map(|packed| packed.as_slice())
    }

    pub fn mean_bytes(&self) -> f64 {
        self.bytes as f64 / self.records.max(1) as f64
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Samples {
    pub member_side: Side,
    pub members: PayloadSample,
    /// The other side of a `--with` join.
    pub others: Option<PayloadSample>,
}

impl Samples {
    /// The larger side fills the cells, since it is the other one that gets copied.
    pub fn new(left: PayloadSample, right: Option<PayloadSample>) -> Self {
        match right {
            Some(right) if right.records >= left.records => Self {
                member_side: Side::Right,
                members: right,
                others: Some(left),
            },
            others => Self {
                member_side: Side::Left,
                members: left,
                others,
            },
        }
    }

    pub fn fill_cells_with(&mut self, side: Side) {
        if let Some(others) = self.others.as_mut().filter(|_| self.member_side != side) {
            std::mem::swap(&mut self.members, others);
            self.member_side = side;
        }
    }

    /// Of the left side and the right.
    pub fn records_by_side(&self) -> [u64; 2] {
        let mut records = [self.others.as_ref().map_or(0, |others| others.records); 2];
        records[self.member_side as usize] = self.members.records;
        records
    }

    /// The pairs among the first `size` sampled records of each side.
    pub fn pairs_among_first(&self, size: usize) -> f64 {
        let [probes, members] =
            [self.probes(), &self.members].map(|side| side.drawn.len().min(size) as f64);
        self.pairs(probes, members)
    }

    /// Both sides' records, in turns.
    pub fn mixed(&self) -> Vec<&[u8]> {
        let others = self.others.iter().flat_map(PayloadSample::views);
        self.members.views().interleave(others).collect()
    }

    pub fn is_self_join(&self) -> bool {
        self.others.is_none()
    }

    /// The records that visit other cells.
    pub fn probes(&self) -> &PayloadSample {
        self.others.as_ref().unwrap_or(&self.members)
    }

    pub fn records(&self) -> u64 {
        self.members.records + self.others.as_ref().map_or(0, |others| others.records)
    }

    pub fn pairs_in_join(&self) -> f64 {
        self.pairs(self.probes().records as f64, self.members.records as f64)
    }

    /// The sampled pairs that hold one of the first `probes` sampled probes.
    pub fn pairs_of_first(&self, probes: usize) -> f64 {
        self.pairs(probes as f64, self.members.drawn.len() as f64)
    }

    fn pairs(&self, probes: f64, members: f64) -> f64 {
        probes
            * if self.is_self_join() {
                members - (probes + 1.0) / 2.0
            } else {
                members
            }
    }
}
