//! Vectors rounded to bytes, and the integer test that every true pair passes.
//!
//! Unit vectors with a cosine of at least `T` are within `r = sqrt(2 - 2T)` of each other, and so
//! are their heads. Give each code a radius: `r / 2`, plus its own measured distance from the
//! vector that it stands for. By the triangle inequality, the codes `a` and `b` of a pair obey
//!
//! `|a - b|^2 <= (radius(a) + radius(b))^2 <= 2 radius(a)^2 + 2 radius(b)^2`,
//!
//! which is `a.b >= floor(a) + floor(b)` with `floor(a) = |a|^2 / 2 - radius(a)^2`. A value too
//! large for a byte is clipped, and that only makes its own code's radius larger.
//!
//! A row may need its pairs within another distance `R`. With `E` the two errors together,
//! `(R + E)^2 / 2 = (r + E)^2 / 2 + (R^2 - r^2) / 2 + (R - r) E`, so the test is eased by a *slack*
//! that covers the last two terms. A slack counts on usual errors, and a code with a larger one
//! lowers its own floor for the rest.

use multiversion::multiversion;

use super::table::PagedTable;
use crate::base::prefetch::prefetch;
use crate::measures::cosine::floors::Bounds;
use crate::measures::cosine::score::SLACK;

/// Finer steps would be lost in the rounding of f32.
pub const MAX_SCALE: f32 = 1e7;
const LANES: usize = 16;
/// Covers the f32 roundings that are not measured: of the centred row, of the tail and of scaling.
/// Each is at most 6e-8 of a vector that is shorter than 5.
const ROUNDING: f64 = 1e-6;
/// No dot product, and no `|a|^2`, is larger than 16,384 * 127^2 < 2.7e8. A floor this low thus
/// passes every pair, as a lower one would, and sums stay within i32.
const LOWEST_FLOOR: f64 = -5e8;
/// Likewise for a slack.
const LARGEST_SLACK: f64 = 6e8;
/// The slack of a row that needs no pair.
pub const NO_PAIRS: i32 = -LARGEST_SLACK as i32;
/// Likewise more than any two sums differ by.
const LONGEST_REACH: f64 = 1e7;

/// How vectors become codes. Only codes of one rounding can be compared.
#[derive(Clone, Copy)]
pub struct Rounding {
    /// The steps in a length of 1.
    pub scale: f32,
    /// Values are clipped to this many steps either side of 0.
    pub limit: i8,
    /// No pair that is sought scores less.
    pub threshold: f64,
    /// The score at which the test needs no slack.
    pub usual_floor: f64,
}

/// How far apart the unit vectors of a pair can be. The second slack covers the scorer's error.
pub fn pair_distance(threshold: f64) -> f64 {
    (2.0 - 2.0 * (threshold - 2.0 * SLACK).clamp(0.0, 1.0)).sqrt()
}

/// The scale that takes `largest` to `limit`. Rounding by far less than a pair's distance gains
/// nothing, so the scale stops there and leaves room for rows unlike the sample.
pub fn fitting_scale(largest: f32, limit: i8, length: usize, threshold: f64) -> f32 {
    let fine_enough = 64.0 * (length as f64).sqrt() / pair_distance(threshold);
    let largest = if largest > 0.0 { largest } else { 2.0 };
    (f32::from(limit) / largest)
        .min(fine_enough as f32)
        .clamp(1.0, MAX_SCALE)
}

#[derive(Clone, Copy)]
pub struct Code<'a> {
    /// Each byte is an i8.
    pub values: &'a [u8],
    pub floor: i32,
    pub sum: i32,
    /// The sums of a pair differ by no more than their two reaches, because `n` values add up to
    /// at most `sqrt(n)` times their length (Cauchy-Schwarz).
    pub reach: i32,
    square: i32,
    /// In steps.
    error: f32,
}

/// A code's numbers follow its values, so that one run of cache lines has both.
pub struct Codes {
    rounding: Rounding,
    /// In steps: the distances at the threshold and at the usual floor, and a usual error.
    longest: f64,
    usual: f64,
    usual_error: f64,
    width: usize,
    records: PagedTable<u8>,
}

type Numbers = [[u8; 4]; 5];

impl Codes {
    /// Codes are padded with zeros to `width` values.
    pub fn new(rounding: Rounding, width: usize) -> Self {
        let steps = |score| f64::from(rounding.scale) * pair_distance(score);
        Self {
            rounding,
            longest: steps(rounding.threshold),
            usual: steps(rounding.usual_floor.max(rounding.threshold)),
            usual_error: (width as f64 / 10.0).sqrt(),
            width,
            records: PagedTable::new(width + size_of::<Numbers>()),
        }
    }

