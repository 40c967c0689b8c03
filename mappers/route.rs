//! Prunes cells, and sends each record to its own cell and to those that are left.

use std::process::ExitCode;

use clap::Parser;
use simjoin::measures::emd::jobs::{LAYOUT_FILE, PassFlags, ROUTES_FILE, route};
use simjoin::streaming::{self, codec};
use simjoin::with_emd_context;

fn main() -> ExitCode {
    let PassFlags { pass } = PassFlags::parse();
    streaming::run(|input, output| {
        let routes = codec::load(ROUTES_FILE)?;
        with_emd_context!(|context| {
            let layout = codec::load(LAYOUT_FILE)?;
            route::map(&context, &layout, &routes, pass, input, output)
        })
    })
}
