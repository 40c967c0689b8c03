//! What turns rows into codes: a plan, checked and made ready for use.

use anyhow::{Result, ensure};
use multiversion::multiversion;

use super::code::{Codes, MAX_SCALE, Rounding};
use super::head::Projection;
use super::kernel::{Kernel, LIMIT, STEP};
use super::matrix::{Matrix, dot};
use super::plan::DensePlan;
use super::scan;
use super::score::scaled_into;
use crate::records::dense::{DenseRow, MAX_DIMENSIONS};

/// Rows are projected this many at a time.
pub const BATCH_ROWS: usize = 24;

/// Only blocks of one encoder can be joined.
pub struct Encoder {
    pub(super) plan: DensePlan,
    pub(super) projection: Projection,
    pub(super) kernel: Kernel,
}

impl Encoder {
    /// Checks all that the bounds rely on, so that no plan can change the answer.
    pub fn new(plan: DensePlan, kernel: Kernel) -> Result<Self> {
        check_shape(plan.dimensions(), plan.threshold)?;
        ensure!(
            dot(&plan.centre, &plan.centre) < 1.1
                && plan.head.mean_tail.abs() < 2.1
                && [plan.head.scale, plan.whole_scale]
                    .iter()
                    .all(|scale| (1.0..=MAX_SCALE).contains(scale)),
            "the plan of the dense join is damaged"
        );
        let projection = Projection::new(&plan.head.basis, plan.dimensions())?;
        Ok(Self {
            plan,
            projection,
            kernel,
        })
    }

    pub fn dimensions(&self) -> usize {
        self.plan.dimensions()
    }

    /// What a join needs beside its blocks: the encoder itself, and scratch space at its largest.
    pub fn working_bytes(&self) -> usize {
        let width = self.plan.head_width();
        let centre = size_of_val(&self.plan.centre[..]);
        // The plan has the axes too, in another layout.
        let axes = 2 * self.projection.bytes();
        let projected = (BATCH_ROWS + 1) * width * size_of::<f32>();
        centre + axes + scan::scratch_bytes(width).max(projected)
    }

    pub(super) fn empty_heads(&self) -> Codes {
        let width = self.projection.length().next_multiple_of(STEP);
        Codes::new(self.rounding(self.plan.head.scale, LIMIT), width)
    }

    pub(super) fn empty_wholes(&self) -> Codes {
        Codes::new(
            self.rounding(self.plan.whole_scale, i8::MAX),
            self.plan.dimensions(),
        )
    }

    fn rounding(&self, scale: f32, limit: i8) -> Rounding {
        Rounding {
            scale,
            limit,
            threshold: self.plan.threshold,
            usual_floor: self.plan.usual_floor,
        }
    }
}

pub fn check_shape(dimensions: usize, threshold: f64) -> Result<()> {
    ensure!(
        (1..=MAX_DIMENSIONS).contains(&dimensions),
        "dense rows need 1 to {MAX_DIMENSIONS} dimensions, not {dimensions}"
    );
    ensure!(
        (0.0..=1.0).contains(&threshold),
        "the threshold must be from 0 to 1, not {threshold}"
    );
    Ok(())
}

/// Appends `row` to `rows`, scaled to length 1 and less `centre`. Moving all rows alike keeps
/// their distances, and spreads a narrow cone over the whole range of a byte.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
pub fn push_centred(
    rows: &mut Matrix,
    row: DenseRow<'_>,
    centre: &[f32],
    scratch: &mut [f64],
) -> Result<()> {
    ensure!(
        row.dimensions() == centre.len(),
        "a row has {} dimensions, not {}",
        row.dimensions(),
        centre.len()
    );
    let length = scaled_into(row, scratch);
    ensure!(length.is_finite(), "a row has NaN or infinity");
    let scale = if length > 0.0 { length.recip() } else { 0.0 };
    let start = rows.values.len();
    rows.values.extend_from_slice(centre);
    for (place, value) in rows.values[start..].iter_mut().zip(&*scratch) {
        *place = (value * scale - f64::from(*place)) as f32;
    }
    Ok(())
}
