//! Finds the pairs among the sets of some clusters.

use std::process::ExitCode;

use simjoin::measures::jaccard::{JaccardPlan, join};
use simjoin::streaming;

fn main() -> ExitCode {
    streaming::run(|input, output| join::reduce(&JaccardPlan::load()?, input, output))
}
