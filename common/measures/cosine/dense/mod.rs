//! The exact cosine join of dense rows.
//!
//! A [`DensePlan`] is made once, from a sample. Each task makes an [`Encoder`] of it, pushes rows into
//! [`Block`]s and joins them. A pair of rows passes three tests, each dearer than the last: their
//! heads in 8 bits, all their dimensions in 8 bits, and the f64 score. `head` and `code` say why
//! the first two never drop a true pair.

mod axes;
mod block;
mod code;
mod cost;
mod encoder;
mod head;
mod kernel;
mod matrix;
mod pass;
mod plan;
mod planner;
mod scan;
mod score;
mod table;
#[cfg(test)]
mod tests;
mod trial;

pub(super) use block::Block;
pub(super) use cost::Shape;
pub(super) use encoder::Encoder;
pub(super) use kernel::Kernel;
pub(super) use plan::{DensePlan, Estimate};
