//! Opens the listed files, for input that is not read in splits.

use std::process::ExitCode;

use clap::Parser;
use simjoin::ingest::reading::ReadFlags;
use simjoin::ingest::{IngestPlan, import};
use simjoin::streaming;

fn main() -> ExitCode {
    let flags = ReadFlags::parse();
    streaming::run(|input, output| import::map(&IngestPlan::load()?, &flags, input, output))
}
