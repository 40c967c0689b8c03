//! svmlight lines: `LABEL [qid:N] INDEX:VALUE ... [# comment]`.

use anyhow::{Result, anyhow, bail, ensure};

use crate::base::wording::quoted_bytes;
use crate::formats::table::parse_number;
use crate::records::vector::{Entry, MAX_FEATURE, Vector};

#[derive(Debug, PartialEq)]
pub enum Parsed<'a> {
    /// A blank line or a comment, which takes no row number.
    NoRecord,
    Empty,
    Vector(&'a Vector),
}

pub struct Parser {
    vector: Vector,
    max_features: usize,
}

impl Parser {
    pub fn new(max_features: usize) -> Self {
        Self {
            vector: Vector::default(),
            max_features,
        }
    }

    pub fn parse(&mut self, line: &[u8]) -> Result<Parsed<'_>> {
        let content = &line[..memchr::memchr(b'#', line).unwrap_or(line.len())];
        // A lone space is how scikit-learn writes a row with neither labels nor features.
        if content.trim_ascii().is_empty() && line != b" " {
            return Ok(Parsed::NoRecord);
        }
        self.vector.entries.clear();
        let mut rest = after_labels(content)?;
        while !rest.is_empty() {
            let (entry, length) = parse_entry(rest).ok_or_else(|| explain(first_word(rest)))?;
            ensure!(
                self.vector.entries.len() < self.max_features,
                "the record has more than {} features; a larger --memory allows more",
                self.max_features
            );
            self.vector.entries.push(entry);
            rest = rest[length..].trim_ascii_start();
        }
        self.vector.normalize()?;
        Ok(if self.vector.entries.is_empty() {
            Parsed::Empty
        } else {
            Parsed::Vector(&self.vector)
        })
    }
}

/// Skips the labels, which a multilabel row may lack, and the `qid`.
fn after_labels(line: &[u8]) -> Result<&[u8]> {
    let mut rest = line.trim_ascii_start();
    let labels = first_word(rest);
    if !labels.is_empty() && !labels.contains(&b':') {
        let is_number = |label: &[u8]| parse_number(label).is_some();
        if !labels.split(|&byte| byte == b',').all(is_number) {
            bail!(
                "the svmlight label {} is not a number",
                quoted_bytes(labels)
            );
        }
        rest = rest[labels.len()..].trim_ascii_start();
    }
    if rest.starts_with(b"qid:") {
        rest = rest[first_word(rest).len()..].trim_ascii_start();
    }
    Ok(rest)
}

/// The entry that `text` starts with, and its length.
#[inline]
fn parse_entry(text: &[u8]) -> Option<(Entry, usize)> {
    let (mut feature, mut digits) = text.first_chunk().map_or((0, 0), leading_digits);
    while let digit @ b'0'..=b'9' = *text.get(digits)? {
        feature = feature
            .checked_mul(10)?
            .checked_add(u64::from(digit - b'0'))?;
        digits += 1;
    }
    if digits == 0 || text[digits] != b':' || feature > MAX_FEATURE {
        return None;
    }
    let value = &text[digits + 1..];
    let (weight, length) = match fast_float2::parse_partial::<f64, _>(value) {
        Ok((weight, length)) if value.get(length).is_none_or(u8::is_ascii_whitespace) => {
            (weight, length)
        }
        _ => (parse_number(first_word(value))?, first_word(value).len()),
    };
    weight
        .is_finite()
        .then_some((Entry { feature, weight }, digits + 1 + length))
}

