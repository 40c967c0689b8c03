//! The steps between the cosine chain's jobs: how to partition, and how to share out the work.

mod costs;
mod kernel;
pub mod paper;
mod profile;
mod sampled;

use anyhow::{Result, ensure};
use costs::Schedule;
pub use kernel::{accumulation, are_sparse, by_value, is_dense};
pub use profile::{Profile, block_of, sample_size};

use super::layout::{Direction, SegmentLayout, Segmentation, Tasks};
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

/// Chooses the segments. If the layout has no tasks yet, it needs pilots, and then [`route`].
///
/// `records` opens the records job's output, which only the paper's methods read.
pub fn partition(
    plan: &CosinePlan,
    profile: &mut Profile,
    rows: &Rows,
    records: impl Fn() -> Result<Reader>,
) -> Result<SegmentLayout> {
    let settings = &plan.measure;
    let mut layout = SegmentLayout {
        ranking: std::mem::take(&mut profile.ranking),
        indexed_side: profile.indexed_side,
        segmentation: Segmentation::Hashed(1),
        direction: Direction::Parity,
        pilots: None,
        tasks: Tasks::default(),
    };
    let max_terms = (plan.resources.data_bytes() / TERM_BYTES) as f64;
    let (segments, tiles) = costs::best_tiling(profile);
    if profile.members.sample.records == 0 {
        tile(&mut layout, segments, tiles);
    } else if settings.partitioning != Partitioning::Sampled {
        let (total, entries) = (rows.total(layout.indexed_side), profile.members.entries);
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
        layout.for_each_vector(rows, &mut records()?, |side, label, vector| {
            if side == layout.indexed_side {
                vectors[label.row as usize] = Some(vector.clone());
            }
            Ok(())
        })?;
        layout.segmentation = paper::partition(&vectors, settings.partitioning, settings.segments);
    } else {
        let wanted = settings
            .segments
            .unwrap_or(SEGMENTS_PER_REDUCER * profile.reducers);
        let pays = settings.segments.is_some() || tiles.copies > COPIES_WORTH_PILOTS;
        if pays && profile.pilot_terms(wanted) <= max_terms {
            layout.segmentation = sampled::cut(profile, wanted)?;
        } else {
            tile(&mut layout, segments, tiles);
        }
    }
    Ok(layout)
}

/// Gives a layout its pilots, and tasks by what the sample does with them. It falls back on tiles
/// if the pilots did not fit, or if tiles are cheaper and the user did not choose the segments.
pub fn route(
    plan: &CosinePlan,
    profile: &Profile,
    layout: &mut SegmentLayout,
    pilots: Option<PilotIndex>,
) -> Result<()> {
    let (segments, tiles) = costs::best_tiling(profile);
    layout.pilots = pilots;
    if layout.pilots.is_some() {
        let schedule = sampled::schedule(profile, layout)?;
        if plan.measure.has_chosen_segments() || schedule.cost < tiles.cost {
            layout.tasks = schedule.tasks;
            return Ok(());
        }
    }
    tile(layout, segments, tiles);
    Ok(())
}

fn tile(layout: &mut SegmentLayout, segments: u32, schedule: Schedule) {
    layout.segmentation = Segmentation::Hashed(segments);
    layout.direction = Direction::Parity;
    layout.pilots = None;
    layout.tasks = schedule.tasks;
}
