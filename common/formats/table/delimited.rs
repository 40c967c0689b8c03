//! CSV and its kin, a row at a time.

use std::fmt;

use anyhow::Result;
use csv_core::{ReadFieldResult, ReaderBuilder, Terminator};

use super::dialect::Dialect;
use super::{Portion, Row, Rows, Seam};
use crate::formats::line_reader::{LineEnd, LineReader};

/// How far to look for a closing quote.
const LONGEST_QUOTED_ROW: usize = 32 << 20;

pub(super) struct Delimited {
    lines: LineReader,
    dialect: Dialect,
    parser: csv_core::Reader,
    field: Vec<u8>,
    portion: Portion,
}

/// A quote that would swallow the rows below, which the parser lets happen without a word.
enum StrayQuote {
    Unclosed,
    /// Another one closes it on this line, but each line up to there is a row by itself.
    ClosedOn {
        line: u64,
        has_keys: bool,
    },
}

impl fmt::Display for StrayQuote {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unclosed => write!(out, "a quoted field has no proper closing quote"),
            Self::ClosedOn { line, .. } => write!(
                out,
                "a quote opens here and closes on line {line}, but each line looks like a row of its own"
            ),
        }
    }
}

impl Rows for Delimited {
    fn move_to(&mut self, portion: Portion, first_line: u64, seam: &Seam) -> Result<()> {
        (self.lines, self.portion) = (
            portion.lines_from(first_line, seam, self.lines.decoding)?,
            portion,
        );
        Ok(())
    }

    fn passed_lines(&self) -> u64 {
        self.lines.number() - 1
    }

