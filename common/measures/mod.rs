//! The joins. Each has its own bounds, kernel, planning and stages, and knows nothing of the others.

pub mod cosine;
pub mod emd;
pub mod jaccard;
