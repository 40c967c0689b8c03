//! One row of a table, in buffers that the next row reuses.

use std::borrow::Cow;
use std::fmt::{Display, Write};
use std::hint::select_unpredictable;
use std::ops::Range;

use super::cell::{Cell, Value};

#[derive(Clone, Debug, Default)]
pub struct Row {
    /// The line that the row starts on, or its row number in a sheet or a Parquet file; from 1.
    pub line: u64,
    /// The lines after that one, which a quoted cell runs over.
    pub further_lines: u64,
    /// Why the row is a bad record. Its cells then mean nothing.
    pub fault: Option<String>,
    /// The line itself, in JSON Lines, where cells have lost their types.
    pub json: String,
    /// Each cell is followed by one byte that is no part of it.
    text: String,
    ends: Vec<u32>,
    /// For each cell, up to the last that is more than text.
    values: Vec<Value>,
    /// The numbers of all lists.
    numbers: Vec<f64>,
}

impl Row {
    pub fn reset(&mut self, line: u64) {
        (self.line, self.further_lines) = (line, 0);
        self.fault = None;
        self.text.clear();
        self.ends.clear();
        self.values.clear();
        self.numbers.clear();
    }

    pub fn lines(&self) -> Range<u64> {
        self.line..self.line + 1 + self.further_lines
    }

    pub fn push(&mut self, cell: &str) {
        self.text.push_str(cell);
        self.end_cell();
    }

    pub fn push_display(&mut self, cell: impl Display) {
        write!(self.text, "{cell}").expect("a String takes any text");
        self.end_cell();
    }

    pub(super) fn push_value(&mut self, shown: impl Display, value: Value) {
        self.values.resize(self.ends.len(), Value::Text);
        self.values.push(value);
        self.push_display(shown);
    }

    /// Adds the list of the numbers that `add` appends.
    #[cfg(feature = "parquet")]
    pub(super) fn push_numbers(&mut self, is_f32: bool, add: impl FnOnce(&mut Vec<f64>)) {
        let start = self.numbers.len();
        add(&mut self.numbers);
        let within_row = start..self.numbers.len();
        self.push_value("[]", Value::Numbers { within_row, is_f32 });
    }

    fn end_cell(&mut self) {
        self.ends.push(self.text.len() as u32);
        self.text.push(',');
    }

    /// Fills an empty row from a line without quotes. The loop has no branch to mispredict, which
    /// is what makes tables of short numbers fast.
    pub(super) fn split(&mut self, line: &str, delimiter: u8) {
        self.text.push_str(line);
        self.ends.resize(
            memchr::memchr_iter(delimiter, line.as_bytes()).count() + 1,
            0,
        );
        let mut cell = 0;
        for (at, byte) in line.bytes().enumerate() {
            self.ends[cell] = at as u32;
            cell += usize::from(byte == delimiter);
        }
        self.ends.pop();
        self.end_cell();
    }

    /// A cell past the row's end is empty.
    pub fn cell(&self, index: usize) -> &str {
        let Some(&end) = self.ends.get(index) else {
            return "";
        };
        let start = index
            .checked_sub(1)
            .map_or(0, |previous| self.ends[previous] + 1);
        &self.text[start as usize..end as usize]
    }

    #[inline]
    pub fn typed(&self, index: usize) -> Cell<'_> {
        Cell {
            text: self.cell(index),
            value: self.values.get(index).unwrap_or(&Value::Text),
            row_numbers: &self.numbers,
        }
    }

    /// The cells as the answer prints them.
    pub fn shown_cells(&self) -> impl Iterator<Item = Cow<'_, str>> {
        (0..self.fields()).map(|index| self.typed(index).shown())
    }

    pub fn cells(&self) -> impl DoubleEndedIterator<Item = &str> + ExactSizeIterator + Clone {
        (0..self.ends.len()).map(|index| self.cell(index))
    }

    /// Sets `counts` to the cells after the first, if each is one to nine digits and nothing else.
    /// Most histograms are, and this takes no branch on where a cell ends.
    pub fn counts_after_first(&self, counts: &mut Vec<u32>) -> bool {
        let lengths = self
            .ends
            .iter()
            .zip(self.ends.iter().skip(1))
            .map(|(start, end)| end - start - 1);
        let all_short = lengths.fold(true, |all, length| all & (1..=9).contains(&length));
        let Some(&first_end) = self
            .ends
            .first()
            .filter(|_| all_short && self.values.is_empty())
        else {
            return false;
        };
        let bytes = &self.text.as_bytes()[first_end as usize + 1..];
        let cells = self.ends.len() - 1;
        counts.resize(cells + 1, 0);
        let (mut cell, mut count) = (0, 0u32);
        for byte in bytes {
            let digit = byte.wrapping_sub(b'0');
            let Some(slot) = counts.get_mut(cell) else {
                return false;
            };
            *slot = count;
            count = select_unpredictable(
                digit < 10,
                count.wrapping_mul(10).wrapping_add(digit.into()),
                0,
            );
            cell += usize::from(digit >= 10);
        }
        counts.pop();
        // Each cell ends in a byte that is no digit, so any other such byte would be one too many.
        cell == cells
    }

    /// The number of cells, empty ones included.
    pub fn fields(&self) -> usize {
        self.ends.len()
    }

    /// The number of cells up to the last that holds something.
    pub fn width(&self) -> usize {
        self.cells()
            .rposition(holds_something)
            .map_or(0, |last| last + 1)
    }

    /// The number of cells that hold something.
    pub fn filled(&self) -> usize {
        self.cells().filter(|cell| holds_something(cell)).count()
    }

    pub(super) fn is_blank(&self) -> bool {
        self.fault.is_none() && !self.cells().any(holds_something)
    }
}

fn holds_something(cell: &str) -> bool {
    !cell.trim_start().is_empty()
}
