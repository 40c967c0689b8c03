//! A pair's score, and what a threshold says of the sizes and prefixes of its sets.

use crate::records::Side;

/// A score this far under the threshold counts, as for cosine.
const SLACK: f64 = 1e-12;
/// A prefix is longer than it must be by one member in this many. A pair then has that many more in
/// both prefixes, which tells it from sets that share a phrase.
const MEMBERS_PER_SPARE: u32 = 50;

#[derive(Clone, Copy)]
pub struct Threshold {
    value: f64,
    /// Every score that counts is above this by far more than rounding. So where a bound says "at least
    /// x" of a whole number, it may take the next one above the x that it computes.
    below: f64,
    /// Of the sum of two sizes, the part that a pair with that score shares.
    of_sizes: f64,
    is_contained: bool,
}

impl Threshold {
    pub fn new(value: f64, is_contained: bool) -> Self {
        let below = (value - 2.0 * SLACK).max(0.0);
        Self {
            value,
            below,
            of_sizes: below / (1.0 + below),
            is_contained,
        }
    }

    pub fn value(self) -> f64 {
        self.value
    }

    pub fn is_symmetric(self) -> bool {
        !self.is_contained
    }

    pub fn raised_to(self, value: Option<f64>) -> Self {
        let higher = value.filter(|&value| value > self.value);
        higher.map_or(self, |value| Self::new(value, self.is_contained))
    }

    /// The score of a left and a right set that have `shared` members in common, if it counts.
    #[inline]
    pub fn score(self, shared: u32, [left, right]: [u32; 2]) -> Option<f64> {
        let whole = if self.is_contained {
            left
        } else {
            left + right - shared
        };
        let score = f64::from(shared) / f64::from(whole);
        (shared > 0 && score >= self.value - SLACK).then_some(score)
    }

    /// The fewest members that a left and a right set share if they are a pair, unless one is too small.
    ///
    /// It is `shared / (left + right - shared) >= T`, solved for `shared`.
    #[inline]
    pub fn least_shared(self, [left, right]: [u32; 2]) -> Option<u32> {
        let least = match self.is_contained {
            true => self.share_of(left),
            false => (self.of_sizes * f64::from(left + right)) as u32 + 1,
        };
        (least <= left.min(right)).then_some(least)
    }

    /// How many members of a set are not in its prefix. That is fewer than it shares with any partner.
    #[inline]
    pub fn suffix(self, size: u32, side: Side) -> u32 {
        match side {
            Side::Right if self.is_contained => 0,
            _ => self.share_of(size) - self.least_keys(size),
        }
    }

    /// The fewest members that a pair has in both prefixes, unless it cannot be one.
    ///
    /// Take the prefix that ends first in the order. Each shared member up to its end is in both
    /// prefixes, and all later ones are in that set's suffix.
    #[inline]
    pub fn least_in_prefixes(self, sizes @ [left, right]: [u32; 2]) -> Option<u32> {
        let suffix = self
            .suffix(left, Side::Left)
            .max(self.suffix(right, Side::Right));
        Some(self.least_shared(sizes)?.saturating_sub(suffix))
    }

    /// Likewise, for a set and any partner. The smallest partner has the fewest to spare.
    pub fn least_in_prefix(self, size: u32, side: Side) -> u32 {
        match (self.is_contained, side) {
            (true, Side::Left) => self.least_keys(size),
            (true, Side::Right) => 1,
            (false, _) => self.least_keys(self.share_of(size)),
        }
    }

    /// About the part of a large set that is its prefix.
    pub fn prefix_share(self, side: Side) -> f64 {
        const SIZE: u32 = 1000;
        1.0 - f64::from(self.suffix(SIZE, side)) / f64::from(SIZE)
    }

    /// The fewest members that a set shares with a partner: the whole is at least its own size.
    #[inline]
    fn share_of(self, size: u32) -> u32 {
        (self.below * f64::from(size)) as u32 + 1
    }

    /// How many of those are in its prefix.
    #[inline]
    fn least_keys(self, size: u32) -> u32 {
        (1 + size / MEMBERS_PER_SPARE).min(self.share_of(size))
    }
}

#[test]
fn a_score_that_equals_the_threshold_passes_every_bound() {
    // In f64, 0.55 x 100 is above 55.
    for hundredths in 1..=100 {
        for is_contained in [false, true] {
            let threshold = Threshold::new(f64::from(hundredths) / 100.0, is_contained);
            for sizes @ [left, right] in (1..=100).flat_map(|size| [[size, 100], [100, size]]) {
                let counts = |&shared: &u32| threshold.score(shared, sizes).is_some();
                let naive = (1..=left.min(right)).find(|&shared| {
                    let whole = if is_contained {
                        left
                    } else {
                        left + right - shared
                    };
                    100 * shared >= hundredths * whole
                });
                assert_eq!((1..=left.min(right)).find(counts), naive);
                assert_eq!(threshold.least_shared(sizes), naive);
            }
        }
    }
}
