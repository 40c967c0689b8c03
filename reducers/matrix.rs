//! Sorts a matrix's entries, and writes its rows as batches.

use std::process::ExitCode;

use clap::Parser;
use simjoin::ingest::IngestPlan;
use simjoin::ingest::matrix::ranges;
use simjoin::ingest::reading::SideFlag;
use simjoin::streaming;

fn main() -> ExitCode {
    let SideFlag { side } = SideFlag::parse();
    streaming::run(|input, output| ranges::reduce(&IngestPlan::load()?, side, input, output))
}
