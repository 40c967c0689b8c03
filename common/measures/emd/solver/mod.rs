//! The exact solver: a transport simplex that allocates nothing once it has warmed up.
//!
//! Pivots are free of rounding. Masses become 50-bit integers, and costs are rounded to 42 bits,
//! so that sums of them are exact in f64. Each source then gets a crumb of extra mass (Orden's
//! perturbation), after which no tree arc is ever empty. So every pivot lowers the cost, no basis
//! comes twice, and the search ends at a proven optimum without a tolerance or an iteration cap.
//! That flow is priced at the unrounded costs, which is within 5e-13 of the problem's largest cost
//! of the true optimum. No step depends on the CPU or on the limit, so neither do the bits of the result.

mod basis;
pub mod line;
mod pricing;
mod start;

use std::array::from_fn;

use basis::Basis;
use multiversion::multiversion;
use pricing::{Aligned, FAR, Quad, cheapest, lowest, position_in, tagged};

use super::ground::CostMatrix;
use super::residual::{Piles, Residual};
use crate::base::lanes::larger;

/// The low bits of an integer mass, which hold the crumbs: twice as many as there can be sources.
const CRUMB_BITS: u32 = 12;

/// An offer is weighed by no less, so that it does not vanish.
const LEAST_WEIGHT: f64 = 1e-9;

/// What it costs to move a unit of mass from a source to a sink.
pub trait Costs {
    fn cost(&self, from: usize, to: usize) -> f64;

    /// Sets `row` to a source's costs to all the sinks, padded with its cost to the first.
    fn load_row(&self, from: usize, sinks: &[u16], row: &mut [[f64; 4]]);
}

impl Costs for CostMatrix {
    #[inline(always)]
    fn cost(&self, from: usize, to: usize) -> f64 {
        self.row(from)[to]
    }

    #[inline(always)]
    fn load_row(&self, from: usize, sinks: &[u16], row: &mut [[f64; 4]]) {
        let (costs, (full, rest)) = (self.row(from), sinks.as_chunks::<4>());
        for (quad, bins) in row.iter_mut().zip(full) {
            *quad = from_fn(|lane| costs[usize::from(bins[lane])]);
        }
        if let Some(last) = row.get_mut(full.len()) {
            *last = from_fn(|lane| costs[usize::from(*rest.get(lane).unwrap_or(&sinks[0]))]);
        }
    }
}

#[derive(Debug, Default)]
pub struct Solver {
    /// Rounded costs: a row for each source, padded with `FAR` to `quads` vectors.
    costs: Aligned,
    quads: usize,
    /// The mass that each node has yet to send or receive while the first basis is built.
    unplaced: Vec<i64>,
    /// The mass that the integer 1 stands for, above the crumbs.
    unit: f64,
    /// For each source, its most promising arc.
    offers: Vec<Quad>,
    basis: Basis,
}

impl Solver {
    /// The least cost of the transport, or `None` as soon as it is proven to be above `limit`.
    /// A cost above the limit may also be returned.
    pub fn solve(&mut self, costs: &impl Costs, problem: &Residual, limit: f64) -> Option<f64> {
        let Residual { give, take } = problem;
        let spread = |piles: &Piles, cost: &dyn Fn(usize) -> f64| {
            piles.iter().map(|(bin, mass)| mass * cost(bin)).sum()
        };
        match (give.len(), take.len()) {
            (0, _) | (_, 0) => Some(0.0),
            (1, _) => Some(spread(take, &|to| costs.cost(give.bins[0].into(), to))),
            (_, 1) => Some(spread(give, &|from| costs.cost(from, take.bins[0].into()))),
            _ => optimise(self, costs, problem, limit).then(|| {
                self.flows(problem)
                    .map(|(from, to, mass)| mass * costs.cost(from, to))
                    .sum()
            }),
        }
    }

