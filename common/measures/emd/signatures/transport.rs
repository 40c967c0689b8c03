//! A pair of signatures with several axes: two more bounds, and the solver.

use std::array::from_fn;
use std::cmp::Ordering;

use itertools::iproduct;
use multiversion::multiversion;

use super::cloud::{Cloud, Slice};
use super::geometry::Geometry;
use super::line;
use crate::base::lanes::{smaller, whole};
use crate::measures::emd::residual::{Residual, difference};
use crate::measures::emd::solver::{Costs, Solver};
use crate::records::signature::SignatureRef;

/// What is left to move between two signatures once the mass on the points that they share stays
/// put. Under a metric, that leaves the distance unchanged.
pub(super) struct Transport {
    clouds: Clouds,
    slices: [Slice; 2],
    row: Vec<[f64; 4]>,
    sink_prices: Vec<[f64; 4]>,
    problem: Residual,
    solver: Solver,
}

struct Clouds {
    geometry: Geometry,
    give: Cloud,
    take: Cloud,
}

impl Transport {
    pub fn new(geometry: Geometry) -> Self {
        let (give, take) = Default::default();
        Self {
            clouds: Clouds {
                geometry,
                give,
                take,
            },
            slices: Default::default(),
            row: Vec::new(),
            sink_prices: Vec::new(),
            problem: Residual::default(),
            solver: Solver::default(),
        }
    }

    pub fn set(&mut self, left: SignatureRef, right: SignatureRef) {
        let Clouds { give, take, .. } = &mut self.clouds;
        give.set(left);
        take.set(right);
        let (mut source, mut sink, mut shares_points) = (0, 0, false);
        while source < give.points() && sink < take.points() {
            let order = give.compare(source, take, sink);
            if order == Ordering::Equal {
                let surplus = difference(give.masses[source], take.masses[sink]);
                (give.masses[source], take.masses[sink]) = (surplus, -surplus);
                shares_points = true;
            }
            source += usize::from(order.is_le());
            sink += usize::from(order.is_ge());
        }
        if shares_points {
            give.drop_empty();
            take.drop_empty();
        }
    }

    /// The points on the smaller side.
    pub fn fewer_points(&self) -> usize {
        self.clouds.give.points().min(self.clouds.take.points())
    }

    /// The number of costs in the problem.
    pub fn size(&self) -> usize {
        self.clouds.give.points() * self.clouds.take.points()
    }

    /// The sliced bound, for a problem that is not empty. Projecting on a direction of length 1 in
    /// the dual norm lengthens no move. The directions are the axes, which combine as in an outline,
    /// and the diagonals of neighbouring axes.
    pub fn sliced_bound(&mut self) -> f64 {
        let Clouds {
            geometry,
            give,
            take,
        } = &self.clouds;
        let mut along = |place: &dyn Fn(&Cloud, usize) -> f64| {
            let [left, right] = &mut self.slices;
            left.set(give, |at| place(give, at));
            right.set(take, |at| place(take, at));
            line::distance(left.steps(), right.steps())
        };
        let place =
            |cloud: &Cloud, axis, at: usize| geometry.straightened(axis, cloud.axis(axis)[at]);
        let axes = (0..geometry.axes).map(|axis| along(&|cloud, at| place(cloud, axis, at)));
        let mut bound = geometry.norm(axes);
        for (axis, sign) in iproduct!(1..geometry.axes, [1.0, -1.0]) {
            let moved =
                along(&|cloud, at| place(cloud, axis - 1, at) + sign * place(cloud, axis, at));
            bound = bound.max(geometry.diagonal_scale(2) * moved);
        }
        // A slice has mass 1.
        bound
            * give
                .masses
                .iter()
                .sum::<f64>()
                .min(take.masses.iter().sum())
    }

    /// The nearest-point bound, for a problem that is not empty. Each source pays at least the way
    /// to its nearest sink, and each sink at least the least of what that leaves of its costs.
    /// These prices are a feasible dual.
    pub fn nearest_bound(&mut self) -> f64 {
        nearest_bound(&self.clouds, &mut self.row, &mut self.sink_prices)
    }

    /// The distance, or `None` as soon as it is proven to be above `limit`.
    pub fn solve(&mut self, limit: f64) -> Option<f64> {
        let Residual { give, take } = &mut self.problem;
        for (piles, cloud) in [(give, &self.clouds.give), (take, &self.clouds.take)] {
            piles.bins.clear();
            piles.bins.extend(0..cloud.points() as u16);
            piles.masses.clone_from(&cloud.masses);
        }
        self.solver.solve(&self.clouds, &self.problem, limit)
    }

    /// The largest distance among all the points of a pair. It takes the place of the problem.
    pub fn diameter(&mut self, left: SignatureRef, right: SignatureRef) -> f64 {
        let Clouds {
            geometry,
            give,
            take,
        } = &mut self.clouds;
        give.set(left);
        take.set(right);
        let mut largest = 0.0;
        for (from, to) in [(&*give, &*give), (give, take), (take, take)] {
            self.row.resize(to.width() / 4, [0.0; 4]);
            for point in 0..from.points() {
                from.costs(geometry, point, to, &mut self.row);
                largest = self
                    .row
                    .as_flattened()
                    .iter()
                    .copied()
                    .fold(largest, f64::max);
            }
        }
        largest
    }
}

/// Costs are worked out when asked for, so that only the solver holds them all.
impl Costs for Clouds {
    #[inline(always)]
    fn cost(&self, from: usize, to: usize) -> f64 {
        self.give.cost(&self.geometry, from, &self.take, to)
    }

    #[inline(always)]
    fn load_row(&self, from: usize, sinks: &[u16], row: &mut [[f64; 4]]) {
        debug_assert_eq!(sinks.len(), self.take.points());
        self.give.costs(&self.geometry, from, &self.take, row);
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn nearest_bound(clouds: &Clouds, row: &mut Vec<[f64; 4]>, sink_prices: &mut Vec<[f64; 4]>) -> f64 {
    let Clouds {
        geometry,
        give,
        take,
    } = clouds;
    row.resize(take.width() / 4, [0.0; 4]);
    sink_prices.clear();
    sink_prices.resize(row.len(), [f64::INFINITY; 4]);
    let mut bound = 0.0;
    for (source, mass) in give.masses.iter().enumerate() {
        give.costs(geometry, source, take, row);
        let mut nearest = [f64::INFINITY; 4];
        for costs in row.iter() {
            nearest = from_fn(|lane| smaller(nearest[lane], costs[lane]));
        }
        let [a, b, c, d] = whole(nearest);
        let price = smaller(smaller(a, c), smaller(b, d));
        bound += mass * price;
        for (prices, costs) in sink_prices.iter_mut().zip(row.iter()) {
            *prices = from_fn(|lane| smaller(prices[lane], costs[lane] - price));
        }
    }
    let sinks = take.masses.iter().zip(sink_prices.as_flattened());
    bound + sinks.map(|(mass, price)| mass * price).sum::<f64>()
}
