//! A trial join of the sample: where the work is, how much there is, and how many pairs to expect.

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Samples;
use crate::base::sample::mix;
use crate::measures::emd::index::Block;
use crate::measures::emd::metric_space::{Keys, MetricSpace, Refine};
use crate::measures::emd::settings::Bound;

/// The trial stops at this share of the join's work, once it has enough pairs for each reducer.
const SHARE_OF_JOIN: f64 = 1.0 / 50.0;
const PAIRS_PER_REDUCER: usize = 500;

/// It never stops before the first of these, in nanoseconds. Beyond the second, it goes on only while it
/// is within that share and has too few probes for each reducer, and never beyond the third.
const LEAST_WORK: f64 = 4e6;
const USUAL_WORK: f64 = 5e8;
const MOST_WORK: f64 = 5e9;
const PROBES_PER_REDUCER: usize = 128;

/// Beyond this many pairs, it weighs only every second candidate. A few probes with all their pairs would
/// show their own surroundings and not the rest.
const MOST_PAIRS: usize = 200_000;
const CANDIDATE_WORK: f64 = 10.0;

/// Of n pairs that pass the bounds, the root of this times n are solved, to see how many match.
const SOLVES_SQUARED_PER_PAIR: u64 = 50;

/// A search for a record's nearest costs this much, and these solves for each partner that it needs.
const SEARCH_WORK: f64 = 1e4;
const SOLVES_PER_PLACE: f64 = 3.0;
/// The pairs among this many records show what a solve costs.
const COMPARED_RECORDS: usize = 6;

/// The work on a sampled pair. Work is in modelled nanoseconds, so that a plan never depends on a clock.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct TrialPair {
    /// Places in the samples of the probes and of the members.
    pub probe: u32,
    pub member: u32,
    pub work: f32,
}

impl TrialPair {
    fn is_kept([probe, member]: [u32; 2], one_in: u64) -> bool {
        mix(u64::from(probe) << 32 | u64::from(member)) & (one_in - 1) == 0
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Trial {
    pub weighed: Vec<TrialPair>,
    /// How many of the sampled probes were joined.
    pub probed: usize,
    /// The pairs of the join that each pair examined stands for.
    pub scale: f64,
    /// What a reducer spends on a record before it meets any other.
    pub record_work: f64,
    /// The number of pairs to expect, unless the sample had none.
    pub pairs: Option<f64>,
}

impl Trial {
    /// Joins more and more sampled probes against all sampled members, until the effort is spent.
    pub fn take<S: MetricSpace>(
        space: &S,
        keys: &S::Keys,
        bounds: &[Bound],
        threshold: f64,
        samples: &Samples,
        reducers: usize,
    ) -> Result<Self> {
        let (mut members, mut probes) = (Block::new(space, keys), Block::new(space, keys));
        members.fill((0u32..).zip(samples.members.views()));
        let mut refiner = space.refiner(bounds, threshold);
        let record_work = 600.0 + 3.0 * samples.members.mean_bytes();
        let mut trial = Self {
            record_work,
            ..Self::default()
        };
        let (mut probed, mut work, mut solve_work) = (0, 0.0, 0.0);
        let (mut passed, mut solved, mut matched) = (0u64, 0u64, 0u64);
        let mut one_in = 1;

        while probed < samples.probes().drawn.len() {
            let chunk = 1 + probed / 2;
            probes.fill(
                (0u32..)
                    .zip(samples.probes().views())
                    .skip(probed)
                    .take(chunk),
            );
            probed += probes.len();
            members.for_each_candidate(
                Some(&probes),
                keys.radius_under(bounds),
                |probe, member| {
                    if samples.is_self_join() && probe.tag >= member.tag {
                        return Ok(());
                    }
                    if !TrialPair::is_kept([*probe.tag, *member.tag], one_in) {
                        work += CANDIDATE_WORK;
                        return Ok(());
                    }
                    let before = *refiner.funnel();
                    let passes = refiner.survives_bounds(probe.record, member.record);
                    let spent = refiner.pair_work(&before);
                    trial.weighed.push(TrialPair {
                        probe: *probe.tag,
                        member: *member.tag,
                        work: spent as f32 * one_in as f32,
                    });
                    work += spent;
                    passed += one_in * u64::from(passes);
                    // Every pair at first, then ever fewer, so that the solves spread over all probes.
                    let is_due = passed * SOLVES_SQUARED_PER_PAIR >= solved * solved;
                    if passes && is_due && solve_work < LEAST_WORK + work / 4.0 {
                        solved += 1;
                        solve_work += spent;
                        matched += u64::from(refiner.decide(probe.record, member.record).is_some());
                    }
                    Ok(())
                },
            )?;
            trial.probed = probed;
            trial.scale = samples.pairs_in_join() / samples.pairs_of_first(probed).max(1.0);
            let has_its_share = work > LEAST_WORK.max(trial.total_work(samples) * SHARE_OF_JOIN);
            let is_long = work > USUAL_WORK || trial.weighed.len() > MOST_PAIRS || one_in > 1;
            if (has_its_share && trial.weighed.len() > PAIRS_PER_REDUCER * reducers)
                || (is_long && (has_its_share || probed >= PROBES_PER_REDUCER * reducers))
                || work > MOST_WORK
            {
                break;
            }
            while trial.weighed.len() > MOST_PAIRS {
                one_in *= 2;
                trial.weighed.retain_mut(|pair| {
                    pair.work *= 2.0;
                    TrialPair::is_kept([pair.probe, pair.member], one_in)
                });
            }
        }
        trial.pairs =
            (matched > 0).then(|| trial.scale * (passed * matched) as f64 / solved as f64);
        Ok(trial)
    }

    /// For a search for `places` partners of each record. Also returns a usual distance, or else 0.
    pub fn of_nearest<S: MetricSpace>(
        space: &S,
        keys: &S::Keys,
        samples: &Samples,
        places: u64,
    ) -> Result<(Self, f64)> {
        let mut some = Block::new(space, keys);
        let views = samples.members.views().chain(samples.probes().views());
        some.fill(
            views
                .unique()
                .take(COMPARED_RECORDS)
                .map(|packed| ((), packed)),
        );
        let mut refiner = space.refiner(&[], space.diameter());
        let (mut distances, mut work) = (Vec::new(), 0.0);
        some.for_each_candidate(None, u16::MAX, |one, other| {
            let before = *refiner.funnel();
            distances.extend(refiner.matches(one.record, other.record));
            work += refiner.pair_work(&before);
            Ok(())
        })?;
        distances.sort_by(f64::total_cmp);
        let solves = SOLVES_PER_PLACE * (2 + places.min(samples.members.records)) as f64;
        let trial = Self {
            record_work: SEARCH_WORK + solves * work / distances.len().max(1) as f64,
            ..Self::default()
        };
        Ok((
            trial,
            distances.get(distances.len() / 2).copied().unwrap_or(0.0),
        ))
    }

    pub fn total_work(&self, samples: &Samples) -> f64 {
        let pairs: f64 = self.weighed.iter().map(|pair| f64::from(pair.work)).sum();
        self.scale * pairs + self.record_work * samples.records() as f64
    }
}
