//! The job `outline`: looks through a table's splits for what their readers cannot see alone.
//!
//! In CSV, a split that an odd number of quotes precede starts inside a row. Its first lines then go
//! to the split before it. A stray quote may mislead that count, but each reader still checks its own
//! end. In JSON Lines, the columns are the keys of all splits.

use std::collections::BTreeMap;
use std::io::{self, BufRead};

use anyhow::{Context, Result};
use indexmap::IndexSet;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Source;
use crate::formats::file::InputFile;
use crate::formats::table::{DOUBTFUL_SPLITS_COUNTER, Seam, TableFormat, json_keys};
use crate::streaming::{Kind, Reader, Writer, codec, count, task};

const OUTLINE_FILE: &str = "outline.bin";
const FINDINGS: Kind<Findings> = Kind::new('u');
/// Where a split's first row ends later than this, its file is read whole.
const MOST_HEAD_BYTES: usize = 512 << 10;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Split {
    file: usize,
    start: u64,
    length: u64,
}

#[derive(Serialize, Deserialize)]
struct Findings {
    split: Split,
    has_odd_quotes: bool,
    /// Its lines up to the first with an odd number of quotes, or none.
    #[serde(with = "serde_bytes")]
    head: Vec<u8>,
    keys: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
struct Outline {
    seams: BTreeMap<Split, Seam>,
    /// Of each file.
    keys: BTreeMap<usize, Vec<String>>,
}

impl Split {
    fn of_this_task(source: &Source) -> Result<Self> {
        let uri: String = task::property("mapreduce_map_input_file")?;
        Ok(Self {
            file: source
                .number_of(&uri)
                .with_context(|| format!("{uri} is not an input"))?,
            start: task::property("mapreduce_map_input_start")?,
            length: task::property("mapreduce_map_input_length")?,
        })
    }
}

/// A split that cannot be outlined is left out. Its reader is then in doubt, and the reading of the
/// whole file names the fault.
pub fn map(source: &Source, output: &mut Writer) -> Result<()> {
    match has_lines()?.then(|| look_through(source)) {
        Some(Ok(findings)) => output.emit(FINDINGS, &findings),
        _ => Ok(()),
    }
}

fn look_through(source: &Source) -> Result<Findings> {
    let mut findings = Findings {
        split: Split::of_this_task(source)?,
        has_odd_quotes: false,
        head: Vec::new(),
        keys: Vec::new(),
    };
    if source.tables() == Some(TableFormat::JsonLines) {
        findings.keys.extend(json_keys(
            InputFile::Split.into_lines(source.table.encoding.as_deref())?,
        )?);
        return Ok(findings);
    }
    // A seam is in the bytes as they are.
    let (mut lines, mut head) = (InputFile::Split.into_lines(None)?, Some(Vec::new()));
    while let Some((_, line)) = lines.read_bytes()? {
        findings.has_odd_quotes ^= memchr::memchr_iter(b'"', line).count() % 2 == 1;
        head.take_if(|head| head.len() + line.len() > MOST_HEAD_BYTES);
        head.iter_mut()
            .for_each(|head| head.extend(line.iter().chain(b"\n")));
        if let Some(head) = head.take_if(|_| findings.has_odd_quotes) {
            findings.head = head;
        }
    }
    Ok(findings)
}

/// From the job's output to the readers' side file. Most heads are of no use, so it reads that twice.
pub fn save(open: impl Fn() -> Result<Reader>) -> Result<()> {
    let (mut lines, mut splits) = (open()?, BTreeMap::new());
    while let Some(findings) = lines.next_value(FINDINGS)? {
        splits.insert(findings.split, (findings.has_odd_quotes, findings.keys));
    }
    let (mut outline, mut earlier_splits) = (Outline::default(), BTreeMap::new());
    for (file, splits) in &splits.into_iter().chunk_by(|(split, _)| split.file) {
        let (mut all_keys, mut latest, mut is_in_quotes) = (IndexSet::<String>::new(), None, false);
        for (split, (has_odd_quotes, keys)) in splits {
            all_keys.extend(keys);
            outline.seams.insert(split, Seam::default());
            earlier_splits.extend(
                latest
                    .replace(split)
                    .filter(|_| is_in_quotes)
                    .map(|earlier| (split, earlier)),
            );
            is_in_quotes ^= has_odd_quotes;
        }
        outline.keys.insert(file, all_keys.into_iter().collect());
    }
    let mut lines = open()?;
    while let Some(Findings { split, head, .. }) = lines.next_value(FINDINGS)? {
        if let Some(&earlier) = earlier_splits.get(&split) {
            outline.seams.entry(split).or_default().skipped_bytes = head.len() as u64;
            outline.seams.entry(earlier).or_default().tail = head;
        }
    }
    codec::save(OUTLINE_FILE, &outline)
}

/// Tells a reader what the outline says of its split, and returns whether there is anything to read.
pub(super) fn apply(source: &mut Source) -> Result<bool> {
    let mut outline: Outline = codec::load(OUTLINE_FILE)?;
    let split = Split::of_this_task(source).ok();
    let Some((split, seam)) = split.and_then(|split| outline.seams.remove_entry(&split)) else {
        count(DOUBTFUL_SPLITS_COUNTER, has_lines()?.into());
        return Ok(false);
    };
    (source.table.seam, source.table.keys) = (seam, outline.keys.remove(&split.file));
    Ok(true)
}

fn has_lines() -> io::Result<bool> {
    Ok(!io::stdin().lock().fill_buf()?.is_empty())
}
