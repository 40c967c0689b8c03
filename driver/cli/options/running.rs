//! Options about where and how the jobs run. None of them changes the answer.

use std::path::PathBuf;
use std::thread;

use clap::{Args, value_parser};
use simjoin::base::Resources;
use simjoin::streaming::MAX_REDUCERS;

use super::machine;
use crate::call::Engine;

const MEGABYTE: usize = 1 << 20;

#[derive(Args)]
#[command(next_help_heading = "Running")]
pub struct RunningOptions {
    /// Where the jobs run
    #[arg(long, env = "SIMJOIN_ENGINE", hide_env = true, default_value = "local")]
    pub engine: Engine,
    /// Reduce tasks per job [default: from the data and the machine]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=MAX_REDUCERS.into()))]
    reducers: Option<u32>,
    /// The memory budget of one task, such as 512M or 2G [default: up to 1G]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    memory: Option<usize>,
    /// Keep each job's output here (on Hadoop, a folder of the cluster), and resume from it
    #[arg(long, value_name = "DIR")]
    pub work_dir: Option<PathBuf>,
}

impl RunningOptions {
    pub fn resources(&self) -> Resources {
        if self.engine == Engine::Hadoop {
            // This machine says nothing about the nodes.
            return Resources {
                memory: self.memory.unwrap_or(1024 * MEGABYTE),
                reducers: self.reducers,
                cores: None,
                slots: None,
            };
        }
        let cores = thread::available_parallelism().map_or(1, |cores| cores.get());
        // Tasks on all cores together take at most half of the memory there is.
        let default_memory = (machine::memory() / 2 / cores).clamp(64 * MEGABYTE, 1024 * MEGABYTE);
        Resources {
            memory: self.memory.unwrap_or(default_memory),
            reducers: self.reducers,
            cores: Some(cores as u32),
            slots: None,
        }
    }
}

fn parse_size(text: &str) -> Result<usize, String> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = match text[number.len()..]
        .to_uppercase()
        .trim_end_matches("IB")
        .trim_end_matches('B')
    {
        "" => Some(1u64),
        "K" => Some(1 << 10),
        "M" => Some(1 << 20),
        "G" => Some(1 << 30),
        "T" => Some(1 << 40),
        _ => None,
    };
    match number
        .trim()
        .parse::<f64>()
        .ok()
        .zip(unit)
        .map(|(number, unit)| number * unit as f64)
    {
        Some(bytes) if (MEGABYTE as f64..=(1u64 << 40) as f64).contains(&bytes) => {
            Ok(bytes as usize)
        }
        _ => Err("expected a size from 1M to 1T, such as 512M or 2G".into()),
    }
}

#[test]
fn sizes_take_the_usual_spellings() {
    for text in [
        "512M",
        "512m",
        "512MB",
        "512 MiB",
        "0.5G",
        "524288k",
        "536870912",
    ] {
        assert_eq!(parse_size(text), Ok(512 * MEGABYTE), "{text}");
    }
    for text in ["", "512", "M", "-1G", "1X", "nan", "1e30G"] {
        assert!(parse_size(text).is_err(), "{text}");
    }
}
