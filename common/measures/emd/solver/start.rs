//! The solver's start: the problem in exact numbers, and a good first basis.

use super::pricing::{FAR, cheapest, position_in, quads_for};
use super::{CRUMB_BITS, Costs, Solver};
use crate::base::lanes::{larger, whole};
use crate::measures::emd::residual::Residual;

/// How strongly the start favours outlying piles. From 1 to 2 all do about as well.
const OUTLIER_WEIGHT: f64 = 1.25;

impl Solver {
    #[inline(always)]
    pub(super) fn start(&mut self, costs: &impl Costs, problem: &Residual) {
        let moved = problem.give.total().max(problem.take.total()).max(1e-280);
        self.load_costs(costs, problem);
        self.load_masses(problem, moved);
        self.basis.reset(self.first_source() + problem.give.len());
        self.favour_outliers(problem, moved);
        self.ship_greedily(problem.give.len(), problem.take.len());
    }

    #[inline(always)]
    fn load_costs(&mut self, costs: &impl Costs, Residual { give, take }: &Residual) {
        self.quads = quads_for(take.len());
        let (rows, mut largest) = (self.costs.resized(give.len() * self.quads), [0.0; 4]);
        for (row, &from) in rows.chunks_exact_mut(self.quads).zip(&give.bins) {
            let (row, padding) = row.split_at_mut(take.len().div_ceil(4));
            padding.fill([0.0; 4]);
            costs.load_row(from.into(), &take.bins, row);
            for quad in row {
                largest = std::array::from_fn(|lane| larger(largest[lane], quad[lane]));
            }
        }
        // Adding and removing 2^10 times the next power of two leaves 42 bits.
        let rounder = 2048.0 * power_of_two_below(whole(largest).into_iter().fold(0.0, f64::max));
        for quad in rows {
            *quad = std::array::from_fn(|lane| (quad[lane] + rounder) - rounder);
        }
    }

    #[inline(always)]
    fn load_masses(&mut self, Residual { give, take }: &Residual, moved: f64) {
        self.unit = power_of_two_below(moved) / (1u64 << 49) as f64;
        let per_unit = 1.0 / self.unit;
        let units = |mass: &f64| ((mass * per_unit + 0.5) as i64).max(1) << CRUMB_BITS;
        self.unplaced.clear();
        self.unplaced.extend(take.masses.iter().map(units));
        self.unplaced.resize(self.first_source(), 0);
        self.unplaced.extend(give.masses.iter().map(units));

        // The lighter side makes up for rounding, and the first sink takes all the crumbs.
        let (sinks, sources) = self.unplaced.split_at_mut(4 * self.quads);
        let surplus = sources.iter().sum::<i64>() - sinks.iter().sum::<i64>();
        sinks[0] += surplus.max(0) + sources.len() as i64;
        sources[0] -= surplus.min(0);
        sources.iter_mut().for_each(|mass| *mass += 1);
    }

    /// Discounts each pile's arcs by its mean cost to the other side, much as in Russell's method.
    /// Outliers are then served first, instead of being left with the farthest partners.
    #[inline(always)]
    fn favour_outliers(&mut self, Residual { give, take }: &Residual, moved: f64) {
        let (sinks, sources) = self.basis.potential.split_at_mut(4 * self.quads);
        let (rows, scale) = (
            self.costs.quads().chunks_exact(self.quads),
            OUTLIER_WEIGHT / moved,
        );
        sinks.fill(0.0);
        for ((row, mass), own) in rows.zip(&give.masses).zip(sources) {
            let (row, weight) = (row.as_flattened(), scale * mass);
            sinks
                .iter_mut()
                .zip(row)
                .for_each(|(potential, cost)| *potential -= weight * cost);
            let mut sums = [0.0; 4];
            let (whole_quads, rest) = take.masses.as_chunks::<4>();
            for (costs, masses) in row.as_chunks::<4>().0.iter().zip(whole_quads) {
                sums = std::array::from_fn(|lane| sums[lane] + costs[lane] * masses[lane]);
            }
            let rest = rest
                .iter()
                .zip(&row[4 * whole_quads.len()..])
                .map(|(mass, cost)| mass * cost);
            *own = scale * whole(sums).into_iter().chain(rest).sum::<f64>();
        }
    }

    /// Builds the first basis by always filling the cheapest open arc. Each step exhausts one
    /// node, which hangs from the other; the last node is the root.
    #[inline(always)]
    fn ship_greedily(&mut self, sources: usize, sinks: usize) {
        let first_source = self.first_source();
        // A full sink is hidden by its potential. Padding stays hidden for good.
        self.basis.potential[sinks..first_source].fill(FAR);
        self.offers.clear();
        self.offers.resize(quads_for(sources), [FAR; 4]);
        for source in 0..sources {
            self.renew_offer(source);
        }
        let mut root = 0;
        while self.basis.order.len() < sources + sinks - 1 {
            let source = position_in(cheapest(&self.offers, None, 0.0));
            let sink = position_in(self.offers.as_flattened()[source]);
            if self.unplaced[sink] == 0 {
                self.renew_offer(source);
                continue;
            }
            let node = first_source + source;
            let (exhausted, other) = if self.unplaced[node] < self.unplaced[sink] {
                self.offers.as_flattened_mut()[source] = FAR;
                (node, sink)
            } else {
                self.basis.potential[sink] = FAR;
                self.renew_offer(source);
                (sink, node)
            };
            let amount = std::mem::take(&mut self.unplaced[exhausted]);
            self.unplaced[other] -= amount;
            self.basis.flow[exhausted] = amount;
            self.basis.parent[exhausted] = other as u16;
            self.basis.order.push(exhausted as u16);
            root = other;
        }
        self.basis.parent[root] = root as u16;
        self.basis.potential[root] = 0.0;
        self.basis.order.push(root as u16);
        self.basis.arrange();
        for at in 1..self.basis.order.len() {
            let node = usize::from(self.basis.order[at]);
            let (source, sink) = self.arc_above(node);
            let cost = self.row(source).as_flattened()[sink];
            let above = self.basis.potential[usize::from(self.basis.parent[node])];
            self.basis.potential[node] = above + if node == sink { -cost } else { cost };
        }
    }

    #[inline(always)]
    fn renew_offer(&mut self, source: usize) {
        let own = self.basis.potential[self.first_source() + source];
        let offer = cheapest(self.row(source), Some(self.sink_potentials()), own);
        self.offers.as_flattened_mut()[source] = offer;
    }
}

/// The largest power of two that is at most `value`, or 0 for 0.
#[inline(always)]
fn power_of_two_below(value: f64) -> f64 {
    f64::from_bits(value.to_bits() & 0x7ff << 52)
}
