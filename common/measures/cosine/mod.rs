//! The cosine join: Koh and Peng's maximum-dimension partitioning, with L2AP's norm bounds.
//!
//! Features are ordered from common to rare. `|x<=f|` is the L2 norm of `x` up to and including
//! feature `f`, and the *suffix* of `x` is the features at which that norm has reached the threshold.

mod accumulate;
mod dense;
mod feature_map;
pub mod features;
mod floors;
mod index;
pub mod join;
pub mod layout;
mod norms;
pub mod pilot;
mod pilot_index;
pub mod planning;
mod ranking;
pub mod routing;
mod score;
#[cfg(test)]
mod testing;
pub mod tiles;

use clap::ValueEnum;
pub use pilot_index::{PilotIndex, Reach};
pub use ranking::Ranking;
pub use score::{Threshold, score};
use serde::{Deserialize, Serialize};

use crate::pairs::{JoinPlan, Scale, Scoring};

pub const MAX_SEGMENTS: u32 = 200_000;

pub type CosinePlan = JoinPlan<CosineSettings>;

/// What the user said about the cosine join.
#[derive(Debug, Serialize, Deserialize)]
pub struct CosineSettings {
    pub partitioning: Partitioning,
    pub segments: Option<u32>,
    /// With `--within`.
    pub is_confined: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ValueEnum)]
pub enum Partitioning {
    /// A few large segments, planned from a sample
    Sampled,
    /// Koh and Peng's: by maximum dimension
    Md,
    /// Likewise, with no segment above twice the mean size
    Bmd,
    /// Equal runs in order of L1 norm
    #[value(name = "1n")]
    L1Norm,
}

impl CosineSettings {
    /// Whether the user said how to make the segments.
    pub fn has_chosen_segments(&self) -> bool {
        self.partitioning != Partitioning::Sampled || self.segments.is_some()
    }
}

impl CosinePlan {
    pub fn threshold(&self) -> Threshold {
        Threshold::new(self.round.threshold)
    }

    /// The bytes that a task has for its blocks, whose places have 32 bits.
    fn block_room(&self) -> usize {
        self.resources.data_bytes().min(u32::MAX as usize / 4 * 3)
    }
}

pub fn scoring() -> Scoring {
    Scoring {
        name: "cosine similarity".into(),
        scale: Scale::Similarity,
        is_symmetric: true,
    }
}
