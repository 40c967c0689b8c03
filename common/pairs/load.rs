//! Each join reducer's work, measured by the task itself, as only that is the same on both engines.

use anyhow::Result;
use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};

use crate::streaming::{Kind, Writer, task};

pub const LOAD: Kind<ReducerLoad> = Kind::new('W');

/// Of one stage. A reducer that is a pipeline has several.
#[derive(Serialize, Deserialize)]
pub struct ReducerLoad {
    pub reducer: usize,
    pub reducers: usize,
    pub cpu_seconds: f64,
}

pub fn write_load(output: &mut Writer) -> Result<()> {
    let used = clock_gettime(ClockId::ProcessCPUTime);
    let load = ReducerLoad {
        reducer: task::number()?,
        reducers: task::reducers()? as usize,
        cpu_seconds: used.tv_sec as f64 + used.tv_nsec as f64 * 1e-9,
    };
    output.emit(LOAD, &load)
}
