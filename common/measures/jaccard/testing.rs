//! Seeded sets, and naive twins.

use super::order::Order;
use crate::records::set::{Set, SetRef};

/// Of many sizes, and most of them an earlier one with some members dropped or added.
pub fn random_sets(seed: u64, count: usize) -> Vec<Set> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut all: Vec<Vec<u64>> = Vec::new();
    for _ in 0..count {
        let mut features = random
            .choice(&all)
            .filter(|_| random.u8(..5) > 0)
            .cloned()
            .unwrap_or_default();
        let (dropped, most_added) = match features.len() {
            0 => (0.0, 1 << random.u32(1..9)),
            size => (random.f64().powi(4), 2 + size / 8),
        };
        features.retain(|_| random.f64() >= dropped);
        let added = random.usize(usize::from(features.is_empty())..most_added);
        features.extend((0..added).map(|_| random.u64(..2000)));
        all.push(features);
    }
    let sets = all.into_iter();
    sets.map(|features| Set::of_features(features.into_iter()))
        .collect()
}

pub fn random_order(seed: u64) -> Order {
    let mut random = fastrand::Rng::with_seed(seed);
    let most = random.u8(1..8);
    Order::of(
        (0..random.usize(1..300))
            .map(|_| random.u8(..=most))
            .collect(),
    )
}

pub fn shared(one: SetRef, other: SetRef) -> u32 {
    let in_both = (one.stored().iter()).filter(|member| other.stored().contains(member));
    in_both.count() as u32
}
