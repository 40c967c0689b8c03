//! Dual keys (after Xu et al.): numbers that two histograms can differ in by at most their distance.
//!
//! A key gives each bin a value, no farther apart than the bins are, and a histogram the mean of
//! those values. Moving mass changes that mean by at most what the move costs. Keys are stored as
//! whole steps, so that one vector instruction compares many.

mod training;

use std::array::from_fn;

use multiversion::multiversion;
use serde::{Deserialize, Serialize};
pub use training::train_keys;

use super::ground::Ground;
use super::metric_space::Keys;
use crate::records::histogram::HistogramRef;

pub const KEYS: usize = 32;

/// A histogram's keys, in steps.
pub type KeyRow = [u16; KEYS];

/// Finer steps lose less to rounding, but the index compares only a key's low byte.
const STEPS_IN_THRESHOLD: f64 = 24.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DualKeys {
    /// For each bin, its value under each key, in steps.
    values: Vec<[f64; KEYS]>,
    step: f64,
    /// What the limit for pruning adds to a threshold.
    margin: f64,
    radius: u16,
}

impl DualKeys {
    /// Scales up to [`KEYS`] keys, each a value for every bin, to tell apart records like `sample`.
    pub fn new(
        ground: &Ground,
        keys: &[Vec<f64>],
        sample: &[HistogramRef],
        threshold: f64,
    ) -> Self {
        let value = |bin: usize, key: usize| keys.get(key).map_or(0.0, |key| key[bin] - key[0]);
        let mut values: Vec<_> = (0..ground.bins())
            .map(|bin| from_fn(|key| value(bin, key)))
            .collect();
        let (mut low, mut high) = ([f64::INFINITY; KEYS], [f64::NEG_INFINITY; KEYS]);
        for &histogram in sample.iter().take(1024) {
            let means = means(&values, ground, histogram);
            low = from_fn(|key| low[key].min(means[key]));
            high = from_fn(|key| high[key].max(means[key]));
        }
        // The sample fills at most the middle half of a key's range. What falls outside the range
        // is clamped, which only brings keys closer.
        let widest = (0..KEYS)
            .map(|key| high[key] - low[key])
            .fold(0.0, f64::max);
        let reach = ground.prune_limit(threshold) * (1.0 + 1e-6);
        let step = (reach / STEPS_IN_THRESHOLD)
            .max(widest / 32768.0)
            .max(1e-200);
        let middle = |key: usize| {
            if sample.is_empty() {
                0.0
            } else {
                low[key].midpoint(high[key])
            }
        };
        for row in &mut values {
            *row = from_fn(|key| (row[key] - middle(key)) / step + 32768.0);
        }
        Self {
            values,
            step,
            margin: ground.prune_limit(0.0),
            radius: (reach / step).min(STEPS_IN_THRESHOLD).ceil() as u16,
        }
    }

    /// The same on every CPU, which lets two jobs agree on a record's cell.
    pub fn of(&self, ground: &Ground, histogram: HistogramRef) -> KeyRow {
        whole_steps(&self.values, ground, histogram)
    }
}

impl Keys for DualKeys {
    fn radius(&self) -> u16 {
        self.radius
    }

    fn radius_at(&self, threshold: f64) -> u16 {
        ((threshold + self.margin) * (1.0 + 1e-6) / self.step).ceil() as u16
    }
}

#[inline(always)]
fn means(values: &[[f64; KEYS]], ground: &Ground, histogram: HistogramRef) -> [f64; KEYS] {
    let mut sums = [0.0; KEYS];
    ground.for_each_share(histogram, |bin, share| {
        for (sum, value) in sums.iter_mut().zip(&values[bin]) {
            *sum += share * value;
        }
    });
    sums
}

#[multiversion(targets("x86_64+avx2+bmi1+bmi2"))]
fn whole_steps(values: &[[f64; KEYS]], ground: &Ground, histogram: HistogramRef) -> KeyRow {
    // Adding 2^52 rounds to a whole number, and leaves it in the low bits.
    const ROUNDER: f64 = (1u64 << 52) as f64;
    let means = means(values, ground, histogram);
    let mut row = [0; KEYS];
    for (steps, mean) in row.iter_mut().zip(means) {
        *steps = (mean.clamp(0.0, 65535.0) + ROUNDER).to_bits() as u16;
    }
    row
}

/// The range of each key over some records.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct KeyBox {
    low: KeyRow,
    high: KeyRow,
}

impl KeyBox {
    pub const EMPTY: Self = Self {
        low: [u16::MAX; KEYS],
        high: [0; KEYS],
    };

    #[inline(always)]
    pub fn point(row: &KeyRow) -> Self {
        Self {
            low: *row,
            high: *row,
        }
    }

    #[inline(always)]
    pub fn include(&mut self, other: &Self) {
        for key in 0..KEYS {
            self.low[key] = self.low[key].min(other.low[key]);
            self.high[key] = self.high[key].max(other.high[key]);
        }
    }

    /// The box of all that is within `radius` of this one.
    #[inline(always)]
    pub fn widened(&self, radius: u16) -> Self {
        Self {
            low: from_fn(|key| self.low[key].saturating_sub(radius)),
            high: from_fn(|key| self.high[key].saturating_add(radius)),
        }
    }

    #[inline(always)]
    pub fn meets(&self, other: &Self) -> bool {
        self.overlaps(&other.low, &other.high)
    }

    #[inline(always)]
    pub fn holds(&self, row: &KeyRow) -> bool {
        self.overlaps(row, row)
    }

    /// The least radius by which this box has to be widened to meet the other.
    #[inline(always)]
    pub fn gap(&self, other: &Self) -> u16 {
        (0..KEYS).fold(0, |gap, key| {
            gap.max(self.gap_in(key, &other.low, &other.high))
        })
    }

    #[inline(always)]
    fn overlaps(&self, low: &KeyRow, high: &KeyRow) -> bool {
        (0..KEYS).fold(0, |apart, key| apart | self.gap_in(key, low, high)) == 0
    }

    #[inline(always)]
    fn gap_in(&self, key: usize, low: &KeyRow, high: &KeyRow) -> u16 {
        self.low[key].saturating_sub(high[key]) | low[key].saturating_sub(self.high[key])
    }
}

/// The key with the largest variance over some rows, which is the best one to cut them by.
#[inline(always)]
pub fn widest_key<'a>(rows: impl Iterator<Item = &'a KeyRow>) -> usize {
    let (mut count, mut sums, mut squares) = (0.0, [0.0f32; KEYS], [0.0f32; KEYS]);
    let mut origin = None;
    for row in rows {
        let origin: &KeyRow = origin.get_or_insert(row);
        for key in 0..KEYS {
            let offset = (i32::from(row[key]) - i32::from(origin[key])) as f32;
            sums[key] += offset;
            squares[key] += offset * offset;
        }
        count += 1.0;
    }
    let spreads: [f32; KEYS] = from_fn(|key| squares[key] * count - sums[key] * sums[key]);
    (0..KEYS).fold(0, |best, key| {
        if spreads[key] > spreads[best] {
            key
        } else {
            best
        }
    })
}
