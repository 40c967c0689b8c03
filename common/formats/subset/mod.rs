//! A copy of a file without some of its lines or rows, in its own format and compression.

mod lines;
#[cfg(feature = "parquet")]
mod parquet;

use std::fs::File;
use std::io::{BufRead, BufReader, Seek};
use std::iter::Peekable;
use std::ops::Range;

use anyhow::{Result, ensure};

use super::Format;
use super::compression::{self, Compression};
use super::file::InputFile;

/// Lines, or rows of Parquet, counted from 1 as the readers do. They come in order.
pub type LeftOut<'a> = &'a mut dyn Iterator<Item = Result<Range<u64>>>;

impl Format {
    /// Whether [`copy`] takes it.
    pub fn has_subsets(self) -> bool {
        matches!(self, Self::Txt | Self::Csv | Self::Jsonl | Self::Parquet)
    }
}

pub fn copy(
    from: File,
    to: File,
    format: Format,
    encoding: Option<&str>,
    left_out: LeftOut,
) -> Result<()> {
    let mut from = BufReader::new(from);
    let packing = Compression::of(from.fill_buf()?);
    let mut selection = Selection(left_out.peekable());
    compression::write(packing, to, |to| match (format, packing) {
        (Format::Parquet, _) => {
            from.rewind()?;
            let from = InputFile::Seekable(from.into_inner()).into_seekable()?;
            #[cfg(feature = "parquet")]
            return parquet::copy(from, to, &mut selection);
            #[cfg(not(feature = "parquet"))]
            anyhow::bail!("{from:?} needs a build with the `parquet` feature")
        }
        (_, Some(packing)) => lines::copy(packing.decoder(from)?, to, encoding, &mut selection),
        (_, None) => lines::copy(from, to, encoding, &mut selection),
    })
}

struct Selection<'a>(Peekable<LeftOut<'a>>);

impl Selection<'_> {
    /// Lines must be asked about in order.
    fn keeps(&mut self, line: u64) -> Result<bool> {
        let is_passed = |next: &Result<Range<u64>>| !matches!(next, Ok(next) if next.end > line);
        while let Some(passed) = self.0.next_if(is_passed) {
            passed?;
        }
        Ok(!matches!(self.0.peek(), Some(Ok(next)) if next.contains(&line)))
    }

    /// Checks that a file of so many lines had all that were to be left out.
    fn finish(&mut self, lines: u64) -> Result<()> {
        self.keeps(lines + 1)?;
        ensure!(self.0.peek().is_none(), "has changed since it was read");
        Ok(())
    }
}
