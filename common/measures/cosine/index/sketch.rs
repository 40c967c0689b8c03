//! A few bytes for each vector, whose dot product bounds the cosine from above.
//!
//! Features fall into buckets, and a sketch holds each bucket's norm, rounded up. Within a bucket
//! `x.y <= |x| |y|` (Cauchy-Schwarz), for weights of either sign, and the buckets add up to the
//! whole.

use multiversion::multiversion;

use crate::base::lanes::whole;
use crate::base::prefetch::prefetch;
use crate::records::vector::PackedVector;

/// A norm of 1 as a byte.
const UNIT: f32 = 127.0;
const LANES: usize = 32;
pub const MAX_WIDTH: usize = 1024;

#[derive(Clone)]
pub struct Sketcher {
    squares: Vec<f32>,
}

/// A feature's bucket among `1 << bits`.
#[inline(always)]
pub fn bucket_of(feature: u64, bits: u32) -> usize {
    (feature.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - bits)) as usize
}

impl Sketcher {
    /// Unrelated vectors get a bound near `spread / width`, where `spread` is the square of their
    /// L1 norm. The width is the least that puts this well under `limit`, within `max_width`.
    pub fn new(mean_spread: f64, limit: f64, max_width: usize) -> Self {
        let wanted = (2.5 * mean_spread / limit.max(0.01)) as usize;
        let allowed = 1 << max_width.clamp(LANES, MAX_WIDTH).ilog2();
        Self {
            squares: vec![0.0; wanted.next_power_of_two().clamp(LANES, allowed)],
        }
    }

    pub fn width(&self) -> usize {
        self.squares.len()
    }

    pub fn draw(&mut self, vector: PackedVector, sketch: &mut [u8]) {
        draw(&mut self.squares, vector, sketch);
    }

    /// The sketches of the vectors, one after another.
    #[cfg(test)]
    pub fn draw_all(mut self, vectors: &[crate::records::vector::Vector]) -> Vec<u8> {
        let mut sketches = vec![0; vectors.len() * self.width()];
        for (vector, sketch) in vectors.iter().zip(sketches.chunks_mut(self.width())) {
            vector.with_packed(|packed| self.draw(packed, sketch));
        }
        sketches
    }
}

/// Adds each weight's square to its bucket, and returns the share of a sum that rounding may have lost.
#[inline(always)]
pub fn add_squares(squares: &mut [f32], vector: PackedVector) -> f32 {
    let bits = squares.len().ilog2();
    for entry in vector.entries() {
        squares[bucket_of(entry.feature, bits)] += (entry.weight * entry.weight) as f32;
    }
    // An f32 sum loses at most one rounding for each term.
    (vector.bytes().len() / 8 + 2) as f32 * f32::EPSILON
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl", "x86_64+avx2"))]
fn draw(squares: &mut [f32], vector: PackedVector, sketch: &mut [u8]) {
    let scale = UNIT * (1.0 + add_squares(squares, vector));
    for (byte, square) in sketch.iter_mut().zip(squares) {
        let norm = (std::mem::take(square).sqrt() * scale).ceil();
        // Adding 2^23 leaves a small whole number in the low bits, and vectorises where `as` does not.
        *byte = ((if norm < UNIT { norm } else { UNIT }) + 8_388_608.0).to_bits() as u8;
    }
}

/// How many candidates ahead [`keep_close`] asks for sketches. Its caller asks for the first so many.
#[inline(always)]
pub fn fetched_ahead(width: usize) -> usize {
    (2048 >> width.ilog2()).clamp(4, 24)
}

/// Moves to the front the `candidates` whose bound against `probe` reaches `limit`, and counts them.
#[multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
pub fn keep_close(sketches: &[u8], probe: &[u8], limit: f64, candidates: &mut [u32]) -> usize {
    let least = (limit * f64::from(UNIT * UNIT)).floor() as i32;
    match probe.len() {
        32 => keep_close_at::<32>(sketches, probe, least, candidates),
        64 => keep_close_at::<64>(sketches, probe, least, candidates),
        128 => keep_close_at::<128>(sketches, probe, least, candidates),
        256 => keep_close_at::<256>(sketches, probe, least, candidates),
        512 => keep_close_at::<512>(sketches, probe, least, candidates),
        _ => keep_close_at::<MAX_WIDTH>(sketches, probe, least, candidates),
    }
}

#[inline(always)]
fn keep_close_at<const WIDTH: usize>(
    sketches: &[u8],
    probe: &[u8],
    least: i32,
    candidates: &mut [u32],
) -> usize {
    let sketches = sketches.as_chunks::<WIDTH>().0;
    let probe = probe.as_chunks::<WIDTH>().0[0].map(i16::from);
    let fetch = |&candidate: &u32| prefetch(&sketches[candidate as usize]);
    let ahead = fetched_ahead(WIDTH);
    let mut kept = 0;
    for at in 0..candidates.len() {
        if let Some(later) = candidates.get(at + ahead) {
            fetch(later);
        }
        let candidate = candidates[at];
        let products = whole(&probe).iter().zip(&sketches[candidate as usize]);
        let bound: i32 = products.map(|(&a, &b)| i32::from(a) * i32::from(b)).sum();
        candidates[kept] = candidate;
        kept += usize::from(bound >= least);
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::measures::cosine::score;
    use crate::measures::cosine::testing::random_vectors;

    #[test]
    fn the_bound_is_never_under_the_cosine() {
        let vectors = random_vectors(4, 120);
        for width in [32, 64, 128, 256, 512, 1024] {
            let sketches = Sketcher::new(1e6, 0.5, width).draw_all(&vectors);
            let mut dropped = 0;
            for (x, probe) in vectors.iter().zip(sketches.chunks(width)) {
                for (candidate, y) in (0..).zip(&vectors) {
                    assert_eq!(
                        keep_close(&sketches, probe, score(x, y) - 1e-6, &mut [candidate]),
                        1
                    );
                    dropped += 1 - keep_close(&sketches, probe, 0.8, &mut [candidate]);
                }
            }
            assert!(dropped > vectors.len().pow(2) / 2);
        }
    }
}
