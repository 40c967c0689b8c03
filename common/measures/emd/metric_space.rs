//! What the jobs, the planning and the index need to know of a kind of record.
//!
//! They see a record as its packed bytes. Histograms and signatures differ in where their keys come
//! from, and in how a pair is decided.

use std::fmt::Debug;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Space;
use super::keys::{KeyBox, KeyRow};
use super::refine::Funnel;
use super::settings::Bound;

pub trait MetricSpace: Sized {
    /// The keys before they are scaled to a threshold.
    type TrainedKeys;
    type Keys: Keys;
    /// What an index keeps of each record, beside its bytes and its keys.
    type Outline;
    /// Holds the records that a search has unpacked.
    type Cache: Default;
    /// A record as the refiner takes it.
    type Record<'r>: Copy;
    type Refiner<'s>: Refine<Self>
    where
        Self: 's;

    /// Chooses keys for a join of `records` records, of which `sample` is a random part.
    fn train_keys(&self, sample: &[&[u8]], records: u64) -> Self::TrainedKeys;

    /// Scales the keys to tell apart records like `sample`.
    fn scale_keys(&self, keys: &Self::TrainedKeys, sample: &[&[u8]], threshold: f64) -> Self::Keys;

    /// The same on every CPU, which lets two jobs agree on a record's cell.
    fn measure(&self, keys: &Self::Keys, packed: &[u8]) -> Measured<Self::Outline>;

    /// Empties the cache, and makes room for some of `records`.
    fn reset_cache(&self, cache: &mut Self::Cache, records: usize);

    /// `place` tells the record from the others that use this cache.
    fn unpack<'r>(
        &self,
        cache: &'r mut Self::Cache,
        place: u32,
        outline: &'r Self::Outline,
        packed: impl FnOnce() -> &'r [u8],
    ) -> Self::Record<'r>;

    fn refiner(&self, bounds: &[Bound], threshold: f64) -> Self::Refiner<'_>;

    /// No two records are farther apart.
    fn diameter(&self) -> f64;

    /// What a task with `data_bytes` must set aside, whatever records it holds.
    fn fixed_bytes(&self, data_bytes: usize) -> usize;

    /// The most that a sample for this many reducers is worth in bytes.
    fn sample_bytes(&self, _reducers: usize) -> usize {
        usize::MAX
    }

    /// The bins that all records share, which the Hough grids and their bounds need.
    fn shared_bins(&self) -> Option<&Space> {
        None
    }

    /// Notes that no record has mass in a far bin.
    fn assume_far_bins_empty(&mut self) {}
}

pub trait Keys: Clone + Debug + Serialize + DeserializeOwned {
    /// The keys of two records within the threshold differ by at most this.
    fn radius(&self) -> u16;

    /// Likewise for a threshold that they were not scaled to.
    fn radius_at(&self, threshold: f64) -> u16;

    /// The radius to search in a refining chain, which is everything if the chain has no dual bound.
    fn radius_under(&self, bounds: &[Bound]) -> u16 {
        if bounds.contains(&Bound::Dual) {
            self.radius()
        } else {
            u16::MAX
        }
    }
}

pub struct Measured<O> {
    pub row: KeyRow,
    /// For a *wide* record, whose own allowance for rounding is more than the radius covers: the
    /// box from which the radius counts.
    pub wide: Option<KeyBox>,
    pub outline: O,
}

/// Decides pairs: cheap lower bounds first, and the exact distance for what they let through.
///
/// [`Bound::Dual`] is not applied here, but by the index that offers the pairs.
pub trait Refine<S: MetricSpace> {
    fn set_threshold(&mut self, threshold: f64);

    /// Runs the bounds alone.
    fn survives_bounds(&mut self, left: S::Record<'_>, right: S::Record<'_>) -> bool;

    /// The rest of [`Self::matches`], for the pair that [`Self::survives_bounds`] has just passed.
    fn decide(&mut self, left: S::Record<'_>, right: S::Record<'_>) -> Option<f64>;

    /// The distance, if the pair is within the threshold. `left` must be the earlier record.
    #[inline]
    fn matches(&mut self, left: S::Record<'_>, right: S::Record<'_>) -> Option<f64> {
        self.survives_bounds(left, right)
            .then(|| self.decide(left, right))?
    }

    fn funnel(&self) -> &Funnel;

    /// What the pair that has just met the bounds costs a reducer, in modelled nanoseconds.
    fn pair_work(&self, before: &Funnel) -> f64;
}
