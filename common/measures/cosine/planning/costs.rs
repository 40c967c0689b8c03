//! A rough model of what a segment costs, and the sharing of segments among reducers.

use std::collections::BinaryHeap;
use std::ops::{Add, AddAssign, Mul};

use itertools::Itertools;

use super::Profile;
use crate::measures::cosine::layout::Tasks;
use crate::measures::cosine::{Work, accumulate};
use crate::partition::balance::heaviest_first;
use crate::partition::parity;
use crate::records::vector::Vector;

// Seconds, as profiled. Only their ratios matter much.
const SHUFFLE_ENTRY: f64 = 20e-9;
const INDEX_ENTRY: f64 = 30e-9;
const PROBE_ENTRY: f64 = 10e-9;
const SCAN_POSTING: f64 = 0.9e-9;
const OUTLINE_CANDIDATE: f64 = 2.5e-9;
const SKETCH_CANDIDATE: f64 = 7e-9;
const SCORE_ENTRY: f64 = 0.8e-9;
const REPORT_PAIR: f64 = 300e-9;
const ADD_POSTING: f64 = 1.0e-9;
const ADD_LANE: f64 = 0.025e-9;
const TEST_SUM: f64 = 0.05e-9;
const SUM_CANDIDATE: f64 = 30e-9;
const SUM_ENTRY: f64 = 1e-9;
/// Raising a floor for, scoring and reporting one of the pairs that a record needs.
const NEEDED_PAIR: f64 = 1e-6;
/// A vector costs as much as this many more entries.
const ENTRIES_PER_VECTOR: f64 = 6.0;

/// A number of vectors, with their entries.
#[derive(Clone, Copy, Default)]
pub struct Amount {
    pub vectors: f64,
    pub entries: f64,
}

/// What one segment receives and does.
#[derive(Clone, Copy, Default)]
pub struct SegmentLoad {
    pub members: Amount,
    pub probes: Amount,
    pub search_seconds: f64,
    /// Whether it is the only segment.
    pub is_sole: bool,
}

pub struct Schedule {
    pub tasks: Tasks,
    /// The busiest reducer's seconds plus the mean's, since tasks may queue for cores.
    pub cost: f64,
    /// How often the mean vector is sent, beyond once.
    pub copies: f64,
}

impl Amount {
    pub fn of(vector: &Vector) -> Self {
        Self {
            vectors: 1.0,
            entries: vector.entries.len() as f64,
        }
    }

    pub fn size(self) -> f64 {
        self.entries + self.vectors * ENTRIES_PER_VECTOR
    }

    pub fn seconds_as_members(self) -> f64 {
        self.size() * (SHUFFLE_ENTRY + INDEX_ENTRY)
    }
}

impl Add for Amount {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            vectors: self.vectors + other.vectors,
            entries: self.entries + other.entries,
        }
    }
}

impl AddAssign for Amount {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Mul<f64> for Amount {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self {
            vectors: self.vectors * factor,
            entries: self.entries * factor,
        }
    }
}

impl SegmentLoad {
    /// The seconds of each of `replicas` replicas.
    fn seconds(&self, profile: &Profile, replicas: u32) -> f64 {
        let (members, probes, share) = (
            self.members.size(),
            self.probes.size(),
            1.0 / f64::from(replicas),
        );
        let blocks = profile.blocks * self.members.entries / profile.members.entries.max(1.0);
        // A member probes only the blocks of earlier rows, which are half of them on average.
        let own_probes = |blocks: f64| members * (blocks.ceil() + 1.0) / 2.0;
        let probe_probes = probes * blocks.ceil() * share;
        let (indexed, probed) = match profile.probes {
            Some(_) => (members, probe_probes),
            None if self.is_sole => (members * share, own_probes(blocks * share)),
            // Both stages of the reducer index the members, if any probe comes.
            None => (
                members * if probes > 0.0 { 2.0 } else { 1.0 },
                own_probes(blocks) * share + probe_probes,
            ),
        };
        (members + probes * share) * SHUFFLE_ENTRY
            + indexed * INDEX_ENTRY
            + probed * PROBE_ENTRY
            + self.search_seconds * share
    }
}

pub fn search_seconds(work: Work) -> f64 {
    work.postings as f64 * SCAN_POSTING
        + work.outlined as f64 * OUTLINE_CANDIDATE
        + work.candidates as f64 * SKETCH_CANDIDATE
        + work.scored_entries as f64 * SCORE_ENTRY
        + work.pairs as f64 * REPORT_PAIR
}

/// Testing every pair's sum, and reporting nothing.
pub fn least_accumulation_seconds(profile: &Profile) -> f64 {
    let [left, right] = profile.records().map(|records| records as f64);
    TEST_SUM
        * left
        * if profile.probes.is_some() {
            right
        } else {
            left / 2.0
        }
}

