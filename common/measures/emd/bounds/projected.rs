//! The projection bound: the area between two projected cumulative distributions.
//!
//! Each line is cut into at most 16 stretches, and the signed area is taken on each. That is at
//! most the whole area, and equal to it when the bins fall on at most 17 positions.

use std::array::from_fn;

use super::f32_margin;
use crate::base::lanes::whole;
use crate::measures::emd::ground::Ground;
use crate::measures::emd::ground::projection::{Projection, Projections};
use crate::measures::emd::residual::Residual;

const STRETCHES: usize = 16;

#[derive(Debug)]
pub struct Projected {
    /// For each projection and bin, how much of each stretch lies above the bin, in diameters.
    above: Vec<Vec<[f32; STRETCHES]>>,
    frames: Vec<Vec<usize>>,
    add_squares: bool,
    diameter: f64,
    piles: Vec<(u16, f32)>,
    areas: Vec<f32>,
}

impl Projected {
    pub fn new(ground: &Ground, projections: &Projections) -> Self {
        let diameter = ground.for_bounds().diameter();
        Self {
            above: projections
                .all
                .iter()
                .map(|line| stretches_above(line, diameter))
                .collect(),
            frames: projections.frames.clone(),
            add_squares: projections.add_squares,
            diameter,
            piles: Vec::new(),
            areas: vec![0.0; projections.all.len()],
        }
    }

    #[inline(always)]
    pub fn bound(&mut self, residual: &Residual) -> f64 {
        self.piles.clear();
        self.piles.extend(
            residual
                .give
                .iter()
                .map(|(bin, mass)| (bin as u16, mass as f32)),
        );
        self.piles.extend(
            residual
                .take
                .iter()
                .map(|(bin, mass)| (bin as u16, -mass as f32)),
        );
        for (area, above) in self.areas.iter_mut().zip(&self.above) {
            let mut sums = [0.0; STRETCHES];
            for &(bin, mass) in &self.piles {
                let lengths = &above[usize::from(bin)];
                sums = from_fn(|stretch| sums[stretch] + mass * lengths[stretch]);
            }
            let halves: [f32; 8] = whole(from_fn(|lane| sums[lane].abs() + sums[lane + 8].abs()));
            let [a, b, c, d] = from_fn(|lane| halves[lane] + halves[lane + 4]);
            let sum = (a + c) + (b + d);
            *area = if self.add_squares { sum * sum } else { sum };
        }
        let of_frame = |frame: &Vec<usize>| frame.iter().map(|&line| self.areas[line]).sum();
        let best = self.frames.iter().map(of_frame).fold(0.0, f32::max);
        let best = if self.add_squares { best.sqrt() } else { best };
        (f64::from(best) - f32_margin(residual)) * self.diameter
    }
}

fn stretches_above(line: &Projection, diameter: f64) -> Vec<[f32; STRETCHES]> {
    let mut stops = line.positions.clone();
    stops.sort_by(f64::total_cmp);
    stops.dedup_by(|next, kept| *next - *kept < 1e-9 * line.length);
    let ends: [f64; STRETCHES + 1] = from_fn(|end| stops[end * (stops.len() - 1) / STRETCHES]);
    let length = |position: f64, at: usize| (ends[at + 1] - ends[at].max(position)).max(0.0);
    let row = |&position: &f64| from_fn(|at| (length(position, at) / diameter) as f32);
    line.positions.iter().map(row).collect()
}
