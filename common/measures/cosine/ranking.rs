//! Dimension reordering: features from common to rare.

use std::hint::select_unpredictable;

use serde::{Deserialize, Serialize};

use super::feature_map::FeatureMap;
use crate::base::short_sort::sort_by_distinct_key;
use crate::records::vector::Vector;

/// Any fixed order is exact, and the order of rare features hardly affects speed. So only this
/// many are ranked, which bounds the side file.
pub const RANKED_FEATURES: usize = 1 << 16;

#[derive(Default, Serialize, Deserialize)]
#[serde(from = "Vec<u64>")]
pub struct Ranking {
    commonest_first: Vec<u64>,
    /// A feature's rank plus 1.
    #[serde(skip)]
    ranks: FeatureMap,
}

impl From<Vec<u64>> for Ranking {
    fn from(mut commonest_first: Vec<u64>) -> Self {
        commonest_first.truncate(RANKED_FEATURES);
        let mut ranks = FeatureMap::default();
        for (rank, &feature) in (1..).zip(&commonest_first) {
            *ranks.get_mut(feature) = rank;
        }
        Self {
            commonest_first,
            ranks,
        }
    }
}

impl Ranking {
    /// Renumbers a vector's features by rank, with the unranked ones after all others.
    pub fn reorder(&self, vector: &mut Vector) {
        let unranked = self.commonest_first.len() as u64;
        for entry in &mut vector.entries {
            let rank = u64::from(self.ranks.get(entry.feature));
            entry.feature = select_unpredictable(rank == 0, unranked + entry.feature + 1, rank) - 1;
        }
        // The last is often a text's private feature, too large for the quick way.
        let last = vector.entries.pop();
        sort_by_distinct_key(&mut vector.entries, |entry| entry.feature);
        if let Some(last) = last {
            let place = vector
                .entries
                .partition_point(|entry| entry.feature < last.feature);
            vector.entries.insert(place, last);
        }
    }
}