    fn read(&mut self, row: &mut Row) -> Result<bool> {
        while let Some(end) = self.lines.end_of_line_at(0)? {
            row.reset(self.lines.number());
            let line = &self.lines.ahead()[..end.text];
            // This is how a table of one column writes an empty cell.
            let is_one_empty_cell = line == b"\"\"";
            if memchr::memchr(b'"', line).is_none() {
                self.read_plain(end, row);
            } else if let Err(stray) = self.read_quoted(end, row)? {
                row.reset(self.lines.number());
                self.read_plain(end, row);
                // Much TSV is written without quoting, so there a stray quote is just a character.
                let is_doubtful = matches!(
                    stray,
                    StrayQuote::ClosedOn {
                        has_keys: false,
                        ..
                    }
                );
                if self.dialect.delimiter != b'\t' || is_doubtful {
                    row.fault = Some(stray.to_string());
                }
            }
            if is_one_empty_cell || !row.is_blank() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl Delimited {
    pub fn new(lines: LineReader, dialect: Dialect) -> Self {
        let parser = ReaderBuilder::new()
            .delimiter(dialect.delimiter)
            .terminator(Terminator::Any(b'\n'))
            .build();
        Self {
            lines,
            dialect,
            parser,
            field: Vec::new(),
            portion: Portion::Whole,
        }
    }

    fn read_plain(&mut self, end: LineEnd, row: &mut Row) {
        let Dialect { delimiter, padded } = self.dialect;
        match self.lines.decoding.text(&self.lines.ahead()[..end.text]) {
            Err(reason) => row.fault = Some(reason),
            Ok(line) if delimiter == b' ' => line
                .split_ascii_whitespace()
                .for_each(|cell| row.push(cell)),
            Ok(line) if padded => {
                line.split(char::from(delimiter))
                    .for_each(|cell| row.push(cell.trim_matches(' ')));
            }
            Ok(line) => row.split(line, delimiter),
        }
        self.lines.advance(end.next, 1);
    }

    /// Reads a row that may span lines. At a stray quote it passes nothing.
    fn read_quoted(&mut self, mut end: LineEnd, row: &mut Row) -> Result<Result<(), StrayQuote>> {
        let Dialect { delimiter, padded } = self.dialect;
        let (mut at, mut lines) = (0, 1);
        self.parser.reset();
        loop {
            if padded || delimiter == b' ' {
                at += self.lines.ahead()[at..end.text]
                    .iter()
                    .take_while(|&&b| b == b' ')
                    .count();
            }
            let (start, first_line) = (at, lines);
            let mut length = 0;
            let mut ends_row = at == end.text;
            while !ends_row {
                self.field.resize(self.field.len().max(end.next + 1), 0);
                let rest = &self.lines.ahead()[at..end.text];
                if !rest.is_empty() {
                    let (result, read, written) =
                        self.parser.read_field(rest, &mut self.field[length..]);
                    (at, length) = (at + read, length + written);
                    if matches!(result, ReadFieldResult::Field { .. }) {
                        break;
                    }
                }
                let (result, _, written) = self.parser.read_field(b"\n", &mut self.field[length..]);
                length += written;
                ends_row = matches!(result, ReadFieldResult::Field { .. });
                if !ends_row {
                    at = end.next;
                    match self.lines.end_of_line_at(at)? {
                        Some(next) if at < LONGEST_QUOTED_ROW => (end, lines) = (next, lines + 1),
                        Some(_) => return Ok(Err(StrayQuote::Unclosed)),
                        None => {
                            self.portion.note_doubt();
                            return Ok(Err(StrayQuote::Unclosed));
                        }
                    }
                }
            }

            let typed = &self.lines.ahead()[start..at - usize::from(!ends_row)];
            let trimmed = typed.trim_ascii_end();
            let cell = if is_properly_quoted(trimmed) {
                &self.field[..length - (typed.len() - trimmed.len())]
            } else if lines > first_line || (typed.starts_with(b"\"") && typed.contains(&delimiter))
            {
                return Ok(Err(StrayQuote::Unclosed));
            } else if padded {
                trimmed
            } else {
                typed
            };
            match self.lines.decoding.text(cell) {
                Ok(cell) => row.push(cell),
                Err(reason) => row.fault = Some(reason),
            }
            if ends_row {
                let typed = &self.lines.ahead()[..end.text];
                if lines > 1
                    && let Some(stray) =
                        swallowed_rows(typed, delimiter, row.fields(), row.line + lines - 1)
                {
                    return Ok(Err(stray));
                }
                self.lines.advance(end.next, lines);
                row.further_lines = lines - 1;
                return Ok(Ok(()));
            }
        }
    }
}

/// The stray quote, if each of these lines, which quotes made one row up to `line`, is rather a row.
///
/// A text seldom has just the right number of tabs on every line. It may well have a comma on each,
/// so there the lines must also agree on a column of keys, such as `17` or `c17`.
fn swallowed_rows(typed: &[u8], delimiter: u8, fields: usize, line: u64) -> Option<StrayQuote> {
    let lines = typed.split(|&byte| byte == b'\n' || byte == b'\r');
    let lines = lines.filter(|line| !line.is_empty());
    let rows = lines.map(|line| line.split(move |&byte| byte == delimiter));
    let is_key = |cell: &[u8]| {
        cell.last().is_some_and(u8::is_ascii_digit)
            && !cell.iter().any(|byte| b"\" ".contains(byte))
    };
    let all_in = |column, test: &dyn Fn(&[u8]) -> bool| {
        rows.clone()
            .all(|mut row| row.nth(column).is_some_and(test))
    };
    if fields == 1 || rows.clone().any(|row| row.count() != fields) {
        return None;
    }
    let has_keys = (0..fields).any(|column| all_in(column, &is_key));
    let is_filled = |cell: &[u8]| cell.iter().any(|byte| !b"\" ".contains(byte));
    (has_keys || (delimiter == b'\t' && all_in(0, &is_filled)))
        .then_some(StrayQuote::ClosedOn { line, has_keys })
}

/// Whether quotes enclose the field, and those inside it come in pairs.
fn is_properly_quoted(field: &[u8]) -> bool {
    let [b'"', inner @ .., b'"'] = field else {
        return false;
    };
    let mut quotes = memchr::memchr_iter(b'"', inner);
    while let Some(first) = quotes.next() {
        if quotes.next() != Some(first + 1) {
            return false;
        }
    }
    true
}
