//! The Hadoop Streaming protocol: framing, key groups, counters and status lines.
//!
//! A line is an ASCII key, a tab, and base64 of bincode. A key's first byte says what [`Kind`] of value
//! follows, so one job's output can mix kinds and a stage can pass on those it does not use.

pub mod codec;
mod combiner;
mod key;
mod kind;
mod lines;
mod outbox;
mod pack;
mod pieces;
mod reader;
mod reporter;
mod shelf;
pub mod sorter;
mod spool;
pub mod task;
#[cfg(test)]
mod tests;
mod writer;

use std::io;
use std::process::ExitCode;

use anyhow::Result;
pub use key::{MAX_REDUCERS, partition, routed_key};
pub use kind::{Key, Kind};
pub use lines::{Line, RawLines};
pub use outbox::Outbox;
pub use pack::{LINE_BYTES, Pack};
pub use pieces::{LONG_LINES_COUNTER, MAX_LINE_BYTES, Piece};
pub use reader::Reader;
pub use reporter::{Report, count, heartbeat};
pub use shelf::Shelf;
pub use spool::Spool;
pub use writer::Writer;

/// Runs a stage on stdin and stdout: the whole `main` of a mapper or reducer.
pub fn run(stage: impl FnOnce(&mut Reader, &mut Writer) -> Result<()>) -> ExitCode {
    serve(|output| {
        let mut input = Reader::new(io::stdin());
        stage(&mut input, output)?;
        // Hadoop fails a task that stops reading early, even if it exits with 0.
        input.drain()
    })
}

/// The whole `main` of a combiner. Long lines pass it by.
pub fn run_combiner(stage: impl FnOnce(&mut Reader, &mut Writer) -> Result<()>) -> ExitCode {
    serve(|output| combiner::combine(stage, RawLines::new(io::stdin()), output))
}

fn serve(work: impl FnOnce(&mut Writer) -> Result<()>) -> ExitCode {
    return_large_buffers();
    let attempt = || {
        let mut output = Writer::stdout()?;
        work(&mut output)?;
        output.flush()?;
        if output.long_lines() > 0 {
            count(LONG_LINES_COUNTER, output.long_lines());
        }
        reporter::flush_counters()
    };
    match attempt() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            reporter::print_error(&error);
            ExitCode::FAILURE
        }
    }
}

/// Once a large buffer is freed, glibc takes later ones from its heap, where growing them copies and
/// freeing them leaves holes. A fixed threshold keeps a stage's memory at what it holds.
fn return_large_buffers() {
    #[cfg(target_env = "gnu")]
    // SAFETY: `mallopt` takes no pointers, and no other thread runs yet.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 4 << 20);
    }
}
