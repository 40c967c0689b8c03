//! Options about what is written.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::{ArgGroup, Args, value_parser};
use simjoin::answer::link::{LEAST_SIMILARITY, LinkSettings};
use simjoin::answer::{Mode, OutputFormat, OutputSettings};
use simjoin::base::failure::WrongCall;
use simjoin::formats::Content;
use simjoin::formats::compression::strip_extension;
use simjoin::ingest::text::Terms;
use simjoin::ingest::{InputSettings, Source};
use simjoin::pairs::Scale;
use simjoin::records::Payload;

use super::measure::Measure;
use super::shards::{names_a_folder, shard_names};

const ANSWER: &str = "Answer (every pair, or else one of these)";

#[derive(Args, Default)]
#[command(next_help_heading = "Output", group = ArgGroup::new("mode"))]
pub struct OutputOptions {
    /// Each record with a match, its group, and the group's size
    #[arg(long, help_heading = ANSWER, conflicts_with = "mode")]
    groups: bool,
    /// Likewise, with groups that follow chains of matches
    #[arg(long, help_heading = ANSWER, conflicts_with_all = ["with", "mode"])]
    transitive: bool,
    /// The records to keep: one of each group, and all without a match
    #[arg(long, help_heading = ANSWER, group = "mode")]
    unique: bool,
    /// The K closest pairs, best first; needs no threshold
    #[arg(long, value_name = "K", help_heading = ANSWER, group = "mode", conflicts_with = "max_pairs")]
    #[arg(value_parser = value_parser!(u64).range(1..))]
    top: Option<u64>,
    /// Each record's K best matches; needs no threshold
    #[arg(long, value_name = "K", help_heading = ANSWER, group = "mode", alias = "neighbours")]
    #[arg(value_parser = value_parser!(u64).range(1..))]
    neighbors: Option<u64>,
    /// One partner in OTHER for each record, where that is clear; needs no threshold
    #[arg(long, help_heading = ANSWER, requires = "with")]
    #[arg(conflicts_with_all = ["groups", "transitive", "unique", "top", "neighbors", "max_pairs"])]
    link: bool,
    /// The records without a match, or with --link without a link
    #[arg(long, help_heading = ANSWER, group = "mode")]
    unmatched: bool,

    /// Write .tsv, .csv, .jsonl (or .gz, .zst), .parquet, or with --unique --show a FOLDER/ [default: stdout]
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
    /// Also tells `input` whether to keep the records as they were typed, and how to read rows that are
    /// to be linked. Gives links their default threshold.
    pub fn resolve(
        &self,
        input: &mut InputSettings,
        measure: &mut Measure,
    ) -> Result<OutputSettings> {
        let mode = self.mode();
        if mode.forms_groups() && input.sources.len() > 1 {
            check_known(input, measure)?;
        }
        let link = self.link.then(|| prepare_links(input, measure));
        let is_table = mode.copies_rows(self.show);
        input.keep_spans = is_table && self.output.as_deref().is_some_and(names_a_folder);
        let shards = input.keep_spans.then(|| shard_names(input)).transpose()?;
        let shows_contents = self.show && shards.is_none();
        let shows_rows = self.link || !mode.lists_pairs();
        if shows_contents {
            check_shown(input, shows_rows)?;
        }
        input.keep_rows = shows_contents && shows_rows;
        let compares_pictures = input.photos().is_some() && (self.distinct || mode.forms_groups());
        input.keep_contents = shows_contents || self.report.is_some() || compares_pictures;
        let distinct = self.distinct || mode.forms_groups();
        input.sets.tells_repeats = distinct;
        // The right side's exact copies are counted, whether or not they can match.
        input.least_shared_length.take_if(|_| self.distinct);
        let file = self.output.as_deref().filter(|_| shards.is_none());
        let (format, packed_as) = file.map(format_of).transpose()?.unwrap_or_default();
        Ok(OutputSettings {
            mode,
            format,
            packed_as,
            distinct,
            link,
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

/// Refuses to group new records with known ones where a match would not make a copy.
fn check_known(input: &InputSettings, measure: &Measure) -> Result<(), WrongCall> {
    let refuse = |reason: &str| Err(WrongCall(format!("--groups and --unique refuse {reason}")));
    if input.photos().is_some() {
        refuse(
            "--with for photos, which are confirmed only within one input; give both folders as INPUT",
        )
    } else if !measure.scoring.is_symmetric {
        refuse("--contained, whose score goes only one way; see --unmatched")
    } else {
        Ok(())
    }
}

fn prepare_links(input: &mut InputSettings, measure: &mut Measure) -> LinkSettings {
    let has_texts = input.content() == Content::Texts && !input.payload.is_distribution();
    let names_nothing = |source: &Source| source.format.table().is_some() && source.text.is_empty();
    input.compares_common_columns = has_texts && input.sources.iter().all(names_nothing);
    if has_texts
        && input.payload == Payload::Vector
        && matches!(input.terms, Terms::Words | Terms::Names)
    {
        input.terms = Terms::Cells;
    }
    let drops_weak = measure.threshold.is_none() && measure.scoring.scale == Scale::Similarity;
    if drops_weak {
        measure.threshold = Some(LEAST_SIMILARITY);
    }
    LinkSettings { drops_weak }
}

/// Refuses `--show` where there is nothing to show: a pair shows texts, and a record its row.
fn check_shown(input: &InputSettings, shows_rows: bool) -> Result<(), WrongCall> {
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
        _ if !shows_rows && tables.clone().all(|source| source.text.is_empty()) => {
            refuse("--text COLUMN, to say what to show of a pair of vectors")
        }
        Payload::Vector | Payload::Set => Ok(()),
    }
}

/// Also gives the extensions of a file that is no plain text.
fn format_of(path: &Path) -> Result<(OutputFormat, Option<String>)> {
    let name = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    let plain = strip_extension(&name).unwrap_or(&name);
    let packing = &name[plain.len()..];
    let (format, extension) = match Path::new(plain).extension().and_then(OsStr::to_str) {
        Some("csv") => (OutputFormat::Csv, "csv"),
        Some("jsonl" | "ndjson") => (OutputFormat::Jsonl, "jsonl"),
        Some("parquet") if cfg!(feature = "parquet") && packing.is_empty() => {
            return Ok((OutputFormat::Parquet, Some("parquet".into())));
        }
        // Under such a name, TSV would pass for a damaged file.
        Some(other @ ("xlsx" | "xls" | "ods" | "parquet" | "json" | "html" | "zip")) => {
            bail!(WrongCall(format!(
                "--output writes .parquet, or .tsv, .csv or .jsonl, which may be compressed; not .{other}{packing}"
            )))
        }
        _ => (OutputFormat::Tsv, "tsv"),
    };
    Ok((
        format,
        (!packing.is_empty()).then(|| format!("{extension}{packing}")),
    ))
}
