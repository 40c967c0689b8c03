//! Sends each set of candidate photos to one reducer, its best photo first.

use std::process::ExitCode;

use simjoin::answer::groups::confirm;
use simjoin::streaming;

fn main() -> ExitCode {
    streaming::run(confirm::map)
}
