//! Makes each id's rows one record.

use std::process::ExitCode;

use simjoin::ingest::{IngestPlan, measurements, triples};
use simjoin::streaming;

fn main() -> ExitCode {
    streaming::run(|input, output| {
        let plan = &IngestPlan::load()?;
        match plan.input.measurements() {
            Some(_) => measurements::records::gather(plan, input, output),
            None => triples::gather(plan, input, output),
        }
    })
}
