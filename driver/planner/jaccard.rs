//! The planning steps of the Jaccard chain.

use anyhow::Result;
use clap::Subcommand;
use simjoin::measures::jaccard::layout::{self, Layout};
use simjoin::measures::jaccard::order::{ORDER_FILE, Order};
use simjoin::measures::jaccard::{JaccardPlan, common, keys};
use simjoin::records::Rows;
use simjoin::streaming::codec;

use crate::datasets::fetched;

#[derive(Subcommand)]
pub enum Step {
    /// Print one in how many batches are to be sampled
    Sampling,
    /// Print how many reducers are to count the sample's members
    SampleReducers,
    /// Order the members by how common the sample shows them to be
    Order,
    /// Print how many reducers are to link the records, or `none` if that would not pay
    Linking,
    /// Print how many buckets the keys need
    Buckets,
    /// Share out the clusters that a fetched dataset links, or else all records; print the reducers
    Clusters { links: Option<String> },
}

pub fn run(step: Step) -> Result<()> {
    let mut plan = JaccardPlan::load()?;
    match step {
        Step::Sampling => println!("{}", common::step(&plan)?),
        Step::SampleReducers => println!("{}", common::reducers(&plan)?),
        Step::Order => {
            let order = Order::collect(&plan.resources, || fetched(&["common"]))?;
            codec::save(ORDER_FILE, &order)?;
        }
        Step::Linking => {
            let rows = Rows::load()?;
            plan.step_down(&rows)?;
            plan.join.note_estimate(None, rows.totals());
            match layout::linking_reducers(&plan, &rows)? {
                Some(reducers) => println!("{reducers}"),
                None => println!("none"),
            }
        }
        Step::Buckets => println!("{}", keys::buckets(&plan)?),
        Step::Clusters { links } => {
            let layout = match links {
                Some(links) => Layout::of_links(&plan, &Rows::load()?, &mut fetched(&[links])?)?,
                None => Layout::of_all(&plan, &Rows::load()?)?,
            };
            println!("{}", layout.reducers);
        }
    }
    Ok(())
}
