//! From texts, or any named features, to vectors.
//!
//! The first job numbers terms in dictionaries that fit a task ([`Documents`]). The job `terms`
//! adds up their counts, and tells each dictionary what its numbers stand for ([`vocabulary`]). The job
//! `weigh` then makes the vectors ([`weigh`]). Terms are told apart by their bytes alone.

mod dictionary;
mod documents;
pub mod planning;
mod tokeniser;
pub mod vocabulary;
pub mod weigh;

pub use documents::{Document, Documents};
pub use tokeniser::Terms;
