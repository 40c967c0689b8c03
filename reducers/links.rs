//! Links the records that share enough keys to be a pair.

use std::process::ExitCode;

use simjoin::measures::jaccard::{JaccardPlan, links};
use simjoin::streaming;

fn main() -> ExitCode {
    streaming::run(|input, output| links::reduce(&JaccardPlan::load()?, input, output))
}
