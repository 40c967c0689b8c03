//! The kernel against its naive twin, for each kind of answer.

use std::collections::BTreeSet;

use super::*;
use crate::measures::cosine::Threshold;
use crate::measures::cosine::testing::{brute_force, random_vectors};
use crate::pairs::{Needed, Scale};
use crate::records::vector::Vector;

/// Joins the first `members` vectors with each other, and then with the rest.
fn reported(
    vectors: &[Vector],
    members: usize,
    needed: Needed,
    threshold: f64,
    omitted: Omitted,
) -> Vec<([usize; 2], f64)> {
    let block = |part, first| Block::new(omitted, usize::MAX).holding(first, part);
    let (mut held, mut probes) = (
        block(&vectors[..members], 0),
        block(&vectors[members..], members as u64),
    );
    held.prepare(None);
    probes.prepare(Some(&held));
    let (mut floors, mut found) = (
        Floors::new(needed, Threshold::new(threshold), 1000),
        Vec::new(),
    );
    floors.replace_from(0, vectors.len(), true);
    for probes in [None, Some(&probes)] {
        let meeting = Meeting {
            members: &held,
            probes,
        };
        let mut scorer = meeting.scorer(|pair, score| {
            found.push((pair, score));
            Ok(())
        });
        Block::sum_all(meeting, &mut floors, &mut scorer).unwrap();
        floors.settle(&mut scorer).unwrap();
    }
    found
}

fn best_of_each(mut pairs: Vec<([usize; 2], f64)>, count: usize) -> Vec<([usize; 2], f64)> {
    pairs.sort_by_key(|&([record, partner], score)| {
        (record, Scale::Similarity.rank(score), partner)
    });
    let records = pairs.chunk_by(|a, b| a.0[0] == b.0[0]);
    records
        .flat_map(|own| own.iter().take(count))
        .copied()
        .collect()
}

#[test]
fn every_answer_is_the_naive_one_whatever_is_omitted() {
    for seed in 0..6 {
        let mut vectors = random_vectors(seed, 200);
        // These products vanish in f32, or cancel there, but their scores are above 0.
        vectors.insert(0, Vector::of(&[(5000, 1.0), (5001, 1e-40)]));
        vectors.insert(0, Vector::of(&[(5001, 1e-40), (5002, 1.0), (5003, 1.0)]));
        vectors.insert(0, Vector::of(&[(5002, 1.0), (5003, -1.0 + 1e-10)]));
        for (threshold, omitted) in [
            (f64::MIN_POSITIVE, Omitted::Nothing),
            (0.3, Omitted::Nothing),
            (0.3, Omitted::Prefix(0.25)),
            (0.9, Omitted::Prefix(0.8)),
            (1.0, Omitted::Prefix(0.9)),
            (0.2, Omitted::Common(0.2)),
            (0.6, Omitted::Common(0.03)),
            (1.0, Omitted::Common(0.0)),
        ] {
            let all = brute_force(&vectors, Threshold::new(threshold)).into_iter();
            let all = all
                .filter(|&(left, ..)| left < 130)
                .map(|(left, right, score)| ([left, right], score))
                .collect_vec();
            let found = |needed| reported(&vectors, 130, needed, threshold, omitted);
            let pairs = found(Needed::All)
                .into_iter()
                .map(|([a, b], score)| ([a.min(b), a.max(b)], score))
                .sorted_by_key(|&(pair, _)| pair);
            assert_eq!(pairs.collect_vec(), all);

            let matched = |pairs: &[([usize; 2], f64)]| {
                BTreeSet::from_iter(pairs.iter().flat_map(|&(pair, _)| pair))
            };
            assert_eq!(matched(&found(Needed::OneOfEach)), matched(&all));

            let both_ways = all
                .iter()
                .flat_map(|&([a, b], score)| [([a, b], score), ([b, a], score)]);
            for count in [1, 4, 60] {
                assert_eq!(
                    best_of_each(found(Needed::BestOfEach(count as u64)), count),
                    best_of_each(both_ways.clone().collect(), count)
                );
            }
        }
    }
}

#[test]
fn members_in_several_strips_meet_once() {
    let twins = (0..2 * STRIP as u64 + 9)
        .map(|row| Vector::of(&[(0, 0.1), (1 + row % (STRIP as u64 + 3), 1.0)]));
    let vectors = twins.collect_vec();
    let found = reported(&vectors, 2 * STRIP, Needed::All, 0.9, Omitted::Prefix(0.5));
    assert_eq!(found.len(), STRIP + 3 + 3 * 2);
    assert!(
        found
            .iter()
            .all(|([a, b], _)| a.abs_diff(*b).is_multiple_of(STRIP + 3))
    );
}
