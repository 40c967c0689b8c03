//! Finds the pairs among the records that meet here: an index, the bounds, then the exact solver.

use std::process::ExitCode;

use clap::Parser;
use simjoin::measures::emd::jobs::{LAYOUT_FILE, PassFlags, join};
use simjoin::streaming::{self, codec};
use simjoin::with_emd_context;

fn main() -> ExitCode {
    let PassFlags { pass } = PassFlags::parse();
    streaming::run(|input, output| {
        with_emd_context!(|context| join::reduce(
            &context,
            &codec::load(LAYOUT_FILE)?,
            pass,
            input,
            output
        ))
    })
}
