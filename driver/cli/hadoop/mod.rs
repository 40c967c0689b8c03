//! The driver's part of the Hadoop engine: what is found and checked before the chain starts.

mod capacity;
mod client;
pub mod cluster;
pub mod dry_run;
mod install;
pub mod options;
mod output;
mod properties;
pub mod run;
pub mod uri;