/// The number that up to seven digits at the start make, and how many they are. It takes no branch on that.
#[inline]
fn leading_digits(bytes: &[u8; 8]) -> (u64, usize) {
    const EACH: u64 = u64::MAX / 255;
    let values = u64::from_le_bytes(*bytes) ^ (EACH * u64::from(b'0'));
    let others = (values.wrapping_add(EACH * (128 - 10)) | values) & (EACH * 128);
    let digits = (others.trailing_zeros() / 8).min(7);
    // Neighbours are joined into two digits, then four, then eight.
    let ones = values << 8 << (56 - 8 * digits);
    let twos = (ones * 10 + (ones >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos * 100 + (twos >> 16)) & 0x0000_ffff_0000_ffff;
    (
        (fours.wrapping_mul(10_000) + (fours >> 32)) & 0xffff_ffff,
        digits as usize,
    )
}

#[cold]
fn explain(word: &[u8]) -> anyhow::Error {
    let shown = quoted_bytes(word);
    let Some(colon) = memchr::memchr(b':', word) else {
        return anyhow!("expected INDEX:VALUE, found {shown}");
    };
    let index = str::from_utf8(&word[..colon])
        .ok()
        .filter(|index| !index.starts_with('+'));
    if index
        .and_then(|index| index.parse::<u64>().ok())
        .is_none_or(|index| index > MAX_FEATURE)
    {
        return anyhow!("the index in {shown} is not a whole number from 0 to {MAX_FEATURE}");
    }
    match parse_number(&word[colon + 1..]) {
        Some(value) if value.is_nan() => {
            anyhow!("the value in {shown} is NaN, not a finite number")
        }
        Some(_) => anyhow!("the value in {shown} is infinite, not a finite number"),
        None => anyhow!("the value in {shown} is not a number"),
    }
}

fn first_word(text: &[u8]) -> &[u8] {
    text.split(u8::is_ascii_whitespace)
        .next()
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entries(line: &str) -> Vec<(u64, f64)> {
        match Parser::new(10).parse(line.as_bytes()).unwrap() {
            Parsed::Vector(vector) => vector
                .entries
                .iter()
                .map(|e| (e.feature, e.weight))
                .collect(),
            other => panic!("{line:?} gave {other:?}"),
        }
    }

    #[test]
    fn every_spelling_gives_the_same_vector() {
        for line in [
            "1 0:3 7:4",
            "-1.5e0 7:4 0:3",
            "0,2 qid:9 0:3.0 7:4e0 # 8:1",
            " 0:3\t7:+4  ",
            "\u{2212}1 0:30e\u{2212}1 7:5 7:\u{2212}1",
            "+1 0:1 7:4 0:2 5:0 6:2 6:-2#x",
        ] {
            assert_eq!(entries(line), [(0, 0.6), (7, 0.8)], "{line}");
        }
        assert_eq!(entries("1 9223372036854775807:-2"), [(MAX_FEATURE, -1.0)]);
    }

    #[test]
    fn an_index_may_have_any_number_of_digits() {
        for index in (0..19).flat_map(|digits| {
            [
                10u64.pow(digits) - 1,
                1_234_567_890_123_456_789 / 10u64.pow(digits),
            ]
        }) {
            for value in ["1", "1.000000"] {
                assert_eq!(entries(&format!("0 {index}:{value}")), [(index, 1.0)]);
            }
        }
    }

    #[test]
    fn empty_rows_count_and_comments_do_not() {
        let mut parser = Parser::new(10);
        for line in ["3 ", "3", " ", "1 qid:2", "1 4:0", "1 # nothing"] {
            assert_eq!(
                parser.parse(line.as_bytes()).unwrap(),
                Parsed::Empty,
                "{line:?}"
            );
        }
        for line in ["", "# 1 2:3", "  # indented", "\t", "   "] {
            assert_eq!(
                parser.parse(line.as_bytes()).unwrap(),
                Parsed::NoRecord,
                "{line:?}"
            );
        }
    }

    #[test]
    fn faults_are_named() {
        for (line, reason) in [
            ("1 2:nan", "is NaN"),
            ("1 2:-inf", "is infinite"),
            ("1 2:1e999", "is infinite"),
            ("1 2:1,5", "\"2:1,5\" is not a number"),
            ("1 2:", "is not a number"),
            ("1 -2:1", "not a whole number"),
            ("1 9223372036854775808:1", "not a whole number"),
            ("1 2:1 3", "expected INDEX:VALUE, found \"3\""),
            ("cat 2:1", "label \"cat\""),
            ("1 2:1e308 2:1e308", "add up to infinity"),
            ("1 1:1 2:1 3:1", "more than 2 features"),
        ] {
            let error = Parser::new(2)
                .parse(line.as_bytes())
                .unwrap_err()
                .to_string();
            assert!(error.contains(reason), "{line}: {error}");
        }
    }
}
