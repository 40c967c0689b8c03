//! Brings each record's counts of shared keys together.

use std::process::ExitCode;

use simjoin::measures::jaccard::{JaccardPlan, links};
use simjoin::streaming;

fn main() -> ExitCode {
    streaming::run(|input, output| links::map(&JaccardPlan::load()?, input, output))
}
