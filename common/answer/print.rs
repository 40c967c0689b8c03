//! The answer's lines, as TSV, CSV or JSON Lines. For Parquet they are TSV that can be read back exactly.

use anyhow::Result;

use super::{OutputFormat, columns};
use crate::answer::AnswerPlan;
use crate::formats::Format;
use crate::pairs::write_score;
use crate::records::{Label, Rows, Side};
use crate::streaming::{Line, Writer, count};

/// Counts the answer's lines, without a header.
pub const LINES_COUNTER: &str = "answer lines";

/// Builds a line field by field.
pub struct Printer {
    format: OutputFormat,
    columns: Vec<String>,
    /// The columns of a left record's row.
    left_width: usize,
    has_header: bool,
    /// The line is a text file's own, which no tab can break.
    keeps_tabs: bool,
    line: Vec<u8>,
    fields: usize,
    lines: u64,
}

impl Printer {
    pub fn new(plan: &AnswerPlan, rows: &Rows) -> Self {
        let (settings, source) = (&plan.output, &plan.input.sources[0]);
        let is_table = settings.mode.copies_rows(settings.show);
        let is_lines = source.format == Format::Txt;
        let had_header =
            rows.header(Side::Left).is_some() && !is_lines && source.table.header != Some(false);
        let columns = columns::of(plan, rows).into_iter();
        Self {
            format: settings.format,
            columns: columns.map(|column| column.name).collect(),
            left_width: columns::original_names(plan, rows, Side::Left).len(),
            has_header: match settings.format {
                OutputFormat::Tsv => is_table && had_header,
                OutputFormat::Csv => !is_table || had_header || is_lines,
                OutputFormat::Jsonl | OutputFormat::Parquet => false,
            },
            keeps_tabs: is_table && is_lines,
            line: Vec::new(),
            fields: 0,
            lines: 0,
        }
    }

    /// Writes the header, if this answer has one.
    pub fn header(&mut self, output: &mut Writer) -> Result<()> {
        if !self.has_header {
            return Ok(());
        }
        self.texts(&self.columns.clone());
        self.write_line(output)
    }

    pub fn id(&mut self, label: &Label) -> &mut Self {
        match (&label.id, self.format) {
            (Some(id), _) => self.text(id),
            (None, OutputFormat::Jsonl) => self.text(itoa::Buffer::new().format(label.row)),
            (None, _) => self.number(label.row),
        }
    }

    pub fn number(&mut self, number: u64) -> &mut Self {
        self.start_field();
        let mut digits = itoa::Buffer::new();
        self.line
            .extend_from_slice(digits.format(number).as_bytes());
        self
    }

    pub fn score(&mut self, score: f64) -> &mut Self {
        self.start_field();
        write_score(&mut self.line, score);
        self
    }

    pub fn text(&mut self, text: &str) -> &mut Self {
        self.start_field();
        match self.format {
            OutputFormat::Tsv => write_tsv(&mut self.line, text, self.keeps_tabs),
            OutputFormat::Parquet => write_tsv(&mut self.line, &text.replace('\\', r"\\"), false),
            OutputFormat::Csv => write_csv(&mut self.line, text),
            OutputFormat::Jsonl => write_json(&mut self.line, text),
        }
        self
    }

    pub fn texts(&mut self, texts: &[String]) -> &mut Self {
        texts.iter().fold(self, |printer, text| printer.text(text))
    }

    pub fn both_rows(&mut self, [mut left, right]: [Vec<String>; 2]) -> &mut Self {
        left.resize(self.left_width, String::new());
        self.texts(&left).texts(&right)
    }

    /// Ends the line. Columns that it lacks are empty.
    pub fn end(&mut self, output: &mut Writer) -> Result<()> {
        while self.fields < self.columns.len() {
            self.text("");
        }
        self.lines += 1;
        self.write_line(output)
    }

