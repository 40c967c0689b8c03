//! Keys without bins: numbers that two signatures can differ in by at most their distance.
//!
//! A key adds up an outline's numbers, each with a sign. Along one axis, two such sums differ by at
//! most the outlines' bound there, and axes are combined along a direction of length 1 in the dual
//! norm. On a circle there are as many of either sign, so that a vertical shift cancels; such a
//! key is the mean distance to the nearest of some evenly spaced pivots, up to a constant.

use std::array::from_fn;

use itertools::{Itertools, chain, iproduct};
use serde::{Deserialize, Serialize};

use super::geometry::Geometry;
use super::outline::{Outline, PARTS, blocks, reach};
use crate::measures::emd::keys::{KEYS, KeyBox};
use crate::measures::emd::metric_space::{Keys, Measured};

/// What a key multiplies each of an outline's numbers by.
pub type Pattern = [f64; PARTS];

/// The index compares only a key's low byte, so steps are no finer than this.
const STEPS_IN_THRESHOLD: f64 = 23.4;
/// A record is wide if its margin is more steps than this.
const NARROW_STEPS: f64 = 0.25;
/// Nor are steps finer than this many usual margins, or most records would be wide.
const MARGINS_IN_STEP: f64 = 1000.0;

/// A scale has this many knots, with at most so many steps between two.
const KNOTS: usize = 64;
const STEPS_BETWEEN_KNOTS: f64 = 900.0;
/// The steps beyond either end, and how many of them a factor of e takes far out.
const TAIL_STEPS: f64 = 4000.0;
const TAIL_STEPS_PER_E: f64 = 100.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SignatureKeys {
    /// For each of an outline's numbers, its factor in each key.
    factors: Vec<[f64; KEYS]>,
    scales: Vec<Scale>,
    step: f64,
    radius: u16,
}

/// Turns a key into steps. It rises, and by at most 1 in a step's length, so near keys stay near.
/// It is flatter where the sample is sparse, so heavy tails and outliers take no steps from the rest.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Scale {
    knots: Vec<f64>,
    steps_at_knots: Vec<f64>,
}

impl SignatureKeys {
    pub(super) fn new(patterns: &[Pattern], sample: &[Outline], threshold: f64) -> Self {
        let factor = |part: usize, key: usize| patterns.get(key).map_or(0.0, |signs| signs[part]);
        let factors = (0..PARTS)
            .map(|part| from_fn(|key| factor(part, key)))
            .collect_vec();
        let margins = sample
            .iter()
            .map(|outline| outline.margin)
            .sorted_by(f64::total_cmp);
        let usual_margin = margins
            .as_slice()
            .get(sample.len() / 2)
            .unwrap_or(&f64::MIN_POSITIVE);
        let step = (reach(threshold) / STEPS_IN_THRESHOLD).max(MARGINS_IN_STEP * usual_margin);
        let sums = sample
            .iter()
            .map(|outline| sums(&factors, outline))
            .collect_vec();
        let scale = |key: usize| Scale::fit(sums.iter().map(|sums| sums[key]).collect(), step);
        Self {
            scales: (0..patterns.len()).map(scale).collect(),
            factors,
            step,
            radius: radius(threshold, step),
        }
    }

    pub(super) fn measure(&self, outline: Outline) -> Measured<Outline> {
        let sums = sums(&self.factors, &outline);
        let moved_by = |margin: f64| -> [f64; KEYS] {
            let steps = |key, scale: &Scale| scale.steps(sums[key] + margin, self.step);
            from_fn(|key: usize| self.scales.get(key).map_or(0.0, |scale| steps(key, scale)))
        };
        let whole = |steps: [f64; KEYS]| steps.map(|steps| (steps + 0.5) as u16);
        let mut wide = None;
        if outline.margin > NARROW_STEPS * self.step {
            let (low, high) = (moved_by(-outline.margin), moved_by(outline.margin));
            if low
                .iter()
                .zip(high)
                .any(|(low, high)| high - low > NARROW_STEPS)
            {
                let bounds = wide.insert(KeyBox::point(&whole(low)));
                bounds.include(&KeyBox::point(&whole(high)));
            }
        }
        Measured {
            row: whole(moved_by(0.0)),
            wide,
            outline,
        }
    }
}

impl Keys for SignatureKeys {
    fn radius(&self) -> u16 {
        self.radius
    }

    fn radius_at(&self, threshold: f64) -> u16 {
        radius(threshold, self.step)
    }
}

