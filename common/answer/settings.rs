//! What the user said about the answer.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::link::{CANDIDATES, LinkSettings};
use crate::base::{Resources, plan_file};
use crate::ingest::InputSettings;
use crate::pairs::{JoinSettings, Needed};

/// The part of the plan that this layer reads.
#[derive(Deserialize)]
pub struct AnswerPlan {
    pub resources: Resources,
    pub input: InputSettings,
    pub join: JoinSettings,
    pub output: OutputSettings,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct OutputSettings {
    pub mode: Mode,
    pub format: OutputFormat,
    /// The extensions of an answer that is no plain text, such as `csv.gz` or `parquet`.
    pub packed_as: Option<String>,
    /// Only the first of each set of equal records takes part in the join.
    pub distinct: bool,
    /// The mode starts from one-to-one links, and not from all pairs.
    pub link: Option<LinkSettings>,
    /// Records appear as they were typed.
    pub show: bool,
    /// For a folder with a copy of each input file: those files' paths in it.
    pub shards: Option<Vec<String>>,
    pub report: bool,
}

/// What the answer lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Mode {
    #[default]
    Pairs,
    /// This many best pairs.
    Top(u64),
    /// This many best matches of each record.
    Neighbors(u64),
    Unmatched,
    Groups {
        transitive: bool,
    },
    Unique,
}

/// How a line of the answer is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum OutputFormat {
    #[default]
    Tsv,
    Csv,
    Jsonl,
    Parquet,
}

impl AnswerPlan {
    pub fn load() -> Result<Self> {
        plan_file::load()
    }

    pub fn has_known(&self) -> bool {
        self.output.has_known(&self.join)
    }

    pub(super) fn confirm_limit(&self) -> Result<u8> {
        let photos = self.input.photos().context("the plan has no photos")?;
        Ok(photos.confirm_limit)
    }
}

impl Mode {
    /// Whether each line of the answer is a pair, and not a record.
    pub fn lists_pairs(self) -> bool {
        matches!(self, Self::Pairs | Self::Top(_) | Self::Neighbors(_))
    }

    /// Whether only the best pairs are listed, of all or of each record.
    pub fn picks_best(self) -> bool {
        matches!(self, Self::Top(_) | Self::Neighbors(_))
    }

    pub fn top(self) -> Option<u64> {
        match self {
            Self::Top(count) => Some(count),
            _ => None,
        }
    }

    pub fn forms_groups(self) -> bool {
        matches!(self, Self::Groups { .. } | Self::Unique)
    }

    /// Whether the answer is the input's own rows, given `--show`.
    pub fn copies_rows(self, show: bool) -> bool {
        show && self == Self::Unique
    }
}

impl OutputSettings {
    pub fn needed_pairs(&self) -> Needed {
        match self.mode {
            _ if self.link.is_some() => Needed::BestOfEach(CANDIDATES.into()),
            Mode::Top(count) => Needed::Best(count),
            Mode::Neighbors(count) => Needed::BestOfEach(count),
            // The report describes every pair.
            _ if self.report => Needed::All,
            Mode::Unmatched => Needed::OneOfEach,
            Mode::Pairs | Mode::Groups { .. } | Mode::Unique => Needed::All,
        }
    }

    /// Whether the records to group are new, and the right side's are known.
    pub fn has_known(&self, join: &JoinSettings) -> bool {
        self.mode.forms_groups() && !join.is_self_join
    }

    /// For the answer, or for the report. Neighbors are listed from both ends, and so make none.
    pub fn has_groups(&self, join: &JoinSettings) -> bool {
        self.mode.forms_groups()
            || (self.report && join.is_self_join && !matches!(self.mode, Mode::Neighbors(_)))
    }

    /// Whether a pair is printed with both its rows.
    pub fn shows_both_rows(&self) -> bool {
        self.show && self.link.is_some() && self.mode.lists_pairs()
    }

    /// Whether a pair is printed with more than its ids and its score.
    pub fn has_details(&self) -> bool {
        self.mode.lists_pairs() && (self.distinct || self.show)
    }
}
