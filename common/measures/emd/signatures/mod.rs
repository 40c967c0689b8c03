//! Signatures: records with their own points, and so with no bins in common.

mod circle;
mod cloud;
mod geometry;
mod keys;
mod line;
mod outline;
mod refine;
mod transport;

pub use geometry::Geometry;

use self::keys::{Pattern, SignatureKeys};
use self::outline::Outline;
use self::refine::{Outlined, SignatureRefiner};
use super::metric_space::{Measured, MetricSpace};
use super::settings::Bound;
use crate::records::signature::{MAX_POINTS, SignatureRef};

/// The keys are scaled to this many sampled records.
const SCALING_RECORDS: usize = 1024;

/// Records may be of any size, and a larger sample costs more than its better plan saves.
const SAMPLE_BYTES_PER_REDUCER: usize = 2 << 20;

impl MetricSpace for Geometry {
    type TrainedKeys = Vec<Pattern>;
    type Keys = SignatureKeys;
    type Outline = Outline;
    type Cache = ();
    type Record<'r> = Outlined<'r>;
    type Refiner<'s> = SignatureRefiner;

    fn train_keys(&self, _: &[&[u8]], _: u64) -> Vec<Pattern> {
        keys::patterns(self)
    }

    fn scale_keys(&self, keys: &Vec<Pattern>, sample: &[&[u8]], threshold: f64) -> SignatureKeys {
        let outline = |packed: &&[u8]| Outline::of(self, SignatureRef::from_bytes(packed));
        let outlines: Vec<_> = sample.iter().take(SCALING_RECORDS).map(outline).collect();
        SignatureKeys::new(keys, &outlines, threshold.min(self.diameter()))
    }

    fn measure(&self, keys: &SignatureKeys, packed: &[u8]) -> Measured<Outline> {
        keys.measure(Outline::of(self, SignatureRef::from_bytes(packed)))
    }

    fn reset_cache(&self, _: &mut (), _: usize) {}

    #[inline]
    fn unpack<'r>(
        &self,
        _: &'r mut (),
        _: u32,
        outline: &'r Outline,
        packed: impl FnOnce() -> &'r [u8],
    ) -> Outlined<'r> {
        Outlined {
            outline,
            signature: SignatureRef::from_bytes(packed()),
        }
    }

    fn refiner(&self, bounds: &[Bound], threshold: f64) -> SignatureRefiner {
        SignatureRefiner::new(*self, bounds, threshold)
    }

    /// Coordinates are below 1e99.
    fn diameter(&self) -> f64 {
        1e101
    }

    fn sample_bytes(&self, reducers: usize) -> usize {
        SAMPLE_BYTES_PER_REDUCER * reducers.max(2)
    }

    /// What scoring takes for the largest records that the budget admits: their cumulative masses, or
    /// with several axes the solver's costs.
    fn fixed_bytes(&self, data_bytes: usize) -> usize {
        match self.axes {
            1 => data_bytes / 4,
            _ => (size_of::<f64>() * MAX_POINTS * MAX_POINTS).min(data_bytes / 5 * 4),
        }
    }
}

#[cfg(test)]
mod tests;
