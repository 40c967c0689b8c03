//! Seeded data, and the naive twin that the join is checked against.

mod blocks;
mod floors;
mod kernels;
mod margins;
mod plans;
mod rows;

use std::iter::repeat_with;

use fastrand::Rng;
use itertools::Itertools;

use super::block::Counters;
use super::score::score;
use super::*;
use crate::measures::cosine::Threshold;
use crate::measures::cosine::tiles::TileBlock;
use crate::records::dense::{DenseRow, MAX_DIMENSIONS, Precision};

/// Rows that own their bytes.
struct Data(Vec<Vec<u8>>);

impl Data {
    fn new(rows: impl IntoIterator<Item = Vec<f64>>) -> Self {
        let pack = |values: Vec<f64>| DenseRow::narrow(&values, &mut Vec::new()).bytes().to_vec();
        Self(rows.into_iter().map(pack).collect())
    }

    fn rows(&self) -> Vec<DenseRow<'_>> {
        self.0
            .iter()
            .map(|bytes| DenseRow::from_bytes(bytes).unwrap())
            .collect()
    }
}

fn normal(rng: &mut Rng) -> f64 {
    (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos()
}

fn noise(rng: &mut Rng, dimensions: usize) -> Vec<f64> {
    repeat_with(|| normal(rng)).take(dimensions).collect()
}

/// Like an embedding, with most of its length in a few directions.
fn fading(rng: &mut Rng, dimensions: usize) -> Vec<f64> {
    (0..dimensions)
        .map(|at| normal(rng) / (1 + (dimensions - at) / 2) as f64)
        .collect()
}

fn dot(x: &[f64], y: &[f64]) -> f64 {
    x.iter().zip(y).map(|(x, y)| x * y).sum()
}

/// A vector with the given cosine to `x`, in the plane of `x` and `towards`.
fn turned(x: &[f64], towards: &[f64], cosine: f64) -> Vec<f64> {
    let mut across = towards.to_vec();
    for _ in 0..2 {
        let along = dot(x, &across) / dot(x, x);
        across = across.iter().zip(x).map(|(y, x)| y - along * x).collect();
    }
    let sine = ((1.0 - cosine * cosine) * dot(x, x) / dot(&across, &across)).sqrt();
    x.iter()
        .zip(across)
        .map(|(x, y)| cosine * x + sine * y)
        .collect()
}

/// Couples of rows whose cosine is the threshold, to rounding.
fn couples(count: usize, threshold: f64, mut draw: impl FnMut() -> Vec<f64>) -> Data {
    Data::new((0..count).flat_map(|_| {
        let x = draw();
        [turned(&x, &draw(), threshold), x]
    }))
}

/// The plan for a join so large that every kind of head is tried.
fn plan(sample: &[DenseRow<'_>], threshold: f64) -> DensePlan {
    let shape = Shape {
        dimensions: sample[0].dimensions(),
        rows: 1e6,
        comparisons: 5e11,
        neighbor_share: None,
    };
    DensePlan::new(sample, threshold, shape).unwrap()
}

fn block<'a>(encoder: &'a Encoder, rows: &[DenseRow<'_>]) -> Block<'a> {
    let mut block = Block::new(encoder);
    rows.iter().for_each(|&row| block.push(row).unwrap());
    block
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Found {
    left: usize,
    right: usize,
    score: f64,
}

/// Without `right`, a self-join.
fn brute_force(
    left: &[DenseRow<'_>],
    right: Option<&[DenseRow<'_>]>,
    threshold: f64,
) -> Vec<Found> {
    let others = right.unwrap_or(left);
    (0..left.len())
        .cartesian_product(0..others.len())
        .filter(|(x, y)| right.is_some() || x < y)
        .map(|(x, y)| Found {
            left: x,
            right: y,
            score: score(left[x], others[y]),
        })
        .filter(|pair| Threshold::new(threshold).accepts(pair.score))
        .collect()
}

#[derive(Debug, PartialEq)]
struct Outcome {
    pairs: Vec<Found>,
    counters: Counters,
}

fn join<'a>(left: &mut Block<'a>, right: Option<&mut Block<'a>>) -> Outcome {
    let mut pairs = Vec::new();
    let first_right = right.as_ref().map_or(0, |_| left.len());
    let counters = left.join(right, |[one, other], score| {
        let (left, right) = (one.min(other), one.max(other) - first_right);
        pairs.push(Found { left, right, score });
        Ok(())
    });
    pairs.sort_by_key(|pair| (pair.left, pair.right));
    Outcome {
        pairs,
        counters: counters.unwrap(),
    }
}

/// Checks that every kernel finds `expected` within `rows`, by the same steps.
#[track_caller]
fn assert_finds(plan: &DensePlan, rows: &[DenseRow<'_>], expected: &[Found]) -> Counters {
    let mut counters = Kernel::available().into_iter().map(|kernel| {
        let encoder = Encoder::new(plan.clone(), kernel).unwrap();
        let Outcome { pairs, counters } = join(&mut block(&encoder, rows), None);
        let (name, width, threshold) = (kernel.name(), plan.head_width(), plan.threshold);
        assert!(
            pairs == expected,
            "{name}, head of {width}, at {threshold}: {} pairs, not {}",
            pairs.len(),
            expected.len()
        );
        counters
    });
    counters.all_equal_value().unwrap()
}
