//! A number for each feature.

use std::collections::HashMap;

use foldhash::fast::FixedState;

/// Most files number their features densely, so the small ones need no hashing.
const DIRECT_FEATURES: u64 = 1 << 20;

/// A feature that has no number reads as 0.
#[derive(Clone)]
pub struct FeatureMap {
    direct_features: u64,
    direct: Vec<u32>,
    hashed: HashMap<u64, u32, FixedState>,
}

impl Default for FeatureMap {
    fn default() -> Self {
        Self::with_direct_bytes(usize::MAX)
    }
}

impl FeatureMap {
    /// One whose direct table takes no more than `bytes`.
    pub fn with_direct_bytes(bytes: usize) -> Self {
        let fitting = 1 << (bytes / size_of::<u32>()).max(1).ilog2();
        Self {
            direct_features: DIRECT_FEATURES.min(fitting),
            direct: Vec::new(),
            hashed: HashMap::default(),
        }
    }

    #[inline]
    pub fn get(&self, feature: u64) -> u32 {
        if feature < self.direct_features {
            self.direct.get(feature as usize).copied().unwrap_or(0)
        } else {
            self.hashed.get(&feature).copied().unwrap_or(0)
        }
    }

    #[inline]
    pub fn get_mut(&mut self, feature: u64) -> &mut u32 {
        if feature >= self.direct_features {
            return self.hashed.entry(feature).or_default();
        }
        if feature as usize >= self.direct.len() {
            self.direct
                .resize((feature as usize + 1).next_power_of_two(), 0);
        }
        &mut self.direct[feature as usize]
    }

    /// Forgets everything, given every feature that has a number. It costs only as many steps.
    pub fn clear(&mut self, features: impl IntoIterator<Item = u64>) {
        self.hashed = HashMap::default();
        for feature in features {
            if let Some(number) = self.direct.get_mut(feature as usize) {
                *number = 0;
            }
        }
    }

    pub fn direct_bytes(&self) -> usize {
        size_of_val(&*self.direct)
    }

    /// What the map takes beyond its direct table, while it grows.
    pub fn hashed_bytes(&self) -> usize {
        self.hashed.len() * 56
    }
}
