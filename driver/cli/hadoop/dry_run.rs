//! What `--dry-run` prints.

use std::fs;
use std::path::{self, Path};

use anyhow::{Context, Result};

use super::client;
use crate::call::Call;
use crate::shell::quoted;

/// The commands that the chain has noted in `scratch`, and around them the driver's own work.
pub fn dry_run_script(call: &Call, scratch: &Path, programs: &Path) -> Result<String> {
    let commands =
        fs::read_to_string(scratch.join("commands.sh")).context("the chain noted no commands")?;
    let mut script =
        String::from("# Paste all of this into bash. It removes its folders when it succeeds.\n");
    script += &format!("(\nset -eo pipefail\ncd {}\n", quoted(scratch));
    for (name, value) in client::environment() {
        script += &format!("export {name}={}\n", quoted(value));
    }
    script += "source scripts/engines/hadoop/logging.sh\n";
    script += &commands;
    let print = match call.plan.output.packed_as {
        Some(_) => format!("{} print-packed", quoted(programs.join("simjoin-plan"))),
        None => "cat result/part-*".into(),
    };
    match call.output.as_ref().filter(|path| *path != "-") {
        _ if call.output_uri().is_some() => {}
        Some(path) => script += &format!("{print} >{}\n", quoted(path::absolute(path)?)),
        None => script += &format!("{print}\n"),
    }
    Ok(script + &format!("rm -r {}\n)\n", quoted(scratch)))
}
