//! Pairs: how they are scored and ranked, and the writer that a join fills.

mod best;
mod leaders;
pub mod load;
pub mod round;
pub mod score;
mod settings;
mod sides;
mod writer;

pub use leaders::Leaders;
pub use score::{Scale, Scoring, write_score};
pub use settings::{JoinPlan, JoinSettings, Needed};
pub use sides::Sides;
pub use writer::{PAIRS, PAIRS_COUNTER, Pair, PairWriter, UNLISTED_COUNTER, pairs_written};
