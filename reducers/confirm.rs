//! Compares candidate photos pixel by pixel, and names the photo that each copy belongs to.

use std::process::ExitCode;

use clap::Parser;
use simjoin::answer::AnswerPlan;
use simjoin::answer::groups::confirm;
use simjoin::ingest::FetchFlags;
use simjoin::streaming;

fn main() -> ExitCode {
    let FetchFlags { fetch } = FetchFlags::parse();
    streaming::run(|input, output| confirm::reduce(&AnswerPlan::load()?, &fetch, input, output))
}
