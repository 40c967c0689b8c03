//! A bit for each bucket of a wide sketch, which rules most candidates out on an eighth of the memory.
//!
//! Only the buckets that a member occupies add to its dot product with a probe. Its norm is 1, so by
//! Cauchy-Schwarz the product is at most the probe's norm within those buckets.

use std::array::from_fn;

use multiversion::multiversion;

use crate::base::prefetch::prefetch;
use crate::measures::cosine::sketch::UNIT;

/// A narrower sketch is as quick to read as its outline.
const LEAST_WIDTH: usize = 128;
/// A probe's squares are rounded up to this many bits, each of which is counted on its own.
const PLANES: usize = 3;
const AHEAD: usize = 24;

pub struct Outlines {
    /// As many for each member as a plane has.
    words: Vec<u64>,
    /// Of the probe at hand: for each word of buckets, each bit of their rounded squares.
    planes: Vec<[u64; PLANES]>,
    least: u32,
}

impl Outlines {
    pub fn of(sketches: &[u8], width: usize) -> Option<Self> {
        (width >= LEAST_WIDTH).then(|| Self {
            words: (sketches.as_chunks().0.iter())
                .map(|buckets| bits(buckets, u8::MAX))
                .collect(),
            planes: vec![[0; PLANES]; width / 64],
            least: 0,
        })
    }

    pub fn start_probe(&mut self, sketch: &[u8], limit: f64) {
        let step = set_planes(&mut self.planes, sketch);
        self.least = ((limit.max(0.0) * f64::from(UNIT)).powi(2) / f64::from(step)) as u32;
    }

    /// Moves to the front the `candidates` whose bound reaches the limit, and counts them.
    pub fn keep_close(&self, candidates: &mut [u32]) -> usize {
        keep_close(self, candidates)
    }
}

/// Which bytes have any of `wanted`.
#[inline(always)]
fn bits(bytes: &[u8; 64], wanted: u8) -> u64 {
    let places = bytes.iter().enumerate();
    places.fold(0, |word, (at, byte)| {
        word | u64::from(byte & wanted != 0) << at
    })
}

/// Returns the square that a rounded square of 1 stands for.
#[multiversion(targets("x86_64+avx2"))]
fn set_planes(planes: &mut [[u64; PLANES]], sketch: &[u8]) -> f32 {
    let square = |byte: u8| f32::from(byte) * f32::from(byte);
    let largest = square(sketch.iter().copied().max().unwrap_or(0));
    let step = (largest / ((1 << PLANES) - 1) as f32).floor() + 1.0;
    for (planes, buckets) in planes.iter_mut().zip(sketch.as_chunks::<64>().0) {
        // These whole numbers are so small that no quotient is rounded to a whole one.
        let levels =
            from_fn(|at| ((square(buckets[at]) / step).ceil() + 8_388_608.0).to_bits() as u8);
        *planes = from_fn(|plane| bits(&levels, 1 << plane));
    }
    step
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512vpopcntdq", "x86_64+avx2+popcnt"))]
fn keep_close(outlines: &Outlines, candidates: &mut [u32]) -> usize {
    match outlines.planes.len() {
        2 => keep_close_at::<2>(outlines, candidates),
        4 => keep_close_at::<4>(outlines, candidates),
        8 => keep_close_at::<8>(outlines, candidates),
        _ => keep_close_at::<16>(outlines, candidates),
    }
}

#[inline(always)]
fn keep_close_at<const WORDS: usize>(outlines: &Outlines, candidates: &mut [u32]) -> usize {
    let members = outlines.words.as_chunks::<WORDS>().0;
    let planes: [[u64; WORDS]; PLANES] =
        from_fn(|plane| from_fn(|word| outlines.planes[word][plane]));
    let fetch = |&candidate: &u32| prefetch(&members[candidate as usize]);
    candidates.iter().take(AHEAD).for_each(fetch);
    let mut kept = 0;
    for at in 0..candidates.len() {
        if let Some(later) = candidates.get(at + AHEAD) {
            fetch(later);
        }
        let candidate = candidates[at];
        let words = members[candidate as usize];
        let squares: [u64; WORDS] = from_fn(|word| {
            let shared = |plane: usize| u64::from((words[word] & planes[plane][word]).count_ones());
            (0..PLANES).map(|plane| shared(plane) << plane).sum()
        });
        candidates[kept] = candidate;
        kept += usize::from(squares.iter().sum::<u64>() >= outlines.least.into());
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::measures::cosine::score;
    use crate::measures::cosine::sketch::Sketcher;
    use crate::measures::cosine::testing::{random_vectors, sketch_of};

    #[test]
    fn the_bound_is_never_under_the_cosine() {
        let vectors = random_vectors(5, 120);
        for width in [128, 256, 512, 1024] {
            let mut sketcher = Sketcher::new(1e6, 0.5, width);
            let sketches = vectors.iter().flat_map(|y| sketch_of(&mut sketcher, y));
            let sketches: Vec<_> = sketches.collect();
            let (mut outlines, mut dropped) = (Outlines::of(&sketches, width).unwrap(), 0);
            for (x, probe) in vectors.iter().zip(sketches.chunks(width)) {
                for (candidate, y) in (0..).zip(&vectors) {
                    outlines.start_probe(probe, score(x, y) - 1e-6);
                    assert_eq!(outlines.keep_close(&mut [candidate]), 1);
                    outlines.start_probe(probe, 0.9);
                    dropped += 1 - outlines.keep_close(&mut [candidate]);
                }
            }
            assert!(dropped > vectors.len().pow(2) / 3);
        }
    }
}
