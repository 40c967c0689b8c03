//! From places in splits to row numbers and line numbers.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::matrix::market::EntryCount;
use super::repeated::{RepeatedText, most_repeated};
use super::split_summary::{Fault, SPLIT_SUMMARY, SplitSummary};
use super::{InputSettings, Location};
use crate::base::events::Event;
use crate::ingest::measurements::{Binning, LeftOut};
use crate::records::{Rows, Side};
use crate::streaming::Reader;

/// Where the driver finds the [`InputSummary`].
pub const SUMMARY_FILE: &str = "input-summary.json";

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct InputSummary {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub binning: Option<Binning>,
    #[serde(default, skip_serializing_if = "LeftOut::is_empty")]
    pub left_out: LeftOut,
    /// Of both sides, empty and skipped ones included.
    pub records: u64,
    /// Of the left side, and those of them that were skipped.
    pub input_records: u64,
    pub input_skipped: u64,
    pub empty: u64,
    pub skipped: u64,
    /// Compared cells such as `NULL`.
    pub missing_values: u64,
    pub most_repeated: Vec<RepeatedText>,
}

/// Adds up the split summaries in `lines`, and fails at the first bad record too many.
pub fn number_rows(lines: &mut Reader, settings: &InputSettings) -> Result<(Rows, InputSummary)> {
    let mut splits = Vec::new();
    while let Some(split) = lines.next_value(SPLIT_SUMMARY)? {
        splits.push(split);
    }
    splits.sort_by(|a, b| a.origin.cmp(&b.origin));

    let (mut rows, mut summary) = (Rows::default(), InputSummary::default());
    let (mut earlier_lines, mut repeated) = (0, Vec::new());
    let (mut first_dimensions, mut matrices) = (None, BTreeMap::new());
    for SplitSummary { origin, counts } in splits {
        if origin.start == 0 {
            earlier_lines = 0;
        }
        let file = settings.side(origin.side)?.user_name(&origin.file);
        let name = |location| match location {
            Location::Named(place) => place,
            Location::SplitFile => file.to_owned(),
            Location::SplitLine(line) => format!("{file}:{}", earlier_lines + line),
        };
        for Fault { location, reason } in counts.bad {
            let place = name(location);
            match settings.skip_bad {
                0 => bail!("{place}: {reason} (--skip-bad N goes past up to N bad records)"),
                limit if summary.skipped == limit => {
                    bail!("{place}: {reason} (one bad record more than --skip-bad {limit} allows)")
                }
                _ => Event::Warning(&format!("skipped {place}: {reason}")).send(),
            }
            summary.skipped += 1;
        }
        if let Some(Fault { location, reason }) = counts.failure {
            bail!("{}: {reason}", name(location));
        }
        for shape in counts.shapes {
            let file = name(shape.file);
            if let Some(header) = shape.header {
                ensure!(
                    *rows.keep_header(origin.side, &header) == header,
                    "{file}: has other columns than the files before it, so their rows make no one table"
                );
            }
            if let Some(own) = shape.dimensions {
                let (first, first_file) = first_dimensions.get_or_insert((own, file.clone()));
                ensure!(
                    own == *first,
                    "{file}: has vectors of {own} numbers, but those that {first_file} starts with have {first}"
                );
            }
        }
        if let Some(own) = counts.entries {
            let total = matrices.entry((origin.side, origin.file.clone()));
            total.or_insert(EntryCount { found: 0, ..own }).found += own.found;
        }
        if counts.has_text_ids {
            rows.note_text_ids(origin.side);
        }
        if let Some(binning) = &counts.binning {
            summary.binning.get_or_insert_default().merge(binning);
        }
        summary.left_out.merge(counts.left_out);
        summary.records += counts.records;
        if origin.side == Side::Left {
            summary.input_records += counts.records;
            summary.input_skipped += counts.skipped.len() as u64;
        }
        summary.empty += counts.empty;
        summary.missing_values += counts.missing;
        repeated.extend((counts.records > 0).then_some(counts.most_repeated));
        rows.add_split(origin, earlier_lines, counts.records, &counts.skipped);
        earlier_lines += counts.lines;
    }
    for ((side, file), count) in matrices {
        let name = settings.side(side)?.user_name(&file);
        count.check().with_context(|| name.to_owned())?;
    }
    summary.most_repeated = most_repeated(repeated);
    Ok((rows, summary))
}
