//! What a join is asked for, whatever its measure.

use anyhow::{Result, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::round::Round;
use super::score::Scoring;
use super::sides::Sides;
use crate::base::events::Event;
use crate::base::wording::counted;
use crate::base::{Resources, plan_file};
use crate::records::{Rows, Side};

/// The similarities at which `--top` tries the join. Each costs more than the one before, so the last
/// is much of the work.
const STEPS: [f64; 7] = [0.9, 0.75, 0.6, 0.45, 0.3, 0.2, 0.1];
/// So few pairs are scored faster than a second join starts.
const FEW_PAIRS: f64 = 1e5;

#[derive(Debug, Serialize, Deserialize)]
pub struct JoinSettings {
    pub scoring: Scoring,
    /// The worst score of a pair. `--top` and `--neighbors` need none.
    pub threshold: Option<f64>,
    pub is_self_join: bool,
    pub needed: Needed,
    /// The answer only leaves out each record that matches an earlier one that it keeps. A join may
    /// then list no more of that record's pairs, and count it as [`super::UNLISTED_COUNTER`].
    pub only_drops_matches: bool,
    pub max_pairs: Option<u64>,
    /// Each reducer also writes how much work it did.
    pub reports_load: bool,
}

/// The pairs that the answer needs. A reducer may leave out any other.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Needed {
    All,
    /// This many best pairs.
    Best(u64),
    /// This many best pairs of each record, each written with that record on its left.
    BestOfEach(u64),
    /// Any one pair of each record.
    OneOfEach,
}

/// The part of the plan that a measure with settings `S` reads.
#[derive(Deserialize)]
pub struct JoinPlan<S> {
    pub resources: Resources,
    pub join: JoinSettings,
    pub measure: S,
    #[serde(skip)]
    pub round: Round,
    #[serde(skip)]
    pub sides: Sides,
}

impl<S: DeserializeOwned> JoinPlan<S> {
    pub fn load() -> Result<Self> {
        let plan: Self = plan_file::load()?;
        let round = Round::load(plan.join.loosest_threshold())?;
        let sides = Sides::load()?;
        Ok(Self {
            round,
            sides,
            ..plan
        })
    }

    /// The tasks of a join that is about `seconds` of work for one core.
    pub fn reducers_for(&self, seconds: f64) -> u32 {
        match self.sides.broadcast {
            Some(_) => 1,
            None => self.resources.reducers_for(seconds),
        }
    }

    /// For a similarity: sets the threshold of a round of `--top`.
    pub fn step_down(&mut self, rows: &Rows) -> Result<()> {
        let Some(count) = self.join.top() else {
            return Ok(());
        };
        let is_worth_rounds =
            rows.possible_pairs(self.join.is_self_join) > FEW_PAIRS.max(count as f64);
        let loosest = self.join.loosest_threshold();
        let next = STEPS.get(self.round.number as usize - 1);
        let threshold =
            (next.filter(|_| is_worth_rounds)).map_or(loosest, |next| next.max(loosest));
        self.round.tighten(threshold, threshold == loosest)
    }
}

impl JoinSettings {
    /// The user's threshold, or one that admits every pair.
    pub fn loosest_threshold(&self) -> f64 {
        self.threshold.unwrap_or(self.scoring.scale.worst())
    }

    /// The count of `--top`.
    pub fn top(&self) -> Option<u64> {
        match self.needed {
            Needed::Best(count) => Some(count),
            _ => None,
        }
    }

    /// How many pairs of each record are needed, unless a record may need any number.
    pub fn pairs_of_each(&self) -> Option<u64> {
        match self.needed {
            Needed::BestOfEach(count) => Some(count),
            Needed::OneOfEach => Some(1),
            Needed::All | Needed::Best(_) => None,
        }
    }

    /// Tells the user early how many pairs the answer will hold, so that a threshold that is far too
    /// loose shows. `within_threshold` is what a sample suggests, and `records` are each side's.
    pub fn note_estimate(&self, within_threshold: Option<u64>, records: [u64; 2]) {
        let pairs = match (self.needed, within_threshold) {
            (Needed::All, Some(pairs)) => pairs,
            (Needed::BestOfEach(_), _) if self.threshold.is_none() => self.most_pairs(records),
            (Needed::BestOfEach(_), Some(pairs)) => {
                (pairs << u8::from(self.matches_both_ways())).min(self.most_pairs(records))
            }
            _ => return,
        };
        let unit = 10u64.pow(pairs.max(1).ilog10().saturating_sub(1));
        let pairs = counted(pairs / unit * unit, "pair");
        let source = self.threshold.map_or("", |_| ", judging by a sample");
        Event::Note(&format!("expecting about {pairs}{source}")).send();
    }

    /// The pairs that are needed if every two records are one.
    pub fn most_pairs(&self, [left, right]: [u64; 2]) -> u64 {
        let partners = if self.is_self_join {
            left.saturating_sub(1)
        } else {
            right
        };
        left.saturating_mul(partners.min(self.pairs_of_each().unwrap_or(u64::MAX)))
    }

    /// The side that a pair's right record is from.
    pub fn right_side(&self) -> Side {
        if self.is_self_join {
            Side::Left
        } else {
            Side::Right
        }
    }

    /// Whether a pair is written once, and is a match of both its records.
    pub fn matches_both_ways(&self) -> bool {
        self.is_self_join && self.scoring.is_symmetric
    }

    /// Of pairs that are sure to be in the answer. A task checks its own, to stop early.
    pub fn check_pair_limit(&self, pairs: u64) -> Result<()> {
        match self.max_pairs {
            Some(limit) if pairs > limit => bail!(
                "there {} more than {}: {}, or raise --max-pairs",
                if limit == 1 { "is" } else { "are" },
                counted(limit, "pair"),
                self.pairs_of_each()
                    .map_or("tighten the threshold", |_| "ask for fewer neighbors")
            ),
            _ => Ok(()),
        }
    }
}
