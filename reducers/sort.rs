//! Sorts pairs, adds what the answer shows of their records, and prints them or passes them on.

use std::process::ExitCode;

use clap::Parser;
use simjoin::answer::sort::Pass;
use simjoin::answer::{AnswerPlan, sort};
use simjoin::records::Rows;
use simjoin::streaming;

fn main() -> ExitCode {
    let pass = Pass::parse();
    streaming::run(|input, output| {
        sort::reduce(&AnswerPlan::load()?, &Rows::load()?, pass, input, output)
    })
}
