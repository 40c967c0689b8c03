//! The Earth Mover's Distance join: MELODY-JOIN.

mod bin_space;
mod bounds;
pub mod cells;
pub mod ground;
pub mod index;
pub mod jobs;
pub mod keys;
pub mod metric_space;
pub mod planning;
pub mod refine;
pub mod residual;
pub mod room;
pub mod routes;
pub mod settings;
pub mod signatures;
pub mod solver;
#[cfg(test)]
mod testing;

use ground::Ground;
use ground::projection::Projections;

use crate::pairs::{Scale, Scoring};

pub fn scoring() -> Scoring {
    Scoring {
        name: "Earth Mover's Distance".into(),
        scale: Scale::Distance,
        is_symmetric: true,
    }
}

/// A ground distance, with the projections that the bounds and the grids use.
#[derive(Debug)]
pub struct Space {
    pub ground: Ground,
    pub projections: Projections,
}

impl Space {
    pub fn new(ground: Ground, projections: Option<usize>) -> Self {
        Self {
            projections: Projections::new(&ground, projections),
            ground,
        }
    }
}