    /// A value for each bin, no farther apart than the bins are, whose mean over the mass given
    /// exceeds its mean over the mass taken by the least cost. The first property comes from the
    /// triangle inequality alone, whatever the potentials are.
    pub fn dual(&mut self, costs: &CostMatrix, problem: &Residual) -> Vec<f64> {
        if problem.is_empty() {
            return vec![0.0; costs.size()];
        }
        optimise(self, costs, problem, f64::INFINITY);
        let mut values = vec![f64::INFINITY; costs.size()];
        for (&sink, potential) in problem.take.bins.iter().zip(&self.basis.potential) {
            for (value, cost) in values.iter_mut().zip(costs.row(sink.into())) {
                *value = value.min(cost + potential);
            }
        }
        values
    }

    /// The arcs of the current basis: source bin, sink bin and mass.
    fn flows(&self, problem: &Residual) -> impl Iterator<Item = (usize, usize, f64)> {
        self.basis.order[1..].iter().map(|&node| {
            let (source, sink) = self.arc_above(node.into());
            let units =
                (self.basis.flow[usize::from(node)] + (1 << (CRUMB_BITS - 1))) >> CRUMB_BITS;
            let (from, to) = (problem.give.bins[source], problem.take.bins[sink]);
            (from.into(), to.into(), units as f64 * self.unit)
        })
    }

    #[inline(always)]
    fn first_source(&self) -> usize {
        4 * self.quads
    }

    /// The source and sink of the arc from a node to its parent.
    #[inline(always)]
    fn arc_above(&self, node: usize) -> (usize, usize) {
        let parent = usize::from(self.basis.parent[node]);
        (node.max(parent) - self.first_source(), node.min(parent))
    }

    #[inline(always)]
    fn row(&self, source: usize) -> &[Quad] {
        &self.costs.quads()[source * self.quads..][..self.quads]
    }

    #[inline(always)]
    fn sink_potentials(&self) -> &[Quad] {
        self.basis.potential[..self.first_source()].as_chunks().0
    }

    /// Sets each source's offer to what its lowest reduced cost could save, and returns a lower
    /// bound: the dual value once each source's potential is lowered as far as feasibility asks.
    #[inline(always)]
    fn price_all(&mut self, Residual { give, take }: &Residual) -> f64 {
        let sinks = take.masses.iter().zip(&self.basis.potential);
        let mut bound = -sinks.map(|(mass, potential)| mass * potential).sum::<f64>();
        for (source, mass) in give.masses.iter().enumerate() {
            let feasible = lowest(self.row(source), self.sink_potentials());
            bound += mass * feasible;
            let reduced = feasible - self.basis.potential[self.first_source() + source];
            self.offers.as_flattened_mut()[source] =
                tagged(reduced * larger(*mass, LEAST_WEIGHT), source);
        }
        bound
    }

    /// Pivots on the sources with the best offers, and says whether there were any.
    #[inline(always)]
    fn improve(&mut self, most_sources: usize) -> bool {
        for tried in 0..most_sources {
            let best = cheapest(&self.offers, None, 0.0);
            if best >= 0.0 {
                return tried > 0;
            }
            let source = position_in(best);
            self.offers.as_flattened_mut()[source] = FAR;
            let node = self.first_source() + source;
            let own = self.basis.potential[node];
            let sink = position_in(cheapest(
                self.row(source),
                Some(self.sink_potentials()),
                own,
            ));
            let reduced = self.row(source).as_flattened()[sink] + self.basis.potential[sink] - own;
            if reduced < 0.0 {
                self.basis.pivot(node as u16, sink as u16, reduced);
            }
        }
        true
    }
}

/// Leaves an optimal basis in the solver, unless the cost is proven to be above `limit` first.
#[multiversion(targets(
    "x86_64+avx512f+avx512bw+avx512dq+avx512vl+bmi1+bmi2",
    "x86_64+avx2+bmi1+bmi2"
))]
fn optimise<C: Costs>(solver: &mut Solver, costs: &C, problem: &Residual, limit: f64) -> bool {
    solver.start(costs, problem);
    while solver.price_all(problem) <= limit {
        if !solver.improve(2 + problem.give.len() / 4) {
            solver.basis.list_in_order();
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests;
