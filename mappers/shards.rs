//! Copies input files without the records that are left out.

use std::process::ExitCode;

use clap::Parser;
use simjoin::answer::{AnswerPlan, shards};
use simjoin::streaming;

#[derive(Parser)]
struct Flags {
    /// The command that prints files, given their URIs
    #[arg(last = true)]
    fetch: Vec<String>,
}

fn main() -> ExitCode {
    let Flags { fetch } = Flags::parse();
    streaming::run(|input, _| shards::map(&AnswerPlan::load()?, &fetch, input))
}
