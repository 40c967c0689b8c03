//! What Hadoop tells a task about itself.

use std::env;
use std::str::FromStr;

use anyhow::{Context, Result};

/// A property of the job, with `_` for each dot in its name.
pub fn property<T: FromStr>(name: &str) -> Result<T> {
    let value = env::var(name).ok().and_then(|text| text.parse().ok());
    value.with_context(|| format!("{name} is not set: this is not a task of a job"))
}

/// How many reducers the job has.
pub fn reducers() -> Result<u32> {
    property("mapreduce_job_reduces")
}

/// This task's place among the mappers, or among the reducers.
pub fn number() -> Result<usize> {
    property("mapreduce_task_partition")
}
