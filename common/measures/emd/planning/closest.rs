//! A threshold for a round of `--top`.

use anyhow::Result;

use super::{PayloadSample, Samples};
use crate::measures::emd::index::Block;
use crate::measures::emd::metric_space::{Keys, MetricSpace, Refine};
use crate::measures::emd::settings::Bound;
use crate::pairs::{Leaders, Scale};

/// The part of the sample that is joined grows until it should hold this many of the wanted pairs,
/// or holds this share of all pairs. It has at least so many records.
const ENOUGH_PAIRS: f64 = 400.0;
const MOST_SHARE: f64 = 1.0 / 16.0;
const FEWEST_RECORDS: usize = 128;

/// A threshold within which the join should have `wanted` pairs, and whether it surely has `count`.
///
/// It is the distance of the sampled pair of the matching rank. Parts of the sample of growing size
/// lead up to it, each giving the next a threshold with room to spare.
pub fn threshold_admitting<S: MetricSpace>(
    count: u64,
    wanted: f64,
    space: &S,
    keys: &S::TrainedKeys,
    samples: &Samples,
) -> Result<(f64, bool)> {
    let share = |size| samples.pairs_among_first(size) / samples.pairs_in_join().max(1.0);
    let drawn = samples
        .members
        .drawn
        .len()
        .max(samples.probes().drawn.len());
    let is_enough =
        |&size: &usize| wanted * share(size) >= ENOUGH_PAIRS || share(size) >= MOST_SHARE;
    let last_size = (FEWEST_RECORDS..drawn).find(is_enough).unwrap_or(drawn);
    let (views, mut threshold, mut found) = (samples.mixed(), space.diameter(), 0);
    for size in (0..=(last_size / 8).max(1).ilog2())
        .rev()
        .map(|halvings| last_size >> halvings)
    {
        let expected = wanted * share(size);
        let rank = match size == last_size {
            true => expected + 1.5 * expected.sqrt() + 3.0,
            false => 2.0 * expected + 8.0,
        };
        let rank = count.min(rank as u64);
        let keys = space.scale_keys(keys, &views, threshold);
        let filled = |sample: &PayloadSample| {
            let mut block = Block::new(space, &keys);
            block.fill(sample.views().take(size).map(|packed| ((), packed)));
            block
        };
        let (members, probes) = (
            filled(&samples.members),
            samples.others.as_ref().map(filled),
        );
        let mut refiner = space.refiner(Bound::FASTEST, threshold);
        let mut closest = Leaders::new(Scale::Distance, rank);
        members.for_each_candidate(probes.as_ref(), keys.radius(), |probe, member| {
            if let Some(distance) = refiner.matches(probe.record, member.record) {
                closest.offer(distance, 0, || ());
                // Pairs are ranked by their printed scores, so those that print alike must all be found.
                threshold = closest.floor().unwrap_or(threshold);
                refiner.set_threshold(threshold);
            }
            Ok(())
        })?;
        found = closest.drain().count() as u64;
    }
    Ok((threshold, found == count))
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::measures::emd::Space;
    use crate::measures::emd::keys::train_keys;
    use crate::measures::emd::planning::PayloadSample;
    use crate::measures::emd::testing::{exact, histograms, lattice};
    use crate::records::Metric;
    use crate::records::histogram::Histogram;

    #[test]
    fn the_threshold_is_the_distance_of_that_rank_in_the_sample() {
        let space = Space::new(lattice(&[4, 3], Metric::L2), None);
        let records = histograms(&mut fastrand::Rng::with_seed(1), &space.ground, 90);
        let rows = records
            .iter()
            .map(|record| space.ground.shares(record.view()))
            .collect_vec();
        let keys = train_keys(
            &space,
            &records.iter().map(|record| record.view()).collect_vec(),
            90,
        );
        let side = |records: &[Histogram]| PayloadSample {
            drawn: records
                .iter()
                .map(|record| record.view().as_bytes().to_vec().into())
                .collect(),
            records: 1000,
            bytes: 0,
        };
        let within = (
            Samples::new(side(&records), None),
            (0..90).array_combinations().collect_vec(),
        );
        let across = (0..3)
            .cartesian_product(3..90)
            .map(<[usize; 2]>::from)
            .collect_vec();
        let across = (
            Samples::new(side(&records[..3]), Some(side(&records[3..]))),
            across,
        );

        for (samples, pairs) in [within, across] {
            let distances = pairs
                .iter()
                .map(|&[a, b]| exact(&space.ground, &rows[a], &rows[b]));
            let distances = distances.sorted_by(f64::total_cmp).collect_vec();
            for count in [1, 50, 200, distances.len(), distances.len() + 1] {
                let (threshold, is_sure) =
                    threshold_admitting(count as u64, 1e9, &space, &keys, &samples).unwrap();
                assert_eq!(is_sure, count <= distances.len());
                let expected = distances
                    .get(count - 1)
                    .copied()
                    .unwrap_or(space.ground.diameter());
                assert!(
                    (-1e-12..1e-7).contains(&(threshold - expected)),
                    "{threshold} for {expected}"
                );
            }
        }
    }
}
