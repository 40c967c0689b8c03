//! Minima over rows of costs, written so that they compile to vector instructions.

use std::array::from_fn;
use std::ops::Range;

use wide::f64x2;

use crate::base::lanes::{smaller, whole};
use crate::records::histogram::MAX_BINS;

pub(super) type Quad = [f64; 4];

/// Above every cost, and unlike infinity still a number when tagged.
pub(super) const FAR: f64 = 1e200;

/// From this many costs on, eight lanes repay the longer way from them to one number.
const LONG_ROW: usize = 48;

const TAG: u64 = MAX_BINS as u64 - 1;

/// Quads that start a cache line, so that no load of eight costs takes two lines.
#[derive(Debug, Default)]
pub(super) struct Aligned {
    numbers: Vec<f64>,
    used: Range<usize>,
}

impl Aligned {
    #[inline(always)]
    pub fn resized(&mut self, quads: usize) -> &mut [Quad] {
        self.numbers
            .resize(self.numbers.len().max(4 * quads + 8), 0.0);
        let start = self.numbers.as_ptr().align_offset(64);
        self.used = start..start + 4 * quads;
        self.numbers[self.used.clone()].as_chunks_mut().0
    }

    #[inline(always)]
    pub fn quads(&self) -> &[Quad] {
        self.numbers[self.used.clone()].as_chunks().0
    }
}

/// The quads of a row of this many costs. A long one has whole vectors of eight.
#[inline(always)]
pub(super) fn quads_for(costs: usize) -> usize {
    let quads = costs.div_ceil(4);
    quads + usize::from(4 * quads > LONG_ROW) * (quads % 2)
}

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

/// The least `value` of a cost, its potential and its position. The result does not depend on the lanes.
#[inline(always)]
fn least(costs: &[Quad], potentials: &[Quad], value: impl Fn(f64, f64, usize) -> f64) -> f64 {
    let (costs, potentials) = (costs.as_flattened(), potentials.as_flattened());
    if costs.len() < LONG_ROW {
        return smallest(least_in_lanes(costs, potentials, &value));
    }
    let lanes: [f64; 8] = whole(least_in_lanes(costs, potentials, &value));
    let [a, b, c, d] = from_fn(|at| f64x2::from(lanes.as_chunks().0[at]));
    let [even, odd] = a.fast_min(b).fast_min(c.fast_min(d)).to_array();
    smaller(even, odd)
}

#[inline(always)]
fn least_in_lanes<const LANES: usize>(
    costs: &[f64],
    potentials: &[f64],
    value: impl Fn(f64, f64, usize) -> f64,
) -> [f64; LANES] {
    let mut best = [f64::INFINITY; LANES];
    let mut positions: [usize; LANES] = from_fn(|lane| lane);
    let (costs, potentials) = (
        costs.as_chunks::<LANES>().0,
        potentials.as_chunks::<LANES>().0,
    );
    for (costs, potentials) in costs.iter().zip(potentials) {
        best = from_fn(|lane| {
            smaller(
                best[lane],
                value(costs[lane], potentials[lane], positions[lane]),
            )
        });
        positions = from_fn(|lane| positions[lane] + LANES);
    }
    best
}

/// The lowest sum of a cost and its potential.
#[inline(always)]
pub(super) fn lowest(costs: &[Quad], potentials: &[Quad]) -> f64 {
    least(costs, potentials, |cost, potential, _| cost + potential)
}

/// The lowest of cost + potential - `base`, tagged with its position.
#[inline(always)]
pub(super) fn cheapest(costs: &[Quad], potentials: Option<&[Quad]>, base: f64) -> f64 {
    match potentials {
        Some(potentials) => least(costs, potentials, |cost, potential, at| {
            tagged(cost + potential - base, at)
        }),
        None => least(costs, costs, |cost, _, at| tagged(cost, at)),
    }
}
