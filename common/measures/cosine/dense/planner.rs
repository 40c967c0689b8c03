//! Making a plan from a sample.

use anyhow::Result;
use itertools::Itertools;

use super::block::Block;
use super::code::fitting_scale;
use super::cost::{Shape, Shares};
use super::encoder::{Encoder, check_shape, push_centred};
use super::head::Basis;
use super::kernel::{Kernel, LIMIT};
use super::matrix::{Matrix, add_multiple, dot, largest};
use super::plan::{DensePlan, Estimate, HeadPlan};
use super::trial::{FEWEST_ROWS, best_trial};
use crate::measures::cosine::features::DENSE_SAMPLE_ROWS;
use crate::records::dense::DenseRow;

const MAX_SAMPLE_VALUES: usize = 1 << 22;
const FEWEST_PAIRS: u64 = 3;
/// A join that is shorter than this in all dimensions gets no trials.
const TRIVIAL_SECONDS: f64 = 0.01;

impl DensePlan {
    /// The most rows worth giving to [`DensePlan::new`], which holds them about four times over.
    pub fn sample_rows(dimensions: usize, room: usize) -> usize {
        let values = MAX_SAMPLE_VALUES.min(room / 4 / size_of::<f32>());
        (values / dimensions.max(1)).min(DENSE_SAMPLE_ROWS)
    }

    /// `sample` should be drawn evenly from all the input, and no row twice. It may be empty.
    pub fn new(sample: &[DenseRow<'_>], threshold: f64, shape: Shape) -> Result<Self> {
        check_shape(shape.dimensions, threshold)?;
        let count = sample
            .len()
            .min(Self::sample_rows(shape.dimensions, usize::MAX));
        let sample = (0..count)
            .map(|at| sample[at * sample.len() / count])
            .collect_vec();
        let (centre, rows) = centred(&sample, shape.dimensions)?;
        let usual_floor = shape
            .neighbor_share
            .map_or(threshold, |share| usual_floor(&rows, share).max(threshold));
        let largest = largest(&rows.values);
        let whole_scale = fitting_scale(largest, i8::MAX, shape.dimensions, usual_floor);
        let all = HeadPlan {
            basis: Basis::Leading(shape.dimensions),
            mean_tail: 0.0,
            scale: fitting_scale(largest, LIMIT, shape.dimensions, usual_floor),
        };
        let is_trivial = shape.seconds(&all.basis, Shares::SCAN_ONLY) < TRIVIAL_SECONDS;
        let best = if is_trivial || count < FEWEST_ROWS {
            None
        } else {
            Some(best_trial(rows, usual_floor, shape)?)
        };
        // Where many pairs pass, a part of the sample tells as much as the whole would.
        let is_selective = best
            .as_ref()
            .is_some_and(|trial| trial.shares.checked < 0.01);
        let stride = if is_selective {
            1
        } else {
            count.div_ceil(256).max(1)
        };
        let head = best.as_ref().map_or(all, |trial| trial.head.clone());
        let plan = Self {
            threshold,
            usual_floor,
            centre,
            whole_scale,
            head,
            estimate: Estimate::default(),
        };
        plan.with_estimate(
            sample.into_iter().step_by(stride),
            best.map(|trial| trial.shares),
            shape,
        )
    }

    /// Joins the sample with itself at the usual floor, and scales up what happened.
    fn with_estimate<'a>(
        self,
        sample: impl Iterator<Item = DenseRow<'a>>,
        tried: Option<Shares>,
        shape: Shape,
    ) -> Result<Self> {
        let encoder = Encoder::new(self, Kernel::fastest())?;
        let mut block = Block::new(&encoder);
        for row in sample {
            block.push(row)?;
        }
        let mut pairs = 0;
        let counters = block.join(None, |_, _| {
            pairs += 1;
            Ok(())
        })?;
        let share = |count: u64| count as f64 / counters.covered.max(1) as f64;
        let shares = Shares {
            scanned: share(counters.scanned),
            checked: tried.map_or(share(counters.left_by_head), |shares| shares.checked),
            scored: share(counters.left_by_whole),
        };
        let estimate = Estimate {
            seconds: shape.seconds(&encoder.plan.head.basis, shares),
            pairs: (pairs >= FEWEST_PAIRS).then(|| (shape.comparisons * share(pairs)) as u64),
        };
        Ok(Self {
            estimate,
            ..encoder.plan
        })
    }
}

/// The median, over some sampled rows, of the score that this share of a row's partners reach.
fn usual_floor(rows: &Matrix, share: f64) -> f64 {
    let squares = rows.rows().map(|row| dot(row, row)).collect_vec();
    let rank = ((share * squares.len() as f64) as usize).max(1);
    if rank >= squares.len() {
        return 0.0;
    }
    let dots = rows
        .dots(&rows.top(squares.len().min(63)).packed())
        .transposed();
    let floors = dots.rows().zip(&squares).map(|(dots, own)| {
        let score = |(&dot, square): (&f32, &f64)| 1.0 + f64::from(dot) - (own + square) / 2.0;
        let mut scores = dots.iter().zip(&squares).map(score).collect_vec();
        *scores.select_nth_unstable_by(rank, |a, b| b.total_cmp(a)).1
    });
    let floors = floors.sorted_by(f64::total_cmp).collect_vec();
    floors[floors.len() / 2].clamp(0.0, 1.0)
}

/// The mean of the sample's unit vectors, and each of them less that mean.
fn centred(sample: &[DenseRow<'_>], dimensions: usize) -> Result<(Vec<f32>, Matrix)> {
    let mut rows = Matrix {
        columns: dimensions,
        values: Vec::with_capacity(sample.len() * dimensions),
    };
    let (mut centre, mut scratch) = (vec![0.0; dimensions], vec![0.0; dimensions]);
    for &row in sample {
        push_centred(&mut rows, row, &centre, &mut scratch)?;
    }
    for row in rows.rows() {
        add_multiple(&mut centre, (sample.len() as f32).recip(), row);
    }
    for row in rows.values.chunks_exact_mut(dimensions) {
        add_multiple(row, -1.0, &centre);
    }
    Ok((centre, rows))
}
