//! Finds the members that the sample has several times.

use std::process::ExitCode;

use simjoin::measures::jaccard::{JaccardPlan, common};
use simjoin::streaming;

fn main() -> ExitCode {
    streaming::run(|input, output| common::reduce(&JaccardPlan::load()?, input, output))
}
