//! Finds where a split of CSV may start inside a row, or the keys in a split of JSON Lines.

use std::process::ExitCode;

use clap::Parser;
use simjoin::ingest::reading::SideFlag;
use simjoin::ingest::{IngestPlan, outline};
use simjoin::streaming;

fn main() -> ExitCode {
    let SideFlag { side } = SideFlag::parse();
    streaming::run(|_, output| outline::map(IngestPlan::load()?.input.side(side)?, output))
}
