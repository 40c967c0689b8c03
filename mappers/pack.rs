//! Writes a split of the answer as a compressed file, or as Parquet.

use std::process::ExitCode;

use simjoin::answer::{AnswerPlan, pack};
use simjoin::records::Rows;
use simjoin::streaming;

fn main() -> ExitCode {
    streaming::run(|input, _| pack::map(&AnswerPlan::load()?, &Rows::load()?, input))
}
