//! The planner's decisions: each vector's segment, and which tasks work on it.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{PilotIndex, Ranking};
use crate::base::sample::mix;
use crate::partition::parity;
use crate::records::Side;
use crate::records::vector::Vector;
use crate::streaming::codec;

pub const LAYOUT_FILE: &str = "layout.bin";

#[derive(Serialize, Deserialize)]
pub struct SegmentLayout {
    pub ranking: Ranking,
    /// The side that is cut into segments. With `--with`, the other side's vectors are all probes.
    pub indexed_side: Side,
    pub segmentation: Segmentation,
    pub direction: Direction,
    /// These and the tasks are there once the job `pilots` has run.
    pub pilots: Option<PilotIndex>,
    pub tasks: Tasks,
}

/// A vector's place along (maximum dimension, L1 norm), with a hash of its row to part equal ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    max_dimension: u64,
    l1_norm_bits: u32,
    hash: u32,
}

#[derive(Serialize, Deserialize)]
pub enum Segmentation {
    /// The positions at which a new segment starts.
    Cuts(Vec<Position>),
    /// The segment of every row.
    Listed { segments: u32, by_row: Vec<u32> },
}

/// Of two segments in a self-join, which one sends its vectors to the other.
#[derive(Clone, Serialize, Deserialize)]
pub enum Direction {
    /// Each sends to about half of the others.
    Parity,
    /// The one that stands higher here sends.
    Downhill(Vec<u32>),
}

/// A segment's work is shared by its replicas, each of which receives all its members.
#[derive(Default, Serialize, Deserialize)]
pub struct Tasks {
    pub reducers: u32,
    /// For each segment, the reducer of each replica.
    pub replicas: Vec<Vec<u32>>,
}

impl SegmentLayout {
    pub fn load() -> Result<Self> {
        codec::load(LAYOUT_FILE)
    }

    /// The segment of which a reordered vector is a member, if any.
    pub fn home(&self, side: Side, row: u64, vector: &Vector) -> Option<u32> {
        (side == self.indexed_side).then(|| self.segmentation.segment_of(row, vector))
    }
}

impl Segmentation {
    pub fn count(&self) -> u32 {
        match self {
            Self::Listed { segments, .. } => *segments,
            Self::Cuts(cuts) => cuts.len() as u32 + 1,
        }
    }

    pub fn segment_of(&self, row: u64, vector: &Vector) -> u32 {
        match self {
            Self::Cuts(cuts) => {
                let position = position(row, vector);
                cuts.partition_point(|&cut| cut <= position) as u32
            }
            Self::Listed { by_row, .. } => by_row[row as usize],
        }
    }
}

impl Direction {
    /// True for exactly one order of any two different segments.
    pub fn sends(&self, from: u32, to: u32) -> bool {
        match self {
            Self::Parity => parity::sends(from, to),
            Self::Downhill(heights) => (heights[from as usize], from) > (heights[to as usize], to),
        }
    }
}

pub fn position(row: u64, vector: &Vector) -> Position {
    Position {
        max_dimension: vector.max_dimension(),
        l1_norm_bits: (vector.l1_norm() as f32).to_bits(),
        hash: (mix(row) >> 32) as u32,
    }
}

/// Which of a segment's replicas probes with the vector in `row`. It uses other bits of the hash
/// than the choice of segment does.
pub fn replica_of(row: u64, replicas: u32) -> u32 {
    mix(row) as u32 % replicas
}

#[test]
fn every_two_segments_meet_once() {
    for direction in [
        Direction::Parity,
        Direction::Downhill(vec![3, 0, 3, 9, 0, 1]),
    ] {
        for (from, to) in itertools::iproduct!(0..6, 0..6) {
            let ways = u8::from(direction.sends(from, to)) + u8::from(direction.sends(to, from));
            assert_eq!(ways, u8::from(from != to));
        }
    }
}
