//! How a score is printed, and how pairs rank by it.

use serde::{Deserialize, Serialize};

const DIGITS: usize = 10;
/// Each is exact as an `f64`.
const POWERS: [f64; 14] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13,
];

/// What the layers that know no measure need to know of its scores.
#[derive(Debug, Serialize, Deserialize)]
pub struct Scoring {
    /// As the report calls it.
    pub name: String,
    pub scale: Scale,
    /// A pair has the same score either way round.
    pub is_symmetric: bool,
}

/// Which end of the scale is best.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Scale {
    Similarity,
    Distance,
}

impl Scale {
    /// The worst score that a pair can have.
    pub fn worst(self) -> f64 {
        match self {
            Self::Similarity => f64::MIN_POSITIVE,
            Self::Distance => f64::MAX,
        }
    }

    pub fn perfect(self) -> f64 {
        match self {
            Self::Similarity => 1.0,
            Self::Distance => 0.0,
        }
    }

    pub fn worse(self, one: f64, other: f64) -> f64 {
        match self {
            Self::Similarity => one.min(other),
            Self::Distance => one.max(other),
        }
    }

    /// Lower for a better score, and equal for scores that print alike.
    pub fn rank(self, score: f64) -> u64 {
        // No score is negative, so their bits are in their order.
        let bits = printed(score).abs().to_bits();
        match self {
            Self::Similarity => f64::INFINITY.to_bits() - bits,
            Self::Distance => bits,
        }
    }
}

/// Appends `score` as C's `%.10g`.
pub fn write_score(text: &mut Vec<u8>, score: f64) {
    if let Some((number, decimals)) = rounded(score) {
        return write_digits(text, number, decimals);
    }
    let scientific = format!("{score:.*e}", DIGITS - 1).replace('.', "");
    let parts = scientific.split_once('e');
    let parts = parts.and_then(|(number, exponent)| number.parse().ok().zip(exponent.parse().ok()));
    let (number, exponent): (i64, i32) = parts.expect("a score is finite");
    text.extend((number < 0).then_some(b'-'));
    if (-4..DIGITS as i32).contains(&exponent) {
        write_digits(
            text,
            number.unsigned_abs(),
            (DIGITS as i32 - 1 - exponent) as usize,
        );
    } else {
        write_digits(text, number.unsigned_abs(), DIGITS - 1);
        text.extend(format!("e{exponent:+03}").bytes());
    }
}

/// Appends `number` with its last `decimals` digits after a point, and no trailing zeros there.
fn write_digits(text: &mut Vec<u8>, mut number: u64, mut decimals: usize) {
    while decimals > 0 && number.is_multiple_of(10) {
        number /= 10;
        decimals -= 1;
    }
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(number).as_bytes();
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(decimals));
    text.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    if decimals > 0 {
        text.push(b'.');
        text.resize(text.len() + decimals - fraction.len(), b'0');
        text.extend_from_slice(fraction);
    }
}

/// The number that a reader of the printed score gets.
pub fn printed(score: f64) -> f64 {
    match rounded(score) {
        Some((number, decimals)) => number as f64 / POWERS[decimals],
        None => format!("{score:.*e}", DIGITS - 1).parse().unwrap_or(score),
    }
}

/// The printed digits as a whole number, and how many of them follow the point. `None` where
/// `%g` takes an exponent, or where one multiplication cannot tell which way the last digit goes.
fn rounded(score: f64) -> Option<(u64, usize)> {
    if score.to_bits() == 0 {
        return Some((0, 0));
    }
    let (least, most) = (POWERS[DIGITS - 1], POWERS[DIGITS] - 1.0);
    let decimals = POWERS.iter().position(|power| score * power >= least)?;
    // The product is off by under 1e-6.
    let scaled = score * POWERS[decimals];
    let number = (scaled + 0.5) as u64;
    let is_sure = (scaled - number as f64).abs() < 0.4999 && (decimals > 0 || scaled < most);
    is_sure.then_some((number, decimals))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write_by_libc(text: &mut Vec<u8>, score: f64) {
        let mut buffer = [0u8; 32];
        // SAFETY: the format takes one double, and `snprintf` is told the buffer's size. The locale is
        // "C", as nothing calls `setlocale`.
        let length = unsafe {
            libc::snprintf(
                buffer.as_mut_ptr().cast(),
                buffer.len(),
                c"%.10g".as_ptr(),
                score,
            )
        };
        text.extend_from_slice(&buffer[..length as usize]);
    }

    #[test]
    fn scores_have_ten_digits_and_no_trailing_zeros() {
        for (score, expected) in [
            (0.0, "0"),
            (0.999_999_999_99, "1"),
            (0.5, "0.5"),
            (2.0 / 3.0, "0.6666666667"),
            (0.000_1, "0.0001"),
            (0.000_012_5, "1.25e-05"),
            (12_345_678_901.0, "1.23456789e+10"),
        ] {
            let mut text = Vec::new();
            write_score(&mut text, score);
            assert_eq!(text, expected.as_bytes());
        }
    }

    #[test]
    fn the_short_cut_prints_and_rounds_as_the_c_library_does() {
        let mut random = fastrand::Rng::with_seed(4);
        for case in 0..60_000 {
            let power = 10f64.powi(random.i32(-12..14));
            let score = match case % 4 {
                0 => random.f64() * power,
                1 => (random.u64(1_000_000_000..10_000_000_000) as f64 + 0.5) * 1e-10 * power,
                2 => (1.0 + (random.f64() - 0.5) * 1e-9) * power,
                _ => f64::from(random.u16(..)) / 1024.0,
            };
            let (mut fast, mut slow) = (Vec::new(), Vec::new());
            write_score(&mut fast, score);
            write_by_libc(&mut slow, score);
            let slow = String::from_utf8(slow).unwrap();
            assert_eq!(String::from_utf8(fast).unwrap(), slow);
            assert_eq!(printed(score), slow.parse::<f64>().unwrap());
        }
    }
}
