//! Empties each record that repeats an earlier one.

use std::process::ExitCode;

use clap::Parser;
use simjoin::answer::distinct;
use simjoin::answer::marks::RepeatedRows;
use simjoin::records::Rows;
use simjoin::streaming;

#[derive(Parser)]
struct Flags {
    /// Put the records on the right side
    #[arg(long)]
    mirror: bool,
}

fn main() -> ExitCode {
    let Flags { mirror } = Flags::parse();
    streaming::run(|input, output| {
        distinct::map(
            &Rows::load()?,
            &RepeatedRows::load()?,
            mirror,
            input,
            output,
        )
    })
}
