//! Writes gathered records as batches, in the order of their first rows.

use std::process::ExitCode;

use clap::Parser;
use simjoin::ingest::reading::SideFlag;
use simjoin::ingest::{IngestPlan, measurements, triples};
use simjoin::streaming;

fn main() -> ExitCode {
    let SideFlag { side } = SideFlag::parse();
    streaming::run(|input, output| {
        let plan = &IngestPlan::load()?;
        match plan.input.measurements() {
            Some(_) => measurements::records::write(plan, side, input, output),
            None => triples::write(plan, side, input, output),
        }
    })
}