    pub fn whole_line(&mut self, line: &str, output: &mut Writer) -> Result<()> {
        self.lines += 1;
        output.forward(Line(line.as_bytes()))
    }

    pub fn finish(self) {
        count(LINES_COUNTER, self.lines);
    }

    fn start_field(&mut self) {
        let is_first = self.fields == 0;
        self.fields += 1;
        match self.format {
            OutputFormat::Tsv | OutputFormat::Csv | OutputFormat::Parquet if is_first => {}
            OutputFormat::Tsv | OutputFormat::Parquet => self.line.push(b'\t'),
            OutputFormat::Csv => self.line.push(b','),
            OutputFormat::Jsonl => {
                self.line.push(if is_first { b'{' } else { b',' });
                match self.columns.get(self.fields - 1) {
                    Some(name) => write_json(&mut self.line, name),
                    None => write_json(&mut self.line, &self.fields.to_string()),
                }
                self.line.push(b':');
            }
        }
    }

    fn write_line(&mut self, output: &mut Writer) -> Result<()> {
        match self.format {
            OutputFormat::Jsonl => self.line.push(b'}'),
            // Readers of CSV skip a blank line.
            OutputFormat::Csv if self.line.is_empty() => self.line.extend(b"\"\""),
            _ => {}
        }
        output.forward(Line(&self.line))?;
        self.line.clear();
        self.fields = 0;
        Ok(())
    }
}

/// Escapes only what would break the line.
fn write_tsv(line: &mut Vec<u8>, text: &str, keeps_tabs: bool) {
    if memchr::memchr3(b'\t', b'\n', b'\r', text.as_bytes()).is_none() {
        return line.extend_from_slice(text.as_bytes());
    }
    for byte in text.bytes() {
        match byte {
            b'\t' if !keeps_tabs => line.extend(b"\\t"),
            b'\n' => line.extend(b"\\n"),
            b'\r' => line.extend(b"\\r"),
            _ => line.push(byte),
        }
    }
}

/// Spreadsheets split at semicolons and tabs too, which could bare a formula in mid-text.
///
/// Hadoop reads a CR as the end of a line, so every line break is written as LF.
pub fn write_csv(line: &mut Vec<u8>, text: &str) {
    let needs_quotes = text.bytes().any(|byte| b",;\"\t\r\n".contains(&byte));
    line.extend(needs_quotes.then_some(b'"'));
    line.extend(looks_like_formula(text).then_some(b'\''));
    if needs_quotes {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        line.extend(text.replace('"', "\"\"").bytes().chain([b'"']));
    } else {
        line.extend_from_slice(text.as_bytes());
    }
}

fn looks_like_formula(text: &str) -> bool {
    let text = text.trim_start();
    let is_number = || text.replace(',', ".").parse().is_ok_and(f64::is_finite);
    text.starts_with(['=', '@']) || (text.starts_with(['+', '-']) && text.len() > 1 && !is_number())
}

fn write_json(line: &mut Vec<u8>, text: &str) {
    serde_json::to_writer(line, text).expect("memory takes every write");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_csv_cell_stays_one_cell_of_text() {
        for (text, cell) in [
            ("Acme", "Acme"),
            ("Acme, \"Inc\"", "\"Acme, \"\"Inc\"\"\""),
            ("a\r\nb\rc", "\"a\nb\nc\""),
            ("=1+1", "'=1+1"),
            (" @SUM(A1)", "' @SUM(A1)"),
            ("\t=A1", "\"'\t=A1\""),
            ("+44 20", "'+44 20"),
            ("-inf", "'-inf"),
            ("x;=A1", "\"x;=A1\""),
            ("-2.5", "-2.5"),
            ("-2,5", "\"-2,5\""),
            ("-", "-"),
        ] {
            let mut line = Vec::new();
            write_csv(&mut line, text);
            assert_eq!(String::from_utf8(line).unwrap(), cell);
        }
    }
}
