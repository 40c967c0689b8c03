//! The decisions between jobs: cells from the sample, then reducers from the cells.

mod closest;
mod routing;
mod samples;
mod trial;
mod work;

use anyhow::Result;
use itertools::Itertools;
pub use routing::plan_routes;
pub use samples::{PayloadSample, Samples};
use serde::{Deserialize, Serialize};
use trial::Trial;

use super::cells::cuts::KeyCuts;
use super::cells::hough::{self, HoughGrid, Intervals};
use super::cells::{CellLayout, Cells, MAX_CELLS};
use super::keys::KeyRow;
use super::metric_space::MetricSpace;
use super::room::Room;
use super::settings::{EmdSettings, Partition};
use crate::base::Resources;
use crate::pairs::JoinPlan;
use crate::partition::sampling::SideSample;
use crate::records::Side;
use crate::records::histogram::HistogramRef;

/// Grouping needs a few cells for each reducer to even out their loads. More would add copies.
const CELLS_PER_REDUCER: usize = 3;
const LEAST_CELLS: usize = 12;

/// Searching for each record pays once the threshold admits this many times the pairs that are needed.
const SURPLUS_WORTH_SEARCHING: u64 = 2;
/// For such a search, keys are scaled to this share of a usual distance.
const NEAR_SHARE: f64 = 0.01;

/// What the first planning step leaves for the second.
#[derive(Debug, Serialize, Deserialize)]
pub struct Forecast {
    samples: Samples,
    trial: Trial,
    reducers: u32,
    /// Each record searches for the partners that it needs, in two passes.
    pub seeks_nearest: bool,
}

impl Forecast {
    /// The members, if the sample holds them all.
    pub fn all_members(&self) -> Option<&PayloadSample> {
        Some(&self.samples.members).filter(|members| members.drawn.len() as u64 == members.records)
    }
}

/// How many reducers to prepare for, before the work is known.
pub fn likely_reducers(resources: &Resources) -> usize {
    resources.likely_reducers().unwrap_or(64)
}

/// Chooses the dual keys, the cells and the number of reducers; for a round of `--top`, its
/// threshold too.
pub fn plan_layout<S: MetricSpace>(
    space: &S,
    plan: &mut JoinPlan<EmdSettings>,
    domain: &Intervals,
    mut samples: Samples,
) -> Result<(CellLayout<S::Keys>, Forecast)> {
    if let Some(side) = plan.sides.broadcast {
        let larger = samples.member_side;
        samples.fill_cells_with(side);
        let SideSample { records, bytes, .. } = samples.members;
        if Room::new(space, &plan.resources).blocks_for(records as f64, bytes as f64) > 1.0 {
            samples.fill_cells_with(larger);
            plan.sides.shuffle_both()?;
        }
    }
    let (settings, resources, join) = (&plan.measure, &plan.resources, &plan.join);
    let key_values = space.train_keys(&samples.mixed(), samples.records());
    if let Some(count) = join.top() {
        let loosest = plan.round.threshold.min(space.diameter());
        let wanted = plan.round.pairs_to_admit(count);
        let (threshold, is_sure) =
            closest::threshold_admitting(count, wanted, space, &key_values, &samples)?;
        plan.round
            .tighten(threshold.min(loosest), is_sure || threshold >= loosest)?;
    }
    let mut threshold = plan.round.threshold;
    let mut keys = space.scale_keys(&key_values, &samples.mixed(), threshold);
    let most_pairs = join.most_pairs(samples.records_by_side());
    let mut trial = Trial::default();
    if join.threshold.is_some() || join.top().is_some() {
        trial = Trial::take(
            space,
            &keys,
            &settings.bounds,
            threshold,
            &samples,
            likely_reducers(resources),
        )?;
    } else {
        // Every two records have a distance.
        join.check_pair_limit(most_pairs)?;
    }
    let pairs = trial.pairs.map(|pairs| pairs.round() as u64);
    join.note_estimate(pairs, samples.records_by_side());

    let has_surplus =
        join.threshold.is_none() || pairs.unwrap_or(0) / SURPLUS_WORTH_SEARCHING > most_pairs;
    let places = join.pairs_of_each().filter(|_| has_surplus);
    if let Some(places) = places {
        // Left records that seek their nearest are the ones that visit.
        samples.fill_cells_with(Side::Right);
        if plan.sides.broadcast == Some(Side::Left) {
            plan.sides.shuffle_both()?;
        }
        let usual_distance;
        (trial, usual_distance) = Trial::of_nearest(space, &keys, &samples, places)?;
        threshold = threshold.min(NEAR_SHARE * usual_distance);
        keys = space.scale_keys(&key_values, &samples.mixed(), threshold);
    }
    let reducers = plan.reducers_for(trial.total_work(&samples) / 1e9);

    let cells = match (settings.partition, space.shared_bins()) {
        (Partition::Keys, _) | (_, None) => {
            let rows = samples
                .members
                .views()
                .map(|record| space.measure(&keys, record).row);
            let room = Room::new(space, resources);
            Cells::Cuts(cut_by_work(
                &rows.collect_vec(),
                &samples,
                &trial,
                reducers,
                &room,
            ))
        }
        (Partition::Diamond, _) => Cells::Grid(HoughGrid::diamond(domain, settings.grid_side)),
        (Partition::Quantile, Some(bins)) => {
            let mut shares = Vec::new();
            let points = samples.members.views().map(|record| {
                bins.ground
                    .list_shares(HistogramRef::from_bytes(record), &mut shares);
                hough::coordinates(&bins.projections.all, &shares).collect()
            });
            Cells::Grid(HoughGrid::quantile(
                &points.collect_vec(),
                settings.grid_side,
            ))
        }
    };
    let (bounds, member_side) = (settings.cell_bounds.clone(), samples.member_side);
    Ok((
        CellLayout {
            threshold,
            keys,
            cells,
            bounds,
            member_side,
        },
        Forecast {
            samples,
            trial,
            reducers,
            seeks_nearest: places.is_some(),
        },
    ))
}

/// Cuts the members into cells that are each a small part of one reducer's work and of its room.
fn cut_by_work(
    rows: &[KeyRow],
    samples: &Samples,
    trial: &Trial,
    reducers: u32,
    room: &Room,
) -> KeyCuts {
    let members = &samples.members;
    let mut work = vec![trial.record_work * members.scale(); rows.len()];
    // The trial's probes are few, so a pair's work counts where its member is.
    for pair in &trial.weighed {
        work[pair.member as usize] += trial.scale * f64::from(pair.work);
    }
    let reducers = reducers as usize;
    let for_balance = if reducers > 1 {
        (CELLS_PER_REDUCER * reducers).max(LEAST_CELLS)
    } else {
        0
    };
    let cells_per_work = for_balance as f64 / work.iter().sum::<f64>();
    let blocks = room.blocks_for(members.scale(), members.scale() * members.mean_bytes());
    // A cell may come out half as large again as planned, and should still fit a block.
    let weights = work
        .iter()
        .map(|work| (work * cells_per_work).max(1.5 * blocks))
        .collect_vec();
    let cells = (weights.iter().sum::<f64>().round() as usize).next_multiple_of(reducers);
    KeyCuts::new(
        &mut rows.iter().zip(weights).collect_vec(),
        cells.min(MAX_CELLS),
    )
}