/// From the work of a trial. `needed` pairs are all that is reported where floors rise.
pub fn accumulation_seconds(profile: &Profile, work: accumulate::Work, needed: Option<f64>) -> f64 {
    let adding = work.postings as f64 * ADD_POSTING
        + work.lanes as f64 * ADD_LANE
        + work.candidates as f64 * SUM_CANDIDATE
        + work.candidate_entries as f64 * SUM_ENTRY;
    let all = profile.pairs.unwrap_or(0) as f64 * REPORT_PAIR;
    let reporting = match needed {
        Some(needed) if profile.search_seconds.is_finite() => all.min(needed * NEEDED_PAIR),
        Some(needed) => needed * NEEDED_PAIR,
        None => all,
    };
    adding * profile.trial_scale() + least_accumulation_seconds(profile) + reporting
}

pub fn seconds_on_one_core(profile: &Profile) -> f64 {
    tile_loads(profile, 1)[0].seconds(profile, 1)
}

/// The best number of hashed segments. With `s` of them and `r` replicas each, a vector is sent
/// about `r + s / 2` times, which for `s r` reducers is least near the root of twice their number.
pub fn best_tiling(profile: &Profile) -> (u32, Schedule) {
    let most =
        (2 * (2 * profile.reducers).isqrt() + 1).min(profile.reducers.max(profile.blocks as u32));
    let choices = (1..=most).step_by(most.div_ceil(64) as usize);
    let choices =
        choices.map(|segments| (segments, schedule(profile, &tile_loads(profile, segments))));
    choices
        .min_by(|a, b| a.1.cost.total_cmp(&b.1.cost))
        .expect("one segment is always a choice")
}

fn tile_loads(profile: &Profile, segments: u32) -> Vec<SegmentLoad> {
    let (share, is_sole) = (1.0 / f64::from(segments), segments == 1);
    let members = profile.members.amount() * share;
    let load = |segment| match &profile.probes {
        Some(probes) => SegmentLoad {
            members,
            probes: probes.amount(),
            search_seconds: profile.search_seconds * share,
            is_sole,
        },
        None => {
            let senders = (0..segments)
                .filter(|&from| parity::sends(from, segment))
                .count() as f64;
            let search_seconds = profile.search_seconds * (1.0 + 2.0 * senders) * share * share;
            SegmentLoad {
                members,
                probes: members * senders,
                search_seconds,
                is_sole,
            }
        }
    };
    (0..segments).map(load).collect()
}

/// Replicates the heaviest segments, then gives each replica, heaviest first, to the lightest reducer.
pub fn schedule(profile: &Profile, loads: &[SegmentLoad]) -> Schedule {
    let reducers = profile.reducers;
    let nanoseconds =
        |segment: usize, replicas| (loads[segment].seconds(profile, replicas) * 1e9) as u64;
    let mut replicas = vec![1; loads.len()];
    let mut heaviest: BinaryHeap<_> = (0..loads.len())
        .map(|segment| (nanoseconds(segment, 1), segment))
        .collect();
    let (mut tasks, mut total) = (
        loads.len(),
        heaviest.iter().map(|&(each, _)| each).sum::<u64>(),
    );
    while let Some((each, segment)) = heaviest.pop() {
        let count = replicas[segment];
        let next = nanoseconds(segment, count + 1);
        let is_straggler =
            each as f64 > 1.25 * total as f64 / f64::from(reducers) && next < each / 10 * 9;
        if count == reducers || !(tasks < reducers as usize || is_straggler) {
            break;
        }
        total = total + next * u64::from(count + 1) - each * u64::from(count);
        tasks += 1;
        replicas[segment] += 1;
        heaviest.push((next, segment));
    }

    // A segment that the sample missed still has members.
    let each_replica = |segment: usize| {
        vec![nanoseconds(segment, replicas[segment]).max(1); replicas[segment] as usize]
    };
    let work = (0..loads.len()).flat_map(each_replica).collect_vec();
    let chosen = heaviest_first(&work, reducers);
    let totals = chosen.iter().zip(work).into_grouping_map().sum();
    let busiest = totals.into_values().max().unwrap_or(0);
    let mut chosen = chosen.iter().copied();
    let homes = replicas
        .iter()
        .map(|&count| chosen.by_ref().take(count as usize).collect())
        .collect();
    let sent = loads
        .iter()
        .zip(replicas)
        .map(|(load, count)| load.members.vectors * f64::from(count) + load.probes.vectors);
    let vectors = profile.members.amount().vectors
        + profile
            .probes
            .as_ref()
            .map_or(0.0, |probes| probes.amount().vectors);
    Schedule {
        tasks: Tasks {
            reducers,
            replicas: homes,
        },
        cost: (busiest + total / u64::from(reducers)) as f64 / 1e9,
        copies: sent.sum::<f64>() / vectors.max(1.0) - 1.0,
    }
}
