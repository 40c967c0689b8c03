//! Finds the pairs among the vectors of one tile.

use std::process::ExitCode;

use simjoin::measures::cosine::CosinePlan;
use simjoin::measures::cosine::tiles::{self, TileLayout};
use simjoin::records::Rows;
use simjoin::streaming;

fn main() -> ExitCode {
    streaming::run(|input, output| {
        tiles::reduce(
            &CosinePlan::load()?,
            TileLayout::load()?,
            &Rows::load()?,
            input,
            output,
        )
    })
}
