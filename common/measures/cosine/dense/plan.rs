//! What all the tasks of a join agree on. Apart from the threshold, it affects only speed.

use serde::{Deserialize, Serialize};

use super::head::Basis;
use super::kernel::STEP;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DensePlan {
    pub(super) threshold: f64,
    /// What most rows' floors will be, which the codes are made for.
    pub(super) usual_floor: f64,
    /// The mean of the sample's unit vectors.
    pub(super) centre: Vec<f32>,
    pub(super) whole_scale: f32,
    pub(super) head: HeadPlan,
    pub(super) estimate: Estimate,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeadPlan {
    pub basis: Basis,
    pub mean_tail: f32,
    pub scale: f32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// Processor time in blocks, over all tasks.
    pub seconds: f64,
    /// Scaled up from the pairs within the sample, unless those are too few.
    pub pairs: Option<u64>,
}

impl DensePlan {
    pub fn dimensions(&self) -> usize {
        self.centre.len()
    }

    /// The bytes of each row that the scan multiplies.
    pub fn head_width(&self) -> usize {
        (self.head.basis.coordinates() + 1)
            .min(self.dimensions())
            .next_multiple_of(STEP)
    }

    /// Whether the head lies along principal axes, and not along the rows' own dimensions.
    #[cfg(test)]
    pub fn projects(&self) -> bool {
        matches!(self.head.basis, Basis::Axes(_))
    }

    pub fn estimate(&self) -> Estimate {
        self.estimate
    }
}
