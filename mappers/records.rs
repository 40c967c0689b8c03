//! Parses a split of a format with one record to a line.

use std::process::ExitCode;

use clap::Parser;
use simjoin::ingest::reading::ReadFlags;
use simjoin::ingest::{IngestPlan, split};
use simjoin::streaming;

fn main() -> ExitCode {
    let flags = ReadFlags::parse();
    streaming::run(|_, output| split::map(IngestPlan::load()?, &flags, output))
}
