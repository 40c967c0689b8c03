//! The steps between the cosine chain's jobs: how to partition, and how to share out the work.

mod costs;
mod kernel;
pub mod paper;
mod profile;
mod sampled;

use anyhow::{Result, ensure};
pub use kernel::{accumulation, are_sparse, by_value, indexed_tiles, is_dense};
pub use profile::{Profile, sample_size};

use super::layout::{Direction, SegmentLayout, Tasks};
use super::pilot::TERM_BYTES;
use super::{Partitioning, PilotIndex};
use crate::base::wording::with_commas;
use crate::measures::cosine::CosinePlan;
use crate::records::Rows;
use crate::streaming::Reader;

/// Pilots cost a job, which pays only when they can save this many copies of each vector.
const COPIES_WORTH_PILOTS: f64 = 4.0;
/// Smaller segments have sharper pilots, and pack more evenly into reducers.
const SEGMENTS_PER_REDUCER: u32 = 4;

/// Chooses the segments, unless tiles are better. They then need pilots, and [`route`].
///
/// `records` opens the records job's output, which only the paper's methods read.
pub fn partition(
    plan: &CosinePlan,
    profile: &Profile,
    rows: &Rows,
    records: impl Fn() -> Result<Reader>,
) -> Result<Option<SegmentLayout>> {
    let settings = &plan.measure;
    let layout = |segmentation| SegmentLayout {
        ranking: profile.ranking.clone(),
        indexed_side: profile.indexed_side,
        segmentation,
        direction: Direction::Parity,
        pilots: None,
        tasks: Tasks::default(),
    };
    let max_terms = (plan.resources.data_bytes() / TERM_BYTES) as f64;
    if profile.members.sample.records == 0 {
        Ok(None)
    } else if settings.partitioning != Partitioning::Sampled {
        let (total, entries) = (rows.total(profile.indexed_side), profile.members.entries);
        let advice = "use --partition sampled, which has no limit";
        ensure!(
            total <= paper::MAX_RECORDS,
            "md, bmd and 1n take up to {} records: {advice}",
            with_commas(paper::MAX_RECORDS)
        );
        let needed =
            (entries / max_terms * plan.resources.memory as f64 / f64::from(1 << 20)).ceil();
        ensure!(
            entries <= max_terms,
            "md, bmd and 1n need --memory {needed}M for this input; or {advice}"
        );
        let mut vectors = vec![None; total as usize];
        profile
            .ranking
            .for_each_vector(rows, &mut records()?, |side, label, vector| {
                if side == profile.indexed_side {
                    vectors[label.row as usize] = Some(vector.clone());
                }
                Ok(())
            })?;
        Ok(Some(layout(paper::partition(
            &vectors,
            settings.partitioning,
            settings.segments,
        ))))
    } else {
        let wanted = settings
            .segments
            .unwrap_or(SEGMENTS_PER_REDUCER * profile.reducers);
        let pays = settings.segments.is_some()
            || costs::tiling(plan, profile).copies > COPIES_WORTH_PILOTS;
        let fits = || profile.pilot_terms(wanted) <= max_terms;
        Ok((pays && fits()).then(|| layout(sampled::cut(profile, wanted))))
    }
}

/// Gives a layout its pilots, and tasks by what the sample does with them. Returns false if tiles are
/// cheaper and the user did not choose the segments.
pub fn route(
    plan: &CosinePlan,
    profile: &Profile,
    layout: &mut SegmentLayout,
    pilots: PilotIndex,
) -> Result<bool> {
    layout.pilots = Some(pilots);
    let schedule = sampled::schedule(profile, layout)?;
    layout.tasks = schedule.tasks;
    // Tiles are even, so the busiest is the mean.
    Ok(plan.measure.has_chosen_segments()
        || schedule.cost < 2.0 * costs::tiling(plan, profile).seconds)
}
