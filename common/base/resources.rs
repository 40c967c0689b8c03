//! The memory and the tasks that a job may use.

use serde::{Deserialize, Serialize};

/// No plan takes more of a cluster, unless the user asks.
pub const MOST_SLOTS: u32 = 1024;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Resources {
    /// The budget of one task, in bytes.
    pub memory: usize,
    /// The user's `--reducers`.
    pub reducers: Option<u32>,
    /// Of this machine, on the local engine.
    pub cores: Option<u32>,
    /// How many tasks the cluster's queue can run at once, if it says.
    pub slots: Option<u32>,
}

impl Resources {
    /// What a stage may fill with data. The rest of the budget is its code and its line buffers.
    pub fn data_bytes(&self) -> usize {
        self.memory / 8 * 5
    }

    /// How many reducers to prepare for before the work is known.
    pub fn likely_reducers(&self) -> Option<usize> {
        self.reducers
            .or(self.cores)
            .or(self.slots)
            .map(|count| count as usize)
    }

    /// Reducers for a job that is about `seconds` of work for one core.
    pub fn reducers_for(&self, seconds: f64) -> u32 {
        // A task must be worth its start: a few processes here, a container on a cluster.
        let worthwhile = |seconds_each: f64| (seconds / seconds_each).ceil().max(1.0) as u32;
        self.reducers.unwrap_or(match self.cores {
            Some(cores) => worthwhile(0.01).min(cores),
            None => worthwhile(5.0).min(self.slots.unwrap_or(MOST_SLOTS)),
        })
    }
}
