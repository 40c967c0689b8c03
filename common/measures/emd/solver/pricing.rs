//! Minima over rows of costs, written so that they compile to vector instructions.

use std::array::from_fn;

use crate::base::lanes::{smaller, whole};
use crate::records::histogram::MAX_BINS;

pub(super) type Quad = [f64; 4];

/// Above every cost, and unlike infinity still a number when tagged.
pub(super) const FAR: f64 = 1e200;

const TAG: u64 = MAX_BINS as u64 - 1;

/// Puts a position in a value's last bits, so that a plain minimum also finds where it was.
/// The sign survives, and zero stays non-negative.
#[inline(always)]
pub(super) fn tagged(value: f64, position: usize) -> f64 {
    f64::from_bits(value.to_bits() & !TAG | position as u64)
}

#[inline(always)]
pub(super) fn position_in(tagged: f64) -> usize {
    (tagged.to_bits() & TAG) as usize
}

#[inline(always)]
fn smallest(quad: Quad) -> f64 {
    let [a, b, c, d] = whole(quad);
    smaller(smaller(a, c), smaller(b, d))
}

/// The lowest sum of a cost and its potential.
#[inline(always)]
pub(super) fn lowest(costs: &[Quad], potentials: &[Quad]) -> f64 {
    let mut best = [FAR; 4];
    for (costs, potentials) in costs.iter().zip(potentials) {
        best = from_fn(|lane| smaller(best[lane], costs[lane] + potentials[lane]));
    }
    smallest(best)
}

/// The lowest of cost + potential - `base`, tagged with its position.
#[inline(always)]
pub(super) fn cheapest(costs: &[Quad], potentials: Option<&[Quad]>, base: f64) -> f64 {
    let mut best = [f64::INFINITY; 4];
    let mut positions = [0, 1, 2, 3];
    for (at, costs) in costs.iter().enumerate() {
        let values = match potentials {
            Some(potentials) => from_fn(|lane| costs[lane] + potentials[at][lane] - base),
            None => *costs,
        };
        best = from_fn(|lane| smaller(best[lane], tagged(values[lane], positions[lane])));
        positions = from_fn(|lane| positions[lane] + 4);
    }
    smallest(best)
}
