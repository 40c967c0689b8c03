//! The last step: the score of each candidate that its sketch has left.

use super::sketch::bucket_of;
use crate::measures::cosine::Threshold;
use crate::measures::cosine::score::{is_lopsided, shared_products, sum_products};
use crate::records::vector::{Entry, PackedVector};

/// A probe's table has about this many buckets for each entry, so that few features meet by chance.
const BUCKETS_PER_ENTRY: usize = 32;
const MOST_BUCKETS: usize = 1 << 12;

#[derive(Default)]
pub struct Scoring {
    /// The sum of the probe's absolute weights in each bucket. Between probes it is all 0.
    table: Vec<f32>,
    products: Vec<f64>,
}

impl Scoring {
    /// Calls `found` for each of the candidates that is a pair with the probe.
    ///
    /// An entry's product with its bucket is at least its product with the probe's own entry there, so
    /// the table bounds a score. That takes a fraction of the time of merging the two vectors.
    #[inline]
    pub fn score<'v, C>(
        &mut self,
        threshold: Threshold,
        probe: PackedVector,
        candidates: impl ExactSizeIterator<Item = (C, PackedVector<'v>)>,
        mut found: impl FnMut(C, f64),
    ) {
        let buckets = (probe.bytes().len() / 8 * BUCKETS_PER_ENTRY)
            .next_power_of_two()
            .min(MOST_BUCKETS);
        self.table.resize(self.table.len().max(buckets), 0.0);
        let (table, bits) = (&mut self.table[..buckets], buckets.ilog2());
        let pays = candidates.len() > 1;
        // An f32 sum loses at most one rounding for each term.
        let least = threshold.limit().max(0.0)
            * (1.0 - probe.bytes().len() as f64 / 8.0 * f64::from(f32::EPSILON));
        if pays {
            (probe.entries()).for_each(|entry| {
                table[bucket_of(entry.feature, bits)] += entry.weight.abs() as f32
            });
        }
        for (candidate, vector) in candidates {
            if pays && !is_lopsided(probe, vector) && bound(table, vector) < least {
                continue;
            }
            let products = shared_products(probe, vector, &mut self.products);
            if products.iter().sum::<f64>() >= threshold.limit() {
                let score = sum_products(products);
                if threshold.accepts(score) {
                    found(candidate, score);
                }
            }
        }
        if pays {
            (probe.entries()).for_each(|entry| table[bucket_of(entry.feature, bits)] = 0.0);
        }
    }
}

/// In two sums, as one would have each product wait for the one before.
#[inline]
fn bound(table: &[f32], vector: PackedVector) -> f64 {
    let bits = table.len().ilog2();
    let product =
        |entry: Entry| f64::from(table[bucket_of(entry.feature, bits)]) * entry.weight.abs();
    let (even, odd) = (vector.entries()).fold((0.0, 0.0), |(even, odd), entry| {
        (odd, even + product(entry))
    });
    even + odd
}
