//! The moved-mass bound: whatever leaves or enters a bin travels at least to its nearest neighbour.
//!
//! With r_i that distance, every cost c_ij is at least (r_i + r_j) / 2, so the residuals cost at
//! least half the sum of r_i |a_i - b_i|.

use std::array::from_fn;

use crate::base::lanes::whole;
use crate::measures::emd::ground::Ground;

#[derive(Debug)]
pub struct MovedMass {
    half_gaps: Vec<[f64; 4]>,
}

impl MovedMass {
    pub fn new(ground: &Ground) -> Self {
        let mut half_gaps = vec![[0.0; 4]; ground.width() / 4];
        for bin in 0..ground.bins() {
            let others = ground.costs().row(bin).iter().filter(|&&cost| cost > 0.0);
            half_gaps.as_flattened_mut()[bin] =
                others.fold(ground.diameter(), |a, &b| a.min(b)) / 2.0;
        }
        Self { half_gaps }
    }

    #[inline(always)]
    pub fn bound(&self, left: &[f64], right: &[f64]) -> f64 {
        let mut sums = [0.0; 4];
        let shares = left.as_chunks::<4>().0.iter().zip(right.as_chunks::<4>().0);
        for ((left, right), gaps) in shares.zip(&self.half_gaps) {
            sums = from_fn(|lane| sums[lane] + gaps[lane] * (left[lane] - right[lane]).abs());
        }
        let [a, b, c, d] = whole(sums);
        (a + c) + (b + d)
    }
}
