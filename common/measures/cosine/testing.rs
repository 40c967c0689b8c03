//! Vectors for tests, and the naive twin of the join.

use itertools::Itertools;

use super::{Threshold, score};
use crate::records::vector::{MAX_FEATURE, Vector};

/// Table 1 of Koh and Peng, d1 to d6, with the features reordered as f1, f3, f2, f4.
pub fn paper_vectors() -> Vec<Vector> {
    let rows = [
        [0.0, 1.0, 0.0, 0.0],
        [0.0, 0.0, 1.0, 0.0],
        [0.45, 0.0, 0.9, 0.0],
        [0.65, 0.76, 0.0, 0.0],
        [0.6, 0.6, 0.0, 0.52],
        [0.5, 0.5, 0.5, 0.5],
    ];
    rows.iter()
        .map(|row| Vector::of(&(0..).zip(*row).collect_vec()))
        .collect()
}

/// Skewed features, with copies and near copies. Odd seeds give weights of both signs.
pub fn random_vectors(seed: u64, count: usize) -> Vec<Vector> {
    let mut random = fastrand::Rng::with_seed(seed);
    let (features, longest) = [(12.0, 5), (300.0, 12), (2000.0, 60)][seed as usize % 3];
    let mut vectors: Vec<Vector> = Vec::new();
    while vectors.len() < count {
        let (mut entries, mut fresh) = (Vec::new(), random.usize(1..=longest));
        if !vectors.is_empty() && random.u8(..3) == 0 {
            let model = &vectors[random.usize(..vectors.len())];
            entries.extend(
                model
                    .entries
                    .iter()
                    .map(|entry| (entry.feature, entry.weight * 3.0)),
            );
            fresh = random.usize(..3);
        }
        for _ in 0..fresh {
            let feature = (random.f64().powi(3) * features) as u64;
            let sign = if seed % 2 == 1 && random.bool() {
                -1.0
            } else {
                1.0
            };
            let size = if random.bool() {
                1.0
            } else {
                0.01 + random.f64()
            };
            entries.push((
                if feature % 7 == 6 {
                    MAX_FEATURE - feature
                } else {
                    feature
                },
                sign * size,
            ));
        }
        vectors.extend(Some(Vector::of(&entries)).filter(|vector| !vector.entries.is_empty()));
    }
    vectors
}

pub fn brute_force(vectors: &[Vector], threshold: Threshold) -> Vec<(usize, usize, f64)> {
    let all = (0..vectors.len())
        .flat_map(|left| (left + 1..vectors.len()).map(move |right| (left, right)));
    let scored = all.map(|(left, right)| (left, right, score(&vectors[left], &vectors[right])));
    scored
        .filter(|&(_, _, score)| threshold.accepts(score))
        .collect()
}
