//! Sends vectors to the tiles that compare them.

use std::process::ExitCode;

use simjoin::measures::cosine::CosinePlan;
use simjoin::measures::cosine::tiles::{self, TileLayout};
use simjoin::records::Rows;
use simjoin::streaming;

fn main() -> ExitCode {
    streaming::run(|input, output| {
        tiles::map(
            &CosinePlan::load()?.resources,
            &TileLayout::load()?,
            &Rows::load()?,
            input,
            output,
        )
    })
}