    pub fn len(&self) -> usize {
        self.records.len()
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn bytes_at(&self, len: usize) -> usize {
        self.records.bytes_at(len)
    }

    /// Adds the code of `vector`, which is itself off by at most `error`.
    pub fn push(&mut self, vector: &[f32], error: f64) {
        let (values, numbers) = self.records.push().split_at_mut(self.width);
        let rounded = round(vector, self.rounding, &mut values[..vector.len()]);
        // The f32 sum of the squared errors is low by under 1e-4 of itself.
        let error = f64::from(self.rounding.scale) * (error + ROUNDING)
            + f64::from(rounded.squared_error).sqrt() * 1.0001;
        let unusual = (self.longest - self.usual) * (error - self.usual_error).max(0.0);
        let floor = f64::from(rounded.square) / 2.0 - (self.usual / 2.0 + error).powi(2) - unusual;
        let reach = (self.longest / 2.0 + error) * (vector.len() as f64).sqrt();
        let fields: Numbers = [
            floor.max(LOWEST_FLOOR).floor() as i32,
            rounded.sum,
            reach.min(LONGEST_REACH) as i32 + 1,
            rounded.square,
            (error as f32).next_up().to_bits() as i32,
        ]
        .map(i32::to_le_bytes);
        numbers.copy_from_slice(fields.as_flattened());
    }

    /// For a row that needs its pairs from `floor` up.
    #[inline]
    pub fn slack(&self, floor: f32) -> i32 {
        if floor == f32::INFINITY {
            return NO_PAIRS;
        }
        let needed =
            (f64::from(self.rounding.scale) * pair_distance(floor.into())).min(self.longest);
        let slack = (needed * needed - self.usual * self.usual) / 2.0
            + 2.0 * self.usual_error * (needed - self.usual).max(0.0);
        slack.clamp(1.0 - LARGEST_SLACK, LARGEST_SLACK) as i32 + 1
    }

    /// For codes of whole rows: their distance is the rows', give or take their errors.
    #[inline(always)]
    pub fn bounds(&self, one: Code, other: Code) -> Bounds {
        let apart = f64::from(one.square + other.square - 2 * one.dot(other)).sqrt();
        let error = f64::from(one.error) + f64::from(other.error);
        let per_square = 0.5 / f64::from(self.rounding.scale).powi(2);
        let score = |steps: f64| (1.0 - steps * steps * per_square) as f32;
        Bounds {
            low: score(apart + error) - f32::EPSILON,
            high: score((apart - error).max(0.0)) + f32::EPSILON,
        }
    }

    #[inline(always)]
    pub fn prefetch(&self, position: u32) {
        prefetch(self.records.get(position as usize));
    }

    #[inline(always)]
    pub fn get(&self, position: u32) -> Code<'_> {
        let (values, numbers) = self.records.get(position as usize).split_at(self.width);
        let number = |at: usize| i32::from_le_bytes(numbers.as_chunks().0[at]);
        Code {
            values,
            floor: number(0),
            sum: number(1),
            reach: number(2),
            square: number(3),
            error: f32::from_bits(number(4) as u32),
        }
    }
}

impl Code<'_> {
    /// False only if the two rows are no pair. The scan's kernels make this test.
    #[cfg(test)]
    pub fn may_match(self, other: Self, slack: i32) -> bool {
        self.dot(other) + slack >= self.floor + other.floor
    }

    #[inline(always)]
    fn dot(self, other: Self) -> i32 {
        let mut dot = 0;
        for (&a, &b) in self.values.iter().zip(other.values) {
            dot += i32::from(a as i8) * i32::from(b as i8);
        }
        dot
    }
}

struct Rounded {
    sum: i32,
    square: i32,
    squared_error: f32,
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
fn round(vector: &[f32], rounding: Rounding, code: &mut [u8]) -> Rounded {
    // Adding this leaves the nearest whole number in the low bits, and vectorises where `as` does not.
    const SHIFT: f32 = 12_582_912.0;
    let limit = f32::from(rounding.limit);
    for (byte, value) in code.iter_mut().zip(vector) {
        *byte = ((value * rounding.scale).max(-limit).min(limit) + SHIFT).to_bits() as u8;
    }
    let (mut sum, mut square) = (0, 0);
    for &byte in &*code {
        let value = i32::from(byte as i8);
        sum += value;
        square += value * value;
    }
    let miss = |value: f32, byte: u8| (value * rounding.scale - f32::from(byte as i8)).powi(2);
    let ((values, last_values), (bytes, last_bytes)) =
        (vector.as_chunks::<LANES>(), code.as_chunks::<LANES>());
    let mut errors = [0.0; LANES];
    for (values, bytes) in values.iter().zip(bytes) {
        for lane in 0..LANES {
            errors[lane] += miss(values[lane], bytes[lane]);
        }
    }
    let last = last_values
        .iter()
        .zip(last_bytes)
        .map(|(&value, &byte)| miss(value, byte));
    Rounded {
        sum,
        square,
        squared_error: errors.iter().sum::<f32>() + last.sum::<f32>(),
    }
}
