//! The job `digest`: how many pairs each band has, some of them, and the largest groups.

use std::cmp::Reverse;
use std::path::Path;

use anyhow::Result;
use foldhash::HashMap;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Bands;
use crate::answer::groups::{Groups, MATCHES, Sender};
use crate::answer::link::{REVIEW, Review};
use crate::answer::sort::for_each_pair;
use crate::answer::{AnswerPlan, groups};
use crate::base::sample::{Sample, mix};
use crate::pairs::PAIRS;
use crate::pairs::load::LOAD;
use crate::records::{Rows, Side};
use crate::streaming::{Kind, Reader, Writer};

/// One for each band.
const BAND_SAMPLERS: Kind<Vec<BandSampler>> = Kind::new('U');
const DIGEST: Kind<Digest> = Kind::new('Z');
const _: () = assert!(MATCHES.sorts_before(BAND_SAMPLERS) && MATCHES.sorts_before(LOAD));

const PAIRS_PER_BAND: usize = 3;
const GROUPS: usize = 9;
const MEMBERS_PER_GROUP: usize = 12;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct SampledPair {
    pub left: u64,
    pub right: u64,
    pub score: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Band {
    pub pairs: u64,
    pub examples: Vec<SampledPair>,
}

#[derive(Serialize, Deserialize)]
pub struct LargeGroup {
    pub size: u64,
    /// The rows of some members, from the leader.
    pub members: Vec<u64>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Digest {
    pub bands: Vec<Band>,
    /// `None` if none were formed.
    pub groups: Option<Vec<LargeGroup>>,
    /// The rows of the sampled pairs of photos that are not in one group.
    pub kept_apart: Vec<[u64; 2]>,
    /// With `--link`.
    pub review: Option<Review>,
    pub reducer_cpu_seconds: Vec<f64>,
}

/// A [`Band`] in the making.
#[derive(Serialize, Deserialize)]
struct BandSampler {
    pairs: u64,
    sample: Sample<SampledPair>,
}

impl Digest {
    pub fn read(dataset: &Path) -> Result<Self> {
        Ok(Reader::open([dataset])?
            .next_value(DIGEST)?
            .unwrap_or_default())
    }

    /// Every pair that it names.
    pub fn pairs(&self) -> impl Iterator<Item = &SampledPair> {
        let reviewed = self.review.iter();
        let reviewed =
            reviewed.flat_map(|review| review.weakest.iter().chain(review.unclear.as_flattened()));
        self.bands
            .iter()
            .flat_map(|band| &band.examples)
            .chain(reviewed)
    }

    /// The records that it names, in order.
    pub fn records(&self, plan: &AnswerPlan, rows: &Rows) -> Vec<(Side, u64)> {
        let right_side = plan.join.right_side();
        let ends = (self.pairs()).flat_map(|pair| {
            [
                (Side::Left, pair.left),
                rows.unmirrored(right_side, pair.right),
            ]
        });
        let members = self
            .groups
            .iter()
            .flatten()
            .flat_map(|group| &group.members);
        let named = ends.chain(members.map(|&row| (Side::Left, row)));
        named.sorted().dedup().collect()
    }
}

pub fn map(
    plan: &AnswerPlan,
    rows: &Rows,
    bands: &Bands,
    input: &mut Reader,
    output: &mut Writer,
) -> Result<()> {
    let empty = |_| BandSampler {
        pairs: 0,
        sample: Sample::new(PAIRS_PER_BAND, usize::MAX),
    };
    let mut samplers: Vec<_> = bands.thresholds.iter().map(empty).collect();
    let mut sender = Sender::new(plan, rows);
    while let Some(line) = input.next_line()? {
        if line.is(LOAD) || line.is(REVIEW) {
            output.forward(line)?;
        }
        // With --top and --neighbors, the job `top` has the pairs that count.
        if line.is(PAIRS) && plan.output.mode.picks_best() {
            continue;
        }
        for_each_pair(line, |pair| {
            let (left, right) = (pair.left.row, pair.right.row);
            let BandSampler { pairs, sample } = &mut samplers[bands.of(pair.score)];
            *pairs += 1;
            sample.offer(mix(mix(left) ^ right), 0, || SampledPair {
                left,
                right,
                score: pair.score,
            });
            Ok(())
        })?;
        sender.send(line, output)?;
    }
    output.emit(BAND_SAMPLERS, &samplers)?;
    sender.finish(output)
}

pub fn reduce(
    plan: &AnswerPlan,
    rows: &Rows,
    input: &mut Reader,
    output: &mut Writer,
) -> Result<()> {
    // With links, nothing sorts before their review.
    let review = match input.peek()?.is_some_and(|line| line.is(REVIEW)) {
        true => input.next_value(REVIEW)?,
        false => None,
    };
    let groups = groups::form(plan, rows, input)?.groups;
    let (mut totals, mut loads) = (Vec::new(), Vec::new());
    while let Some(line) = input.next_line()? {
        if let Some(load) = line.get(LOAD)? {
            loads.resize(load.reducers, 0.0);
            loads[load.reducer] += load.cpu_seconds;
        } else if totals.is_empty() {
            totals = line.decode(BAND_SAMPLERS)?;
        } else {
            for (total, part) in totals.iter_mut().zip(line.decode(BAND_SAMPLERS)?) {
                total.pairs += part.pairs;
                total.sample.merge(part.sample);
            }
        }
    }
    let bands = totals
        .into_iter()
        .map(|BandSampler { pairs, sample }| Band {
            pairs,
            examples: sample.into_values(),
        })
        .collect_vec();
    let is_confirmed = plan.input.photos().is_some() && groups.records() > 0;
    let sampled = bands.iter().flat_map(|band| &band.examples);
    let kept_apart = sampled
        .map(|pair| [pair.left, pair.right])
        .filter(|&[left, right]| is_confirmed && groups.leader(left) != groups.leader(right));
    let digest = Digest {
        kept_apart: kept_apart.collect(),
        bands,
        groups: (groups.records() > 0).then(|| largest(&groups)),
        review,
        reducer_cpu_seconds: loads,
    };
    output.emit(DIGEST, &digest)
}

fn largest(groups: &Groups) -> Vec<LargeGroup> {
    let leaders =
        (0..groups.records()).filter(|&row| groups.leader(row) == row && groups.size(row) > 1);
    let leaders = leaders
        .k_smallest_by_key(GROUPS, |&row| (Reverse(groups.size(row)), row))
        .collect_vec();
    let empty = |&leader| (leader, Sample::new(MEMBERS_PER_GROUP, usize::MAX));
    let mut members: HashMap<u64, Sample<u64>> = leaders.iter().map(empty).collect();
    for row in 0..groups.records() {
        if let Some(sample) = members.get_mut(&groups.leader(row)) {
            // The leader comes first, and repeats, which show nothing new, come last.
            let ticket = match row {
                _ if groups.leader(row) == row => 0,
                _ => 1 + (mix(row) >> 2) + (u64::from(groups.is_repeat(row)) << 62),
            };
            sample.offer(ticket, 0, || row);
        }
    }
    let group = |leader| {
        Some(LargeGroup {
            size: groups.size(leader),
            members: members.remove(&leader)?.into_values(),
        })
    };
    leaders.into_iter().filter_map(group).collect()
}
