//! Copies input files without the records that are left out.

use std::process::ExitCode;

use clap::Parser;
use simjoin::answer::{AnswerPlan, shards};
use simjoin::ingest::FetchFlags;
use simjoin::streaming;

fn main() -> ExitCode {
    let FetchFlags { fetch } = FetchFlags::parse();
    streaming::run(|input, _| shards::map(&AnswerPlan::load()?, &fetch, input))
}
