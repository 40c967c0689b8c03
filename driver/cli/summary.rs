//! The closing line, and `--stats`.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;
use simjoin::answer::groups::{GROUPS_COUNTER, UNCONFIRMED_COUNTER};
use simjoin::answer::link::{UNCLEAR_COUNTER, WEAK_COUNTER};
use simjoin::answer::repeats::REPEATS_COUNTER;
use simjoin::answer::{LINES_COUNTER, Mode};
use simjoin::base::job_report::JobReport;
use simjoin::base::json_file;
use simjoin::base::wording::{counted, quoted, with_commas};
use simjoin::ingest::ids::REPEATED_IDS_COUNTER;
use simjoin::ingest::photos::kinds::Kind;
use simjoin::ingest::reading::SURVEY_FILE;
use simjoin::ingest::{InputSummary, SUMMARY_FILE};
use simjoin::pairs::{PAIRS_COUNTER, UNLISTED_COUNTER};
use simjoin::streaming::codec;

use crate::call::Call;

#[derive(Serialize)]
pub struct Summary {
    /// The answer is histograms, and nothing was joined.
    #[serde(skip)]
    is_table: bool,
    #[serde(skip)]
    mode: Mode,
    /// `--unique` lists the photos that it could not read.
    #[serde(skip)]
    keeps_bad_records: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub links: Option<Links>,
    /// The columns that both tables have, where those were compared.
    #[serde(skip_serializing_if = "Option::is_none")]
    compared_columns: Option<Vec<String>>,
    /// Those that the join found, or with `--top`, `--neighbors` and `--link` those that are picked.
    pairs: u64,
    /// Of the answer, without a header.
    lines: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    groups: Option<u64>,
    #[serde(flatten)]
    pub input: InputSummary,
    /// Records that were collapsed into an earlier one.
    pub repeats: u64,
    /// Near copies that `--unique` removed without listing all their pairs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub records_with_unlisted_pairs: Option<NonZeroU64>,
    repeated_ids: u64,
    /// In folders of photos.
    other_files: u64,
    /// How many pictures of each kind have no decoder. They are among the empty records.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    undecoded: BTreeMap<&'static str, u64>,
    #[serde(skip)]
    unconfirmed: u64,
    jobs: Vec<JobReport>,
}

#[derive(Serialize)]
pub struct Links {
    kept: u64,
    unclear: u64,
    weak: u64,
}

impl Summary {
    pub fn collect(call: &Call, scratch: &Path, reports: Vec<Result<JobReport>>) -> Result<Self> {
        let mode = call.plan.output.mode;
        let jobs: Vec<JobReport> = reports.into_iter().collect::<Result<_>>()?;
        let total = |counter| jobs.iter().map(|job| job.counter(counter)).sum();
        let links = jobs.iter().find(|job| job.name == "link").map(|job| Links {
            kept: job.counter(PAIRS_COUNTER),
            unclear: job.counter(UNCLEAR_COUNTER),
            weak: job.counter(WEAK_COUNTER),
        });
        let columns = (call.plan.input.compares_common_columns)
            .then(|| codec::load(scratch.join(SURVEY_FILE)));
        Ok(Self {
            is_table: call.ground_table.is_some(),
            mode,
            keeps_bad_records: call.plan.input.photos().is_some(),
            pairs: match &links {
                Some(links) => links.kept,
                None if mode.picks_best() => total(LINES_COUNTER),
                None => total(PAIRS_COUNTER),
            },
            links,
            compared_columns: columns.transpose()?,
            lines: total(LINES_COUNTER),
            groups: matches!(mode, Mode::Groups { .. }).then(|| total(GROUPS_COUNTER)),
            input: json_file::load(scratch.join(SUMMARY_FILE))?,
            repeats: total(REPEATS_COUNTER),
            records_with_unlisted_pairs: NonZeroU64::new(total(UNLISTED_COUNTER)),
            repeated_ids: total(REPEATED_IDS_COUNTER),
            other_files: call
                .plan
                .input
                .photos()
                .map_or(0, |photos| photos.other_files),
            undecoded: Kind::all()
                .map(|kind| (kind.name, total(kind.counter)))
                .filter(|&(_, files)| files > 0)
                .collect(),
            unconfirmed: if mode.forms_groups() {
                total(UNCONFIRMED_COUNTER)
            } else {
                0
            },
            jobs,
        })
    }

