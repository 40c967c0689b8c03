//! A signature with several axes, unpacked.

use std::array::from_fn;
use std::cmp::Ordering;

use super::geometry::{Geometry, around};
use super::line::{Places, Steps};
use crate::base::lanes::larger;
use crate::records::Metric;
use crate::records::signature::{SignatureRef, accumulate};

/// Points in rising order, with their masses.
#[derive(Default)]
pub(super) struct Cloud {
    /// For each axis, every point's coordinate, padded with the first point's to whole vectors.
    coordinates: Vec<Vec<f64>>,
    pub masses: Vec<f64>,
}

impl Cloud {
    #[inline(always)]
    pub fn set(&mut self, signature: SignatureRef) {
        signature.list_shares(&mut self.masses);
        self.coordinates.resize_with(signature.axes(), Vec::new);
        for (axis, coordinates) in self.coordinates.iter_mut().enumerate() {
            coordinates.clear();
            coordinates.extend(signature.coordinates(axis).iter());
        }
        self.pad();
    }

    /// Drops the points that have no mass.
    pub fn drop_empty(&mut self) {
        for coordinates in &mut self.coordinates {
            let mut masses = self.masses.iter();
            coordinates.retain(|_| masses.next().is_some_and(|&mass| mass > 0.0));
        }
        self.masses.retain(|&mass| mass > 0.0);
        self.pad();
    }

    #[inline(always)]
    fn pad(&mut self) {
        let width = self.width();
        for coordinates in self.coordinates.iter_mut().filter(|_| width > 0) {
            coordinates.resize(width, coordinates[0]);
        }
    }

    #[inline(always)]
    pub fn points(&self) -> usize {
        self.masses.len()
    }

    /// The points with their padding.
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.points().next_multiple_of(4)
    }

    #[inline(always)]
    pub fn axis(&self, axis: usize) -> &[f64] {
        &self.coordinates[axis]
    }

    #[inline(always)]
    pub fn compare(&self, point: usize, other: &Self, others_point: usize) -> Ordering {
        let axes = self.coordinates.iter().zip(&other.coordinates);
        let mut orders = axes.map(|(own, others)| own[point].total_cmp(&others[others_point]));
        orders
            .find(|order| order.is_ne())
            .unwrap_or(Ordering::Equal)
    }

    /// The distance between a point and one of `other`.
    #[inline(always)]
    pub fn cost(&self, geometry: &Geometry, from: usize, other: &Self, to: usize) -> f64 {
        geometry.norm((0..geometry.axes).map(|axis| {
            let (from, to) = (self.axis(axis)[from], other.axis(axis)[to]);
            geometry
                .period_of(axis)
                .map_or((from - to).abs(), |period| around(period, from, to))
        }))
    }

    /// Sets `costs` to the distances between a point and each of `other`, with its padding.
    #[inline(always)]
    pub fn costs(&self, geometry: &Geometry, from: usize, other: &Self, costs: &mut [[f64; 4]]) {
        match geometry.metric {
            Metric::L2 => {
                self.fold_gaps(geometry, from, other, costs, |sum, gap| sum + gap * gap);
                costs
                    .iter_mut()
                    .for_each(|quad| *quad = quad.map(f64::sqrt));
            }
            Metric::L1 => self.fold_gaps(geometry, from, other, costs, |sum, gap| sum + gap),
            Metric::Linf => self.fold_gaps(geometry, from, other, costs, larger),
        }
    }

    #[inline(always)]
    fn fold_gaps(
        &self,
        geometry: &Geometry,
        from: usize,
        other: &Self,
        costs: &mut [[f64; 4]],
        fold: impl Fn(f64, f64) -> f64,
    ) {
        let along = |axis: usize| (self.axis(axis)[from], other.axis(axis).as_chunks::<4>().0);
        let (from, quads) = along(0);
        for (cost, to) in costs.iter_mut().zip(quads) {
            *cost = match geometry.period {
                Some(period) => from_fn(|lane| fold(0.0, around(period, from, to[lane]))),
                None => from_fn(|lane| fold(0.0, (from - to[lane]).abs())),
            };
        }
        for (from, quads) in (1..geometry.axes).map(along) {
            for (cost, to) in costs.iter_mut().zip(quads) {
                *cost = from_fn(|lane| fold(cost[lane], (from - to[lane]).abs()));
            }
        }
    }
}

/// A cloud projected on a line.
#[derive(Default)]
pub(super) struct Slice {
    places: Vec<Placed>,
    levels: Vec<f64>,
}

struct Placed {
    place: f64,
    mass: f64,
}

impl Slice {
    pub fn set(&mut self, cloud: &Cloud, place_of: impl Fn(usize) -> f64) {
        let placed = |(at, &mass)| Placed {
            place: place_of(at),
            mass,
        };
        self.places.clear();
        self.places
            .extend(cloud.masses.iter().enumerate().map(placed));
        self.places.sort_by(|a, b| a.place.total_cmp(&b.place));
        self.levels.clear();
        self.levels.push(0.0);
        self.levels
            .extend(self.places.iter().map(|placed| placed.mass));
        accumulate(&mut self.levels);
    }

    pub fn steps(&self) -> Steps<'_, impl Places> {
        Steps {
            place: |at: usize| self.places[at].place,
            levels: &self.levels,
        }
    }
}
