//! Sends each record's fingerprint to where it meets those of its repeats.

use std::process::ExitCode;

use simjoin::answer::{AnswerPlan, repeats};
use simjoin::streaming;

fn main() -> ExitCode {
    streaming::run(|input, output| repeats::map(&AnswerPlan::load()?, input, output))
}
