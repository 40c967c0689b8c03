//! Samples the members of the sets.

use std::process::ExitCode;

use clap::Parser;
use simjoin::measures::jaccard::{JaccardPlan, common};
use simjoin::streaming;

#[derive(Parser)]
struct Flags {
    /// Sample one batch in this many
    #[arg(long)]
    step: u64,
}

fn main() -> ExitCode {
    let flags = Flags::parse();
    streaming::run(|input, output| common::map(&JaccardPlan::load()?, flags.step, input, output))
}
