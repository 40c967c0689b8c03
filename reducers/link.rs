//! Picks one-to-one links from each record's best matches.

use std::process::ExitCode;

use simjoin::answer::{AnswerPlan, link};
use simjoin::records::Rows;
use simjoin::streaming;

fn main() -> ExitCode {
    streaming::run(|input, output| {
        link::reduce(&AnswerPlan::load()?, &Rows::load()?, input, output)
    })
}
