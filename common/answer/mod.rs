//! From pairs to the answer that a user asked for. Nothing here knows how a pair was found.

mod columns;
pub mod distinct;
pub mod groups;
pub mod histograms;
pub mod link;
mod listing;
pub mod marks;
pub mod pack;
mod print;
pub mod repeats;
pub mod report;
mod settings;
pub mod shards;
pub mod sort;

pub use print::{LINES_COUNTER, write_csv};
pub use settings::{AnswerPlan, Mode, OutputFormat, OutputSettings};
