//! Sends the keys of each set's prefix to their buckets.

use std::process::ExitCode;

use clap::Parser;
use simjoin::measures::jaccard::{JaccardPlan, keys};
use simjoin::streaming;

#[derive(Parser)]
struct Flags {
    /// The fewest buckets to make
    #[arg(long)]
    buckets: u32,
}

fn main() -> ExitCode {
    let flags = Flags::parse();
    streaming::run(|input, output| keys::map(&JaccardPlan::load()?, flags.buckets, input, output))
}
