//! The distance between two points.

use serde::{Deserialize, Serialize};

use crate::base::lanes::{larger, smaller};
use crate::measures::emd::settings::Bound;
use crate::records::Metric;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Geometry {
    pub axes: usize,
    /// The first axis wraps around here, and its coordinates are from 0 up to this.
    pub period: Option<f64>,
    pub metric: Metric,
}

impl Geometry {
    /// Whether the refining chain has this step for such signatures.
    pub fn has_bound(&self, bound: Bound) -> bool {
        matches!(bound, Bound::Dual | Bound::Projection)
            || (bound == Bound::Independent && self.axes > 1)
    }

    /// The period, if that is all there is.
    pub(super) fn circle(&self) -> Option<f64> {
        self.period.filter(|_| self.axes == 1)
    }

    pub(super) fn period_of(&self, axis: usize) -> Option<f64> {
        self.period.filter(|_| axis == 0)
    }

    /// The length of a move that goes this far along each axis.
    #[inline(always)]
    pub(super) fn norm(&self, gaps: impl Iterator<Item = f64>) -> f64 {
        match self.metric {
            Metric::L2 if self.axes > 1 => gaps.map(|gap| gap * gap).sum::<f64>().sqrt(),
            Metric::L2 | Metric::L1 => gaps.sum(),
            Metric::Linf => gaps.fold(0.0, larger),
        }
    }

    /// The factor that gives a diagonal of `axes` axes length 1 in the dual norm. Places along it
    /// are then no farther apart than their points.
    pub(super) fn diagonal_scale(&self, axes: usize) -> f64 {
        match self.metric {
            Metric::L2 => 1.0 / (axes as f64).sqrt(),
            Metric::L1 => 1.0,
            Metric::Linf => 1.0 / axes as f64,
        }
    }

    /// A place on a line for a coordinate, such that no gap grows. On a periodic axis, that is the
    /// distance from 0.
    #[inline(always)]
    pub(super) fn straightened(&self, axis: usize, coordinate: f64) -> f64 {
        self.period_of(axis)
            .map_or(coordinate, |period| around(period, coordinate, 0.0))
    }
}

/// The shorter way round. Its rounding is relative to itself, not to the period.
#[inline(always)]
pub(super) fn around(period: f64, from: f64, to: f64) -> f64 {
    let (low, high) = (smaller(from, to), larger(from, to));
    smaller(high - low, (period - high) + low)
}
