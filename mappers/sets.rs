//! Sends each set to the tasks of its cluster.

use std::process::ExitCode;

use simjoin::measures::jaccard::{JaccardPlan, route};
use simjoin::streaming;

fn main() -> ExitCode {
    streaming::run(|input, output| route::map(&JaccardPlan::load()?, input, output))
}
