//! Shares out the hashes of ids, so that equal ones meet.

use std::process::ExitCode;

use simjoin::ingest::{IngestPlan, ids};
use simjoin::streaming;

fn main() -> ExitCode {
    streaming::run(|input, output| ids::share_out(&IngestPlan::load()?.resources, input, output))
}
