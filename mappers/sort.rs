//! Sends each pair to the reducer that sorts its range of rows.

use std::process::ExitCode;

use clap::Parser;
use simjoin::answer::sort::Pass;
use simjoin::answer::{AnswerPlan, sort};
use simjoin::records::Rows;
use simjoin::streaming;

fn main() -> ExitCode {
    let pass = Pass::parse();
    streaming::run(|input, output| {
        sort::map(&AnswerPlan::load()?, &Rows::load()?, pass, input, output)
    })
}
