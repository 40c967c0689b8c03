//! The first job's mapper for a split: some whole lines of a file, on standard input.

use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::fetch::Fetching;
use super::reading::{ReadFlags, Reading};
use super::{IngestPlan, Place, Source, outline};
use crate::formats::compression::Compression;
use crate::formats::file::{InputFile, decodes_in_splits};
use crate::formats::table::Portion;
use crate::records::Origin;
use crate::streaming::Writer;

pub fn map(mut plan: IngestPlan, flags: &ReadFlags, output: &mut Writer) -> Result<()> {
    if flags.outlined && !outline::apply(&mut plan.input.sources[flags.side as usize])? {
        return Ok(());
    }
    let plan = &plan;
    let (source, origin) = (
        plan.input.side(flags.side)?,
        Origin::of_this_task(flags.side)?,
    );
    let (mut first_file, mut file, mut portion) = (0, InputFile::Split, Portion::Whole);
    if source.has_checked_splits() {
        let split = Portion::Split {
            is_first: origin.start == 0,
        };
        let Ok((number, start)) = start_of_file(source, &origin.file, &flags.fetch) else {
            split.note_doubt();
            return Ok(());
        };
        first_file = number;
        if source.has_layout() {
            (file, portion) = (start, split);
        }
    } else if plan.input.keep_spans {
        let number = source.number_of(&origin.file);
        first_file = number.with_context(|| format!("{} is not an input", origin.file))?;
    }
    Reading {
        plan,
        origin,
        first_file,
        is_whole_side: false,
        portion,
        files: &mut [Ok((file, Place::Split))].into_iter(),
        output,
    }
    .start(flags)
}

/// Also returns the file's number. Fails unless it is plain text, as only then are its splits lines.
fn start_of_file(source: &Source, uri: &str, fetch: &[String]) -> Result<(usize, InputFile)> {
    let number = source.number_of(uri).context("is not an input")?;
    let fetched =
        |uri| Fetching::start(fetch, [uri]).map(|bytes| InputFile::Stream(Box::new(bytes)));
    let file = match uri.strip_prefix("file:") {
        _ if source.remote => fetched(&source.files[number])?,
        Some(path) => InputFile::open(Path::new(path))?,
        None => fetched(uri)?,
    };
    let mut bytes = BufReader::new(file.into_reader());
    let start = bytes.fill_buf()?;
    ensure!(
        Compression::of(start).is_none()
            && decodes_in_splits(start, source.table.encoding.as_deref()),
        "is not plain text"
    );
    Ok((number, InputFile::Stream(Box::new(bytes))))
}
