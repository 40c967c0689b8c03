//! The independent-minimisation bound (after Assent et al.), on the residuals.
//!
//! Each source ships to its cheapest sinks, at most a sink's whole demand to each, and ignores the
//! other sources. Every real flow obeys those caps, so it costs no less. In dual form, any price
//! u_i gives source i the bound a_i u_i - sum_j b_j max(0, u_i - c_ij), so a poor price is only weak.
//!
//! Two additions make it much tighter:
//! - That bound uses each cost only up to u_i. The sinks then do the same on what is left,
//!   max(0, c_ij - u_i), and the two bounds add up.
//! - Costs are first tilted to c_ij - t_i + t_j, with t falling in the direction that the centroid
//!   moves. This changes the cost of every flow by one known amount, and stops sources from
//!   shipping against the tide.

use std::array::from_fn;

use super::f32_margin;
use crate::base::lanes::{larger, smaller, whole};
use crate::measures::emd::ground::Ground;
use crate::measures::emd::ground::projection::Projections;
use crate::measures::emd::residual::{Piles, Residual};
use crate::records::histogram::MAX_BINS;

const LANES: usize = 8;
type Lanes = [f32; LANES];

/// How many of its cheapest partners a pile looks at to set its price.
const CHOICES: usize = 4;

/// The slope of the tilt. From 0.3 to 0.6 all prune about as well.
const SLOPE: f32 = 0.4;

const TAG: u32 = MAX_BINS as u32 - 1;

#[derive(Debug)]
pub struct Independent<'a> {
    ground: &'a Ground,
    /// Each bin's positions on the first frame of projections, in diameters.
    positions: Vec<[f32; 4]>,
    sides: [PileLanes; 2],
    costs: Vec<Lanes>,
}

/// One side of the residual, padded with empty piles to whole vectors.
#[derive(Debug, Default)]
struct PileLanes {
    piles: usize,
    bins: Vec<u16>,
    masses: Vec<f32>,
    /// What has been taken off every cost of a pile: its tilt, and later its price.
    rebates: Vec<f32>,
}

impl PileLanes {
    #[inline(always)]
    fn load(&mut self, piles: &Piles) {
        self.piles = piles.len();
        let padded = piles.len().next_multiple_of(LANES);
        self.bins.clone_from(&piles.bins);
        self.bins.resize(padded, 0);
        self.masses.clear();
        self.masses
            .extend(piles.masses.iter().map(|&mass| mass as f32));
        self.masses.resize(padded, 0.0);
    }
}

impl<'a> Independent<'a> {
    pub fn new(ground: &'a Ground, projections: &Projections) -> Self {
        let ground = ground.for_bounds();
        let frame = projections.frames.first().map_or(&[][..], Vec::as_slice);
        let position = |bin: usize, axis: usize| {
            let line = frame.get(axis).map(|&line| &projections.all[line]);
            line.map_or(0.0, |line| (line.positions[bin] / ground.diameter()) as f32)
        };
        let positions = (0..ground.bins()).map(|bin| from_fn(|axis| position(bin, axis)));
        Self {
            ground,
            positions: positions.collect(),
            sides: Default::default(),
            costs: Vec::new(),
        }
    }

    /// The residual must not be empty.
    #[inline(always)]
    pub fn exceeds(&mut self, residual: &Residual, limit: f64) -> bool {
        let limit = limit / self.ground.diameter() + f32_margin(residual);
        self.sides[0].load(&residual.give);
        self.sides[1].load(&residual.take);
        let mut bound = self.tilt();
        let [give, take] = &mut self.sides;
        bound += ship(self.ground, give, take, &mut self.costs);
        bound > limit || bound + ship(self.ground, take, give, &mut self.costs) > limit
    }

    /// Sets the first rebates, and returns what they take off the cost of every flow.
    #[inline(always)]
    fn tilt(&mut self) -> f64 {
        let mut drift = [0.0f32; 4];
        for (side, sign) in self.sides.iter().zip([1.0, -1.0]) {
            for (&bin, mass) in side.bins.iter().zip(&side.masses) {
                let position = self.positions[usize::from(bin)];
                drift = from_fn(|axis| drift[axis] + sign * mass * position[axis]);
            }
        }
        // The frame's positions never move farther than the cost, so tilted costs stay positive.
        let drift = whole(drift);
        let length = drift
            .iter()
            .map(|part| part * part)
            .sum::<f32>()
            .sqrt()
            .max(1e-15);
        let mut total = 0.0;
        for (side, sign) in self.sides.iter_mut().zip([1.0, -1.0]) {
            let slope = drift.map(|part| sign * SLOPE * part / length);
            side.rebates.clear();
            side.rebates.extend(side.bins.iter().map(|&bin| {
                let [a, b, c, d] =
                    from_fn(|axis| slope[axis] * self.positions[usize::from(bin)][axis]);
                (a + c) + (b + d)
            }));
            total += side
                .rebates
                .iter()
                .zip(&side.masses)
                .map(|(a, b)| a * b)
                .sum::<f32>();
        }
        total.into()
    }
}

/// Prices each pile of `from` against the caps of `to`, and returns the bound that this gives.
/// A vector lane is a pile of `from`.
#[inline(always)]
fn ship(ground: &Ground, from: &mut PileLanes, to: &PileLanes, costs: &mut Vec<Lanes>) -> f64 {
    let scale = 1.0 / ground.diameter();

    costs.resize(to.piles, [0.0; LANES]);
    let mut total = 0.0;
    let piles = from
        .bins
        .as_chunks::<LANES>()
        .0
        .iter()
        .zip(from.masses.as_chunks::<LANES>().0);
    for ((bins, masses), rebates) in piles.zip(from.rebates.as_chunks_mut::<LANES>().0) {
        // The cheapest few in order, each with its partner's number in its last bits.
        let mut cheapest = [[f32::MAX; LANES]; CHOICES];
        let partners = costs.iter_mut().zip(to.bins.iter().zip(&to.rebates));
        for (partner, (costs, (&bin, rebate))) in partners.enumerate() {
            let row = ground.costs().row(bin.into());
            let full: [f64; LANES] = from_fn(|lane| row[usize::from(bins[lane])]);
            *costs =
                from_fn(|lane| larger((full[lane] * scale) as f32 - rebates[lane] - rebate, 0.0));
            let mut next = costs.map(|cost| f32::from_bits(cost.to_bits() & !TAG | partner as u32));
            for kept in &mut cheapest {
                (*kept, next) = (
                    from_fn(|lane| smaller(kept[lane], next[lane])),
                    from_fn(|lane| larger(kept[lane], next[lane])),
                );
            }
        }

        let cheapest = whole(cheapest);
        let (mut prices, mut room) = (cheapest[0], [0.0; LANES]);
        for choice in 1..CHOICES.min(to.piles) {
            let partner = |lane: usize| (cheapest[choice - 1][lane].to_bits() & TAG) as usize;
            room = from_fn(|lane| room[lane] + to.masses[partner(lane)]);
            let next = cheapest[choice];
            prices = from_fn(|lane| {
                if room[lane] < masses[lane] {
                    next[lane]
                } else {
                    prices[lane]
                }
            });
        }

        let prices = whole(prices);
        let mut bounds: Lanes = from_fn(|lane| masses[lane] * prices[lane]);
        for (costs, cap) in costs.iter().zip(&to.masses) {
            bounds = from_fn(|lane| bounds[lane] - cap * larger(prices[lane] - costs[lane], 0.0));
        }
        *rebates = from_fn(|lane| rebates[lane] + prices[lane]);
        total += f64::from(whole(bounds).iter().sum::<f32>());
    }
    total
}
