//! The planning steps that make records of photos and of measurements.

use std::fs;

use anyhow::{Context, Result};
use clap::Subcommand;
use itertools::Itertools;
use simjoin::answer::histograms::GROUND_TABLE_FILE;
use simjoin::ingest::measurements::{self, Grid};
use simjoin::ingest::reading::SURVEY_FILE;
use simjoin::ingest::{IngestPlan, Raw, bin_order, common_columns};
use simjoin::measures::emd::ground::{Ground, Points};
use simjoin::measures::emd::jobs::GROUND_FILE;
use simjoin::streaming::codec;

use crate::datasets::fetched;

#[derive(Subcommand)]
pub enum Step {
    /// From the fetched surveys, choose the columns to compare, the order of a table's bins, or the bins
    /// for measurements
    Survey { surveys: Vec<String> },
    /// Write the bins as CSV, or for values that wrap around the costs between them
    GroundTable,
}

pub fn run(step: Step) -> Result<()> {
    let plan = IngestPlan::load()?;
    match step {
        Step::Survey { surveys } if plan.input.compares_common_columns => codec::save(
            SURVEY_FILE,
            &common_columns::choose(&plan.input, &mut fetched(&surveys)?)?,
        ),
        Step::Survey { surveys } if plan.input.raw.is_none() => codec::save(
            SURVEY_FILE,
            &bin_order::first_names(&mut fetched(&surveys)?)?,
        ),
        Step::Survey { surveys } => {
            let grid = measurements::choose_grid(&plan.input, &mut fetched(&surveys)?)?;
            codec::save(GROUND_FILE, &ground_of(&grid)?)?;
            codec::save(SURVEY_FILE, &grid)
        }
        Step::GroundTable => {
            let rows = match plan
                .input
                .raw
                .as_ref()
                .context("the input has its own bins")?
            {
                Raw::Photos(settings) => settings.description.points(),
                Raw::Measurements(settings) => {
                    let grid: Grid = codec::load(SURVEY_FILE)?;
                    settings
                        .period
                        .map_or_else(|| grid.points(), |_| grid.costs())
                }
            };
            let lines = rows.iter().map(|row| row.iter().join(",") + "\n");
            Ok(fs::write(GROUND_TABLE_FILE, lines.collect::<String>())?)
        }
    }
}

fn ground_of(grid: &Grid) -> Result<Ground> {
    let numbered = |rows: Vec<Vec<f64>>| (1..).zip(rows).collect_vec();
    match grid.is_periodic() {
        true => Ok(Ground::from_costs(&numbered(grid.costs()))?.0),
        false => Ground::from_points(Points::from_rows(&numbered(grid.points()), grid.metric)?),
    }
}
