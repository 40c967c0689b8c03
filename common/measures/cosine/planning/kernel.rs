//! Which of the three kernels joins the vectors.

use anyhow::Result;
use itertools::Itertools;

use super::profile::{Population, block_of};
use super::{Profile, costs};
use crate::base::job_report::JobReport;
use crate::measures::cosine::features::{DIMENSIONS_COUNTER, ENTRIES_COUNTER, VECTORS_COUNTER};
use crate::measures::cosine::floors::Floors;
use crate::measures::cosine::tiles::{Meeting, TileBlock, TileLayout};
use crate::measures::cosine::{CosinePlan, Threshold, accumulate};
use crate::records::dense::MAX_DIMENSIONS;
use crate::records::stored_vector::SPARSE_BEYOND;

/// Any kernel joins fewer non-zeros at once, and the sparse ones have less to plan.
const FEWEST_DENSE_ENTRIES: u64 = 50_000;
/// The prefixes to try, as shares of the threshold.
const PREFIX_SHARES: [f64; 5] = [0.9, 0.8, 0.65, 0.45, 0.0];

/// From the report of the job `features`. Its counts are exact, so only the data decides.
pub fn is_dense(features: &JobReport) -> bool {
    let [vectors, entries, dimensions] =
        [VECTORS_COUNTER, ENTRIES_COUNTER, DIMENSIONS_COUNTER].map(|name| features.counter(name));
    entries >= FEWEST_DENSE_ENTRIES && !are_sparse(vectors, entries, dimensions)
}

pub fn are_sparse(vectors: u64, entries: u64, dimensions: u64) -> bool {
    dimensions > MAX_DIMENSIONS as u64 || entries * SPARSE_BEYOND < vectors * dimensions
}

/// The plan for accumulating, if a trial shows that to be quicker than searching an index.
pub fn accumulation(plan: &CosinePlan, profile: &Profile) -> Result<Option<TileLayout>> {
    let mut best = (profile.search_seconds, None);
    if plan.measure.has_chosen_segments() && best.0.is_finite() {
        return Ok(None);
    }
    let needed = plan
        .join
        .pairs_of_each()
        .map(|_| plan.join.most_pairs(profile.records()) as f64);
    let threshold = profile.threshold.value();
    let prefixes = PREFIX_SHARES.map(|share| (share * threshold) as f32);
    // Under a tiny threshold, the rounding of a sum would outweigh what a prefix leaves of it.
    for prefix_norm in prefixes
        .into_iter()
        .skip_while(|&norm| norm < 0.01 && norm > 0.0)
        .dedup()
    {
        if costs::least_accumulation_seconds(profile) >= best.0 {
            break;
        }
        // Floors that rise hold the candidates down, but only a whole sum can raise one.
        let rising = needed.filter(|_| prefix_norm == 0.0);
        let work = trial(
            profile,
            prefix_norm,
            rising.map_or(threshold, |_| f64::INFINITY),
        )?;
        let seconds = costs::accumulation_seconds(profile, work, rising);
        if seconds < best.0 {
            best = (seconds, Some(prefix_norm));
        } else if best.1.is_some() && needed.is_none() {
            break;
        }
    }
    let seconds = best.0 + profile.members.amount().seconds_as_members();
    Ok((best.1)
        .map(|prefix_norm| TileLayout::sparse(plan, prefix_norm, seconds, profile.records())))
}

fn trial(profile: &Profile, prefix_norm: f32, threshold: f64) -> Result<accumulate::Work> {
    let block = |side: &Population| {
        accumulate::Block::of(block_of(side.trial(), Threshold::new(1.0)), prefix_norm)
    };
    let (mut members, mut probes) = (block(&profile.members), profile.probes.as_ref().map(block));
    members.prepare(None);
    probes
        .iter_mut()
        .for_each(|probes| probes.prepare(Some(&members)));
    let records = members.len() + probes.as_ref().map_or(0, TileBlock::len);
    // A floor that no sum reaches, but that is finite, leaves the cost of adding alone.
    let mut floors = Floors::fixed(Threshold::new(threshold.min(2.0)), records);
    let meeting = Meeting {
        members: &members,
        probes: probes.as_ref(),
    };
    accumulate::Block::sum_all(meeting, &mut floors, &mut meeting.scorer(|_, _| Ok(())))
}