fn radius(threshold: f64, step: f64) -> u16 {
    // The last term is for the scale's own rounding.
    (reach(threshold) / step + 2.0 * NARROW_STEPS + 0.01).ceil() as u16
}

fn sums(factors: &[[f64; KEYS]], outline: &Outline) -> [f64; KEYS] {
    let mut sums = [0.0; KEYS];
    for (part, factors) in outline.parts.iter().zip(factors) {
        sums = from_fn(|key| sums[key] + part * factors[key]);
    }
    sums
}

impl Scale {
    fn fit(mut sample: Vec<f64>, step: f64) -> Self {
        sample.sort_by(f64::total_cmp);
        let quantile = |knot| sample.get((2 * knot + 1) * sample.len() / (2 * KNOTS));
        let knots = (0..KNOTS)
            .map(|knot| *quantile(knot).unwrap_or(&0.0))
            .dedup()
            .collect_vec();
        let mut steps_at_knots = vec![TAIL_STEPS];
        for (at, ends) in knots.windows(2).enumerate() {
            let rise = ((ends[1] - ends[0]) / step).min(STEPS_BETWEEN_KNOTS);
            steps_at_knots.push(steps_at_knots[at] + rise);
        }
        Self {
            knots,
            steps_at_knots,
        }
    }

    fn steps(&self, key: f64, step: f64) -> f64 {
        let (knots, steps) = (&self.knots, &self.steps_at_knots);
        let tail = |beyond: f64| {
            (TAIL_STEPS_PER_E * libm::log1p(beyond / step / TAIL_STEPS_PER_E)).min(TAIL_STEPS)
        };
        match knots.partition_point(|&knot| knot <= key) {
            0 => steps[0] - tail(knots[0] - key),
            next if next == knots.len() => steps[next - 1] + tail(key - knots[next - 1]),
            next => {
                let along = (key - knots[next - 1]) / (knots[next] - knots[next - 1]);
                steps[next - 1] + along * (steps[next] - steps[next - 1])
            }
        }
    }
}

/// Up to [`KEYS`] patterns. A key is as tight as the outline for a pair whose curves cross where
/// its signs change, and most pairs' curves cross seldom.
pub(super) fn patterns(geometry: &Geometry) -> Vec<Pattern> {
    let sign = |is_negative: bool| if is_negative { -1.0 } else { 1.0 };
    if geometry.circle().is_some() {
        // Square waves, by the length of half a wave, in every phase.
        let phases = |half: usize| (0..half).map(move |phase| (half, phase));
        let waves = [16, 8, 4, 2, 1].into_iter().flat_map(phases);
        let wave = |(half, phase): (usize, usize)| from_fn(|at| sign((at + phase) / half % 2 == 1));
        return waves.map(wave).collect();
    }
    let (axes, blocks) = (geometry.axes, blocks(geometry));
    // The blocks from `start` to `end` of one axis count against the others.
    let along = |axis: usize, start: usize, end: usize| -> Pattern {
        from_fn(|at| f64::from(at / blocks == axis) * sign((start..end).contains(&(at % blocks))))
    };
    let diagonal = |patterns: &[(f64, Pattern)]| -> Pattern {
        let scale = geometry.diagonal_scale(patterns.len());
        from_fn(|at| {
            patterns
                .iter()
                .map(|(sign, pattern)| scale * sign * pattern[at])
                .sum()
        })
    };
    let mean = |axis| along(axis, 0, 0);
    let spread = |axis| along(axis, 0, blocks / 2);
    let over_all = |pattern: &dyn Fn(usize) -> Pattern| {
        diagonal(&(0..axes).map(|axis| (1.0, pattern(axis))).collect_vec())
    };
    let two_axes = iproduct!((0..axes).array_combinations(), [1.0, -1.0]);
    let eighths = (0..blocks).step_by((blocks / 8).max(1));
    let crossings = iproduct!(eighths.array_combinations(), 0..axes);
    let top_tails = iproduct!([1, 2], 0..axes).filter(|_| blocks > 8);
    chain!(
        (0..axes).map(mean),
        (0..axes).map(spread),
        [over_all(&mean), over_all(&spread)],
        two_axes.map(|([a, b], sign)| diagonal(&[(1.0, mean(a)), (sign, mean(b))])),
        top_tails.map(|(tail, axis)| along(axis, 0, blocks - tail)),
        crossings.map(|([start, end], axis)| along(axis, start, end)),
    )
    .unique_by(|pattern| pattern.map(|factor| (factor + 0.0).to_bits()))
    .take(KEYS)
    .collect()
}
