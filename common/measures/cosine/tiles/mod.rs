//! The join by tiles: the planner cuts all pairs into tiles, and each reducer looks at every pair of one.

mod block;
mod join;
mod layout;
mod route;

pub(super) use block::{Meeting, TileBlock};
pub use join::reduce;
pub(super) use layout::TileKernel;
pub use layout::{TILES_FILE, TileLayout};
pub use route::map;
