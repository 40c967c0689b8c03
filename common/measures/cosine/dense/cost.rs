//! A model of the join's time. It reads no clock, so a plan depends only on the data.
//!
//! The figures are for one core with AVX-512 VNNI.

use super::head::Basis;

const SECONDS_PER_BYTE_PRODUCT: f64 = 2.3e-12;
pub const SECONDS_PER_F32_PRODUCT: f64 = 2e-11;
/// Testing a sum costs as much as this many more values in the head.
const TEST_WIDTH: f64 = 8.0;
/// Storing and rounding a row.
const PUSH: Linear = Linear {
    fixed: 2e-7,
    per_dimension: 3e-9,
};
/// Testing a candidate in all dimensions, which is mostly waiting for memory.
const CHECK: Linear = Linear {
    fixed: 1e-8,
    per_dimension: 2e-10,
};
const SCORE: Linear = Linear {
    fixed: 1e-7,
    per_dimension: 7e-10,
};

struct Linear {
    fixed: f64,
    per_dimension: f64,
}

/// The size of a whole join.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub dimensions: usize,
    /// The rows pushed into blocks, counting every copy.
    pub rows: f64,
    /// The pairs of rows to look at: `n (n - 1) / 2` for a self-join.
    pub comparisons: f64,
    /// Where each row needs only its best partners: their share of all its partners.
    pub neighbor_share: Option<f64>,
}

/// The shares of all comparisons that reach each step.
#[derive(Clone, Copy)]
pub struct Shares {
    pub scanned: f64,
    pub checked: f64,
    pub scored: f64,
}

impl Shares {
    /// As if the head left nothing.
    pub const SCAN_ONLY: Self = Self {
        scanned: 1.0,
        checked: 0.0,
        scored: 0.0,
    };
}

impl Shape {
    pub(super) fn seconds(self, basis: &Basis, shares: Shares) -> f64 {
        let (dimensions, coordinates) = (self.dimensions as f64, basis.coordinates() as f64);
        let of = |cost: Linear| cost.fixed + cost.per_dimension * dimensions;
        let projection = match basis {
            Basis::Leading(_) => 0.0,
            Basis::Axes(_) => coordinates * dimensions * SECONDS_PER_F32_PRODUCT,
        };
        let scan = (coordinates + 1.0 + TEST_WIDTH) * SECONDS_PER_BYTE_PRODUCT;
        let comparison =
            shares.scanned * scan + shares.checked * of(CHECK) + shares.scored * of(SCORE);
        self.rows * (of(PUSH) + projection) + self.comparisons * comparison
    }
}
