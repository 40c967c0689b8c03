//! The one scorer, and the rule that makes a score a pair.

use itertools::{EitherOrBoth, Itertools};

use crate::base::sum::Sum;
use crate::records::vector::Vector;

/// A score this far under the threshold counts, so that duplicates are found at 1.
pub(super) const SLACK: f64 = 1e-12;
/// Filters work in f32, whose rounding over a few operations is under 1e-6.
const FILTER_MARGIN: f64 = 1e-5;

#[derive(Clone, Copy, Debug)]
pub struct Threshold(f64);

impl Threshold {
    pub fn new(threshold: f64) -> Self {
        Self(threshold)
    }

    pub fn value(self) -> f64 {
        self.0
    }

    /// Records with nothing in common are no pair, even under a threshold within the slack of 0.
    pub fn accepts(self, score: f64) -> bool {
        score >= self.0 - SLACK && score > 0.0
    }

    /// A filter may drop a pair only when a bound on its score is below this.
    pub fn limit(self) -> f64 {
        self.0 - FILTER_MARGIN
    }
}

/// The cosine of two vectors whose features are numbered alike.
pub fn score(x: &Vector, y: &Vector) -> f64 {
    let merged = x
        .entries
        .iter()
        .merge_join_by(&y.entries, |a, b| a.feature.cmp(&b.feature));
    let shared = merged.filter_map(EitherOrBoth::both);
    sum_products(&mut shared.map(|(a, b)| a.weight * b.weight).collect_vec())
}

/// Adds the products of a pair's shared features in order of value. The sum thus depends neither
/// on how features are ranked nor on which record comes first.
pub(super) fn sum_products(products: &mut [f64]) -> f64 {
    products.sort_unstable_by(f64::total_cmp);
    products.iter().copied().collect::<Sum>().value()
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn a_very_long_vector_matches_itself_at_one() {
        let x = Vector::of(&(0..1_000_003).map(|feature| (feature, 0.1)).collect_vec());
        assert!((score(&x, &x) - 1.0).abs() < 1e-15);
    }

    #[test]
    fn the_threshold_is_inclusive_and_needs_overlap() {
        assert!(Threshold::new(0.5).accepts(0.5 - 1e-13));
        assert!(!Threshold::new(0.5).accepts(0.5 - 1e-11));
        assert!(!Threshold::new(1e-15).accepts(0.0));
    }
}