    pub fn line(&self, elapsed: Duration) -> String {
        let mut line = self.outcome();
        let undecoded: u64 = self.undecoded.values().sum();
        let copies = counted(self.repeats, "exact copy");
        let asides = [
            (self.input.empty.saturating_sub(undecoded), "empty"),
            (self.input.skipped, "skipped as bad"),
            (self.repeated_ids, "with a repeated id"),
        ];
        let asides = asides.iter().filter(|(count, _)| *count > 0);
        let asides = asides.map(|(count, what)| format!("{} {what}", with_commas(*count)));
        let has_copies = self.repeats > 0;
        let is_unique = self.mode == Mode::Unique;
        let asides = (has_copies && !is_unique)
            .then_some(copies)
            .into_iter()
            .chain(asides)
            .join(", ");
        if !asides.is_empty() {
            line += &format!(" ({asides})");
        }
        line += &format!(" in {:.2} s", elapsed.as_secs_f64());
        if is_unique {
            line += &self.removals();
        }
        if let Some(Links { unclear, weak, .. }) = self.links {
            line += &format!("; dropped {} as unclear", with_commas(unclear));
            if weak > 0 {
                line += &format!(" and {} as weak", with_commas(weak));
            }
        }
        if let Some(columns) = &self.compared_columns {
            line += &format!(
                "; compared {}",
                columns.iter().map(|name| quoted(name)).join(", ")
            );
        }
        if let Some(records) = self.records_with_unlisted_pairs {
            let copies = counted(records.get(), "near copy");
            line += &format!("; the pairs of {copies} were not all listed");
        }
        if undecoded > 0 {
            let kinds = self.undecoded.iter();
            let mut kinds = kinds.map(|(kind, files)| format!("{} {kind}", with_commas(*files)));
            let fate = if is_unique {
                "kept without decoding"
            } else {
                "not decoded"
            };
            line += &format!("; {fate}: {}", kinds.join(", "));
        }
        if self.other_files > 0 {
            line += &format!("; skipped {}", counted(self.other_files, "other file"));
        }
        if self.input.missing_values > 0 {
            let missing = counted(self.input.missing_values, "missing value");
            line += &format!("; took {missing}, such as NULL or N/A, as empty");
        }
        if !self.input.left_out.is_empty() {
            line += &format!("; {}", self.input.left_out);
        }
        if let Some(binning) = &self.input.binning {
            line += &format!("; {binning}");
        }
        if self.unconfirmed > 0 {
            line += &format!(
                "; a closer look told {} apart",
                counted(self.unconfirmed, "pair")
            );
        }
        for (place, repeated) in self.input.most_repeated.iter().enumerate() {
            let lead = if place == 0 { "; most repeated:" } else { "," };
            let more = if repeated.is_exact { "" } else { "+" };
            line += &format!(
                "{lead} {} ({}{more})",
                quoted(&repeated.text),
                with_commas(repeated.count)
            );
        }
        line
    }

    /// What `--unique` left out as a match of a record that it kept.
    fn removals(&self) -> String {
        let skipped = if self.keeps_bad_records {
            0
        } else {
            self.input.input_skipped
        };
        let removed = self
            .input
            .input_records
            .saturating_sub(self.lines + skipped);
        let (all, copies) = (with_commas(removed), with_commas(self.repeats));
        match (removed, self.repeats) {
            (0, _) => String::new(),
            (_, 0) => format!("; removed {all}"),
            (_, 1) => format!("; removed {all}, of which 1 was an exact copy"),
            _ => format!("; removed {all}, of which {copies} were exact copies"),
        }
    }

    /// With --top there may be several, each at a lower threshold.
    pub fn last_join(&self) -> Option<&JobReport> {
        self.jobs.iter().rfind(|job| job.name.starts_with("join"))
    }

    pub fn outcome(&self) -> String {
        let (lines, records) = (
            with_commas(self.lines),
            counted(self.input.records, "record"),
        );
        let own_records = counted(self.input.input_records, "record");
        match self.mode {
            _ if self.links.is_some() => {
                format!(
                    "{} of {} linked",
                    with_commas(self.pairs),
                    with_commas(self.input.input_records)
                )
            }
            _ if self.is_table => counted(self.lines, "histogram"),
            Mode::Pairs | Mode::Top(_) => {
                format!("{} among {records}", counted(self.pairs, "pair"))
            }
            Mode::Neighbors(_) => format!("{} among {records}", counted(self.lines, "neighbor")),
            Mode::Unmatched => format!("{lines} unmatched among {records}"),
            Mode::Groups { .. } => {
                let groups = counted(self.groups.unwrap_or(0), "group");
                format!(
                    "{groups} with {} among {own_records}",
                    counted(self.lines, "member")
                )
            }
            Mode::Unique => format!("kept {lines} of {own_records}"),
        }
    }
}
