//! Counts the keys that each two records share in some buckets.

use std::process::ExitCode;

use simjoin::measures::jaccard::{JaccardPlan, keys};
use simjoin::streaming;

fn main() -> ExitCode {
    streaming::run(|input, output| keys::reduce(&JaccardPlan::load()?, input, output))
}
