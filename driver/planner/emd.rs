//! The planning steps of the EMD chain.

use anyhow::Result;
use clap::Subcommand;
use simjoin::measures::emd::jobs::domain::Domain;
use simjoin::measures::emd::jobs::{Context, LAYOUT_FILE, ROUTES_FILE, summaries};
use simjoin::measures::emd::metric_space::MetricSpace;
use simjoin::measures::emd::planning::{Forecast, plan_layout, plan_routes};
use simjoin::streaming::codec;
use simjoin::with_emd_context;

use crate::datasets::fetched;

const FORECAST_FILE: &str = "forecast.bin";

#[derive(Subcommand)]
pub enum Step {
    /// Choose the dual keys and the cells from the sample; print what the join seeks: `pairs` or `nearest`
    Cells,
    /// Share the cells among reducers, and print how many there are. Without the dataset of their
    /// summaries, print `summaries` instead, unless the sample holds every record
    Group { cells: Option<String> },
}

pub fn run(step: Step) -> Result<()> {
    with_emd_context!(|context| run_in(*context, step))
}

fn run_in(mut context: Context<impl MetricSpace>, step: Step) -> Result<()> {
    match step {
        Step::Cells => {
            let domain = Domain::merged(&context, &mut fetched(&["domain"])?, None)?;
            if !domain.reaches_far {
                context.space.assume_far_bins_empty();
            }
            let Context { plan, space, .. } = &mut context;
            let (ranges, samples) = (
                domain.ranges.clone(),
                domain.into_samples(plan.join.is_self_join),
            );
            let (layout, forecast) = plan_layout(space, plan, &ranges, samples)?;
            println!(
                "{}",
                if forecast.seeks_nearest {
                    "nearest"
                } else {
                    "pairs"
                }
            );
            codec::save(LAYOUT_FILE, &layout)?;
            codec::save(FORECAST_FILE, &forecast)
        }
        Step::Group { cells } => {
            let Context { plan, space, room } = &context;
            let (layout, forecast): (_, Forecast) =
                (codec::load(LAYOUT_FILE)?, codec::load(FORECAST_FILE)?);
            let cells = match (cells, forecast.all_members()) {
                (Some(cells), _) => summaries::read(&context, &mut fetched(&[cells])?)?,
                (None, Some(members)) => summaries::of_whole_sample(&context, &layout, members)?,
                (None, None) => {
                    println!("summaries");
                    return Ok(());
                }
            };
            let routes = plan_routes(
                space,
                &layout,
                &forecast,
                plan.measure.grouping,
                room,
                &cells,
            );
            if routes.reducer_of_block.len() > 1 {
                context.plan.sides.shuffle_both()?;
            }
            println!("{}", routes.reducers);
            codec::save(ROUTES_FILE, &routes)
        }
    }
}
