//! The planning steps of the cosine chain.

use anyhow::{Context, Result};
use clap::Subcommand;
use simjoin::base::job_report::JobReport;
use simjoin::measures::cosine::features::SIDES;
use simjoin::measures::cosine::layout::{LAYOUT_FILE, SegmentLayout};
use simjoin::measures::cosine::pilot::PILOT_INDEX;
use simjoin::measures::cosine::planning::Profile;
use simjoin::measures::cosine::tiles::{TILES_FILE, TileLayout};
use simjoin::measures::cosine::{CosinePlan, planning};
use simjoin::records::Rows;
use simjoin::streaming::codec;

use crate::datasets::fetched;

#[derive(Subcommand)]
pub enum Step {
    /// Choose the kernel and the segments; print `tiles`, or `pilots` if those are needed, or else
    /// as `route` does
    Partition { vectors: Vec<String> },
    /// Print how many reducers the tiles take
    Tiles,
    /// Share the segments among reducers; print how many
    Route { pilots: String },
}

pub fn run(step: Step) -> Result<()> {
    match step {
        Step::Partition { vectors } => partition(&vectors)?,
        Step::Tiles => println!("{}", TileLayout::load()?.tiles.len()),
        Step::Route { pilots } => {
            let (plan, mut layout) = (CosinePlan::load()?, SegmentLayout::load()?);
            let profile = Profile::read(&plan, &mut fetched(&["features"])?)?;
            let pilots = fetched(&[pilots])?.next_value(PILOT_INDEX)?;
            planning::route(&plan, &profile, &mut layout, pilots)?;
            save(&layout)?;
        }
    }
    Ok(())
}

fn partition(vectors: &[String]) -> Result<()> {
    let (mut plan, rows) = (CosinePlan::load()?, Rows::load()?);
    plan.step_down(&rows)?;
    if plan.measure.has_chosen_segments() {
        plan.sides.shuffle_both()?;
    }
    let mut features = fetched(&["features"])?;
    let tiles = if planning::is_dense(&JobReport::load("features")?) {
        let sides = features.next_value(SIDES)?;
        TileLayout::dense(&plan, sides.context("the vectors were not sampled")?)?
    } else {
        let mut profile = Profile::read(&plan, &mut features)?;
        plan.join.note_estimate(profile.pairs, profile.records());
        if let Some(tiles) = planning::by_value(&plan, &profile) {
            tiles
        } else if let Some(tiles) = planning::accumulation(&plan, &profile)? {
            tiles
        } else {
            let vectors = || fetched(vectors);
            return save(&planning::partition(&plan, &mut profile, &rows, vectors)?);
        }
    };
    println!("tiles");
    codec::save(TILES_FILE, &tiles)
}

fn save(layout: &SegmentLayout) -> Result<()> {
    match layout.tasks.reducers {
        0 => println!("pilots"),
        reducers => println!("{reducers}"),
    }
    codec::save(LAYOUT_FILE, layout)
}
