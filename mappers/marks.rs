//! Turns repeats into a bit for each row. It is the reducer too.

use std::process::ExitCode;

use simjoin::answer::{AnswerPlan, marks};
use simjoin::streaming;

fn main() -> ExitCode {
    streaming::run(|input, output| marks::merge(&AnswerPlan::load()?.resources, input, output))
}
