//! Choosing a head by trying each on a sample.

use anyhow::Result;
use itertools::Itertools;

use super::axes::{level, principal_axes, work_of_axes};
use super::code::{Codes, Rounding, fitting_scale};
use super::cost::{SECONDS_PER_F32_PRODUCT, Shape, Shares};
use super::head::{Basis, Projection};
use super::kernel::{Kernel, LIMIT, STEP};
use super::matrix::{Matrix, largest};
use super::pass;
use super::plan::HeadPlan;
use super::scan::{self, ScanSide};

/// A smaller sample tells too little.
pub const FEWEST_ROWS: usize = 32;
/// One row in this many is kept for the trials, as axes flatter the rows that they came from.
const TRIAL_EVERY: usize = 4;
const AXES_WIDTHS: [usize; 20] = [
    4, 8, 12, 16, 20, 24, 32, 40, 48, 56, 64, 72, 80, 96, 112, 128, 160, 192, 224, 256,
];

pub struct HeadTrial {
    pub head: HeadPlan,
    pub shares: Shares,
    seconds: f64,
}

/// The head that the model finds quickest, judged on centred `rows`.
pub fn best_trial(rows: Matrix, threshold: f64, shape: Shape) -> Result<HeadTrial> {
    let dimensions = shape.dimensions;
    let (mut fitted, mut tried) = (Matrix::zeros(0, dimensions), Matrix::zeros(0, dimensions));
    tried
        .values
        .reserve_exact(rows.height().div_ceil(TRIAL_EVERY) * dimensions);
    fitted
        .values
        .reserve_exact(rows.values.len() - tried.values.capacity());
    for (at, row) in rows.rows().enumerate() {
        let part = if at % TRIAL_EVERY == 0 {
            &mut tried
        } else {
            &mut fitted
        };
        part.values.extend_from_slice(row);
    }
    drop(rows);

    let mut best = try_basis(Basis::Leading(dimensions), &tried, threshold, shape)?;
    let count = (dimensions / 6)
        .clamp(128, 256)
        .min(dimensions)
        .min(fitted.height());
    let axes_seconds = work_of_axes(fitted.height(), dimensions, count) * SECONDS_PER_F32_PRODUCT;
    let axes = (4.0 * axes_seconds < best.seconds).then(|| principal_axes(&fitted, count));
    // A head's last byte is its tail.
    let counts = AXES_WIDTHS
        .iter()
        .map(|width| (width - 1).min(dimensions))
        .dedup();
    let counts = counts.take_while(|&coordinates| coordinates <= count);
    let projected = counts.filter_map(|count| Some(Basis::Axes(level(&axes.as_ref()?.top(count)))));
    let widths = (1..32)
        .map(|part| (dimensions * part).div_ceil(32).next_multiple_of(STEP))
        .dedup();
    let leading = widths
        .filter(|&width| width < dimensions)
        .map(|width| Basis::Leading(width - 1));

    let families: [Box<dyn Iterator<Item = Basis>>; 2] = [Box::new(projected), Box::new(leading)];
    for family in families {
        for basis in family {
            // Each later head of the family is longer still.
            if shape.seconds(&basis, Shares::SCAN_ONLY) >= best.seconds {
                break;
            }
            let trial = try_basis(basis, &tried, threshold, shape)?;
            if trial.seconds < best.seconds {
                best = trial;
            }
        }
    }
    Ok(best)
}

/// Scans the heads of `rows` against each other, and counts what passes.
fn try_basis(basis: Basis, rows: &Matrix, threshold: f64, shape: Shape) -> Result<HeadTrial> {
    let projection = Projection::new(&basis, shape.dimensions)?;
    let (coordinates, length) = (basis.coordinates(), projection.length());
    let (mut values, mut errors) = (Vec::with_capacity(rows.height() * length), Vec::new());
    projection.project(rows, 0.0, |head| {
        values.extend_from_slice(head.values);
        errors.push(head.error);
    });
    let tails = values
        .chunks_exact(length)
        .flat_map(|head| &head[coordinates..]);
    let mean_tail = tails.sum::<f32>() / rows.height() as f32;
    for tail in values
        .chunks_exact_mut(length)
        .flat_map(|head| &mut head[coordinates..])
    {
        *tail -= mean_tail;
    }
    let scale = fitting_scale(largest(&values), LIMIT, length, threshold);
    let mut heads = Codes::new(
        Rounding {
            scale,
            limit: LIMIT,
            threshold,
            usual_floor: threshold,
        },
        length.next_multiple_of(STEP),
    );
    for (head, error) in values.chunks_exact(length).zip(errors) {
        heads.push(head, error);
    }

    let (mut covered, mut passed) = (0, 0);
    let side = ScanSide {
        heads: &heads,
        wholes: None,
        slacks: None,
        order: &pass::sort(&heads, false),
    };
    scan::scan(Kernel::fastest(), side, None, &mut |batch| {
        covered += batch.covered;
        passed += batch.candidates.len();
        Ok(())
    })?;
    // So few rows fill too few tiles to show how many can be skipped.
    let shares = Shares {
        checked: passed as f64 / covered as f64,
        ..Shares::SCAN_ONLY
    };
    let seconds = shape.seconds(&basis, shares);
    Ok(HeadTrial {
        head: HeadPlan {
            basis,
            mean_tail,
            scale,
        },
        shares,
        seconds,
    })
}
