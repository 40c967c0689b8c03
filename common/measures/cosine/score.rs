//! The one scorer, and the rule that makes a score a pair.

use itertools::{EitherOrBoth, Itertools};

use crate::base::sum::Sum;
use crate::records::vector::{PackedVector, Vector};

/// A score this far under the threshold counts, so that duplicates are found at 1.
pub(super) const SLACK: f64 = 1e-12;
/// Filters work in f32, whose rounding over a few operations is under 1e-6.
const FILTER_MARGIN: f64 = 1e-5;

/// A vector this many times longer than the other is searched instead of scanned.
const SEARCH_RATIO: usize = 32;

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

/// Whether scoring these reads only a little of the longer.
pub(super) fn is_lopsided(x: PackedVector, y: PackedVector) -> bool {
    let [x, y] = [x, y].map(|vector| vector.bytes().len());
    x.max(y) > SEARCH_RATIO * x.min(y)
}

/// The products of the features that two vectors share, in `room`.
#[inline]
pub(super) fn shared_products<'a>(
    x: PackedVector,
    y: PackedVector,
    room: &'a mut Vec<f64>,
) -> &'a mut [f64] {
    let [short, long] = if x.bytes().len() <= y.bytes().len() {
        [x, y]
    } else {
        [y, x]
    };
    room.resize(room.len().max(short.bytes().len() / 8 + 1), 0.0);
    let (is_lopsided, mut shared) = (is_lopsided(x, y), 0);
    let (mut in_short, mut in_long, mut step) = (0, 0, 1);
    while let (Some(a), Some(b)) = (short.get(in_short), long.get(in_long)) {
        // Whether a feature is shared is a coin toss, so this takes no branch on it.
        room[shared] = a.weight * b.weight;
        shared += usize::from(a.feature == b.feature);
        in_short += usize::from(a.feature <= b.feature);
        in_long += usize::from(b.feature <= a.feature);
        if is_lopsided {
            // Steps double while they pass only lower features.
            let is_lower = |step| {
                long.get(in_long + step)
                    .is_some_and(|far| far.feature < a.feature)
            };
            while step > 0 && !is_lower(step) {
                step /= 2;
            }
            (in_long, step) = (in_long + step, 2 * step + 1);
        }
    }
    &mut room[..shared]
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
    use crate::measures::cosine::testing::random_vectors;

    #[test]
    fn a_very_long_vector_matches_itself_at_one() {
        let x = Vector::of(&(0..1_000_003).map(|feature| (feature, 0.1)).collect_vec());
        assert!((score(&x, &x) - 1.0).abs() < 1e-15);
    }

    #[test]
    fn packed_vectors_get_the_same_score() {
        let mut vectors = random_vectors(1, 60);
        vectors.extend(
            [1, 3].map(|step| Vector::of(&(0..2000).map(|at| (at * step, 1.0)).collect_vec())),
        );
        for (x, y) in itertools::iproduct!(&vectors, &vectors) {
            let mut room = Vec::new();
            let packed = x
                .with_packed(|x| y.with_packed(|y| sum_products(shared_products(x, y, &mut room))));
            assert_eq!(packed, score(x, y));
        }
    }

    #[test]
    fn the_threshold_is_inclusive_and_needs_overlap() {
        assert!(Threshold::new(0.5).accepts(0.5 - 1e-13));
        assert!(!Threshold::new(0.5).accepts(0.5 - 1e-11));
        assert!(!Threshold::new(1e-15).accepts(0.0));
    }
}
