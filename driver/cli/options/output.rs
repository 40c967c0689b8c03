//! Options about what is written.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::{ArgGroup, Args, value_parser};
use simjoin::answer::{Mode, OutputFormat, OutputSettings};
use simjoin::base::failure::WrongCall;
use simjoin::formats::Content;
use simjoin::ingest::InputSettings;
use simjoin::records::Payload;

use super::shards::{names_a_folder, shard_names};

const ANSWER: &str = "Answer (every pair, or else one of these)";

#[derive(Args, Default)]
#[command(next_help_heading = "Output", group = ArgGroup::new("mode"))]
pub struct OutputOptions {
    /// Each record with a match, its group, and the group's size
    #[arg(long, help_heading = ANSWER, conflicts_with_all = ["with", "mode"])]
    groups: bool,
    /// Likewise, with groups that follow chains of matches
    #[arg(long, help_heading = ANSWER, conflicts_with_all = ["with", "mode"])]
    transitive: bool,
    /// The records to keep: one of each group, and all without a match
    #[arg(long, help_heading = ANSWER, group = "mode", conflicts_with = "with")]
    unique: bool,
    /// The K closest pairs, best first; needs no threshold
    #[arg(long, value_name = "K", help_heading = ANSWER, group = "mode", conflicts_with = "max_pairs")]
    #[arg(value_parser = value_parser!(u64).range(1..))]
    top: Option<u64>,
    /// Each record's K best matches; needs no threshold
    #[arg(long, value_name = "K", help_heading = ANSWER, group = "mode", alias = "neighbours")]
    #[arg(value_parser = value_parser!(u64).range(1..))]
    neighbors: Option<u64>,
    /// The records without a match
    #[arg(long, help_heading = ANSWER, group = "mode")]
    unmatched: bool,

    /// Write a .tsv, .csv or .jsonl file, or with --unique --show a FOLDER/ [default: TSV on stdout]
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    /// Add the texts to a pair, and the original row to a record
    #[arg(long)]
    show: bool,
    /// Join equal records once, under the first id; add both counts to a pair
    #[arg(long)]
    distinct: bool,
    /// Also write a page of scores, sample pairs and groups, to pick a threshold by
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
    /// Fail, with no answer, if it would hold more than N pairs
    #[arg(long, value_name = "N")]
    pub max_pairs: Option<u64>,
    /// Write each job's time, shuffle and counters as JSON
    #[arg(long, value_name = "FILE")]
    pub stats: Option<PathBuf>,
    /// Print no progress and no summary
    #[arg(short, long)]
    pub quiet: bool,
}

impl OutputOptions {
    /// Also tells `input` whether to keep the records as they were typed.
    pub fn resolve(&self, input: &mut InputSettings) -> Result<OutputSettings> {
        let mode = self.mode();
        let is_table = self.show && mode == Mode::Unique;
        input.keep_spans = is_table && self.output.as_deref().is_some_and(names_a_folder);
        let shards = input.keep_spans.then(|| shard_names(input)).transpose()?;
        let shows_contents = self.show && shards.is_none();
        if shows_contents {
            check_shown(input, mode)?;
        }
        input.keep_rows = shows_contents && !mode.lists_pairs();
        let compares_pictures = input.photos().is_some() && (self.distinct || mode.forms_groups());
        input.keep_contents = shows_contents || self.report.is_some() || compares_pictures;
        let distinct = self.distinct || mode.forms_groups();
        input.sets.tells_repeats = distinct;
        Ok(OutputSettings {
            mode,
            format: self
                .output
                .as_deref()
                .filter(|_| shards.is_none())
                .map_or(Ok(OutputFormat::Tsv), format_of)?,
            distinct,
            show: self.show,
            shards,
            report: self.report.is_some(),
        })
    }

    fn mode(&self) -> Mode {
        let transitive = self.transitive;
        match (self.top, self.neighbors) {
            (Some(count), _) => Mode::Top(count),
            (_, Some(count)) => Mode::Neighbors(count),
            _ if self.groups || transitive => Mode::Groups { transitive },
            _ if self.unique => Mode::Unique,
            _ if self.unmatched => Mode::Unmatched,
            _ => Mode::Pairs,
        }
    }
}

/// Refuses `--show` where there is nothing to show: a pair shows texts, and a record its row.
fn check_shown(input: &InputSettings, mode: Mode) -> Result<(), WrongCall> {
    let tables = input
        .sources
        .iter()
        .filter(|source| source.vector.is_some());
    let refuse = |reason: &str| Err(WrongCall(format!("--show needs {reason}")));
    match input.payload {
        Payload::Histogram { .. } | Payload::Signature => Ok(()),
        _ if input.content() == Content::Texts => Ok(()),
        _ if input.sources[0].vector.is_none() => {
            refuse("texts, histograms or a table, and this input holds only vectors")
        }
        _ if mode.lists_pairs() && tables.clone().all(|source| source.text.is_empty()) => {
            refuse("--text COLUMN, to say what to show of a pair of vectors")
        }
        Payload::Vector | Payload::Set => Ok(()),
    }
}

fn format_of(path: &Path) -> Result<OutputFormat> {
    let extension = path.extension().unwrap_or_default().to_string_lossy();
    Ok(match &*extension.to_lowercase() {
        "csv" => OutputFormat::Csv,
        "jsonl" | "ndjson" => OutputFormat::Jsonl,
        // Under such a name, TSV would pass for a damaged file.
        "xlsx" | "xls" | "ods" | "parquet" | "json" | "html" | "gz" | "zst" | "bz2" | "xz"
        | "zip" => {
            bail!(WrongCall(format!(
                "--output writes .tsv, .csv or .jsonl, not .{extension}"
            )))
        }
        _ => OutputFormat::Tsv,
    })
}
