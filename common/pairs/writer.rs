//! Pairs on the wire.

use std::mem;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::best::{BestPairs, Standing};
use super::load::write_load;
use super::round::{CLEAR_COUNTER, PRINTING_MARGIN, is_clear};
use super::{JoinPlan, JoinSettings, Needed, Sides};
use crate::base::job_report::JobReport;
use crate::records::Label;
use crate::streaming::{Kind, Pack, Writer, count};

pub const PAIRS: Kind<Pack<Pair>> = Kind::new('P');
pub const PAIRS_COUNTER: &str = "pairs";
pub const UNLISTED_COUNTER: &str = "records with unlisted pairs";
const KEPT_COUNTER: &str = "pairs kept";
/// No row has this number.
const ONE_CONTEST: u64 = u64::MAX;

/// `left` is the earlier record, or with `--with` the one from `INPUT`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pair {
    pub left: Label,
    pub right: Label,
    pub score: f64,
}

/// Where a join's reducer puts its pairs. It leaves out some that cannot reach the answer.
pub struct PairWriter<'a> {
    settings: &'a JoinSettings,
    sides: Sides,
    best: Option<BestPairs>,
    /// With `--top`, the join's threshold.
    threshold: Option<f64>,
    pack: Pack<Pair>,
    found: u64,
    counted: u64,
    clear: u64,
}

impl<'a> PairWriter<'a> {
    pub fn new<S>(plan: &'a JoinPlan<S>) -> Self {
        let settings = &plan.join;
        let places = settings.top().or(settings.pairs_of_each());
        Self {
            settings,
            sides: plan.sides,
            best: places.map(|places| BestPairs::new(places, plan.resources.memory / 32)),
            threshold: settings.top().map(|_| plan.round.threshold),
            pack: Pack::default(),
            found: 0,
            counted: 0,
            clear: 0,
        }
    }

    pub fn push(
        &mut self,
        output: &mut Writer,
        left: &Label,
        right: &Label,
        score: f64,
    ) -> Result<()> {
        if self.sides.is_reflection(left.row, right.row) {
            return Ok(());
        }
        let (scale, is_mutual) = (
            self.settings.scoring.scale,
            self.settings.matches_both_ways(),
        );
        if let Some(threshold) = self.threshold {
            self.clear += u64::from(is_clear(scale, score, threshold));
        }
        let mut admits = |contest: u64, standing: &dyn Fn() -> Standing| {
            (self.best.as_mut()).is_none_or(|best| best.admits(contest, standing()))
        };
        let standing = || Standing {
            rank: scale.rank(score),
            left: left.row,
            right: right.row,
        };
        let (is_kept, is_kept_reversed) = match self.settings.needed {
            Needed::All | Needed::Best(_) => (admits(ONE_CONTEST, &standing), false),
            // A record's earlier matches rank before its later ones from either end of the pair.
            Needed::BestOfEach(_) => (
                admits(left.row, &standing),
                is_mutual && admits(right.row, &standing),
            ),
            Needed::OneOfEach => {
                let is_first = admits(left.row, &Standing::default);
                (
                    is_first | (is_mutual && admits(right.row, &Standing::default)),
                    false,
                )
            }
        };
        if is_kept {
            self.pack.push_as(&(left, right, score));
        }
        if is_kept_reversed {
            self.pack.push_as(&(right, left, score));
        }
        self.count_found(output)
    }

    /// For a join that has itself picked the pairs that `record` needs.
    pub fn push_needed(
        &mut self,
        output: &mut Writer,
        record: &Label,
        partner: &Label,
        score: f64,
    ) -> Result<()> {
        self.pack.push_as(&(record, partner, score));
        self.count_found(output)
    }

    /// Passes on pairs that an earlier job of the join wrote.
    pub fn forward(&mut self, output: &mut Writer, pairs: &Pack<Pair>) -> Result<()> {
        self.pack.append(pairs);
        self.found += pairs.len() as u64;
        self.flush(output)
    }

    /// With `--top`, a distance beyond which no later pair can be listed, once there is one.
    pub fn distance_to_beat(&self) -> Option<f64> {
        let rank = self.best.as_ref()?.last_place(ONE_CONTEST)?.rank;
        Some(f64::from_bits(rank) * (1.0 + PRINTING_MARGIN))
    }

    /// Likewise, a similarity below which none can.
    pub fn similarity_to_beat(&self) -> Option<f64> {
        let rank = self.best.as_ref()?.last_place(ONE_CONTEST)?.rank;
        Some(f64::from_bits(f64::INFINITY.to_bits() - rank) * (1.0 - PRINTING_MARGIN))
    }

    /// Writes the pairs that wait. Call it last.
    pub fn finish(&mut self, output: &mut Writer) -> Result<()> {
        if self.settings.reports_load {
            write_load(output)?;
        }
        self.flush(output)
    }

    fn flush(&mut self, output: &mut Writer) -> Result<()> {
        if self.best.is_none() {
            self.settings.check_pair_limit(self.found)?;
        }
        count(PAIRS_COUNTER, self.found - self.counted);
        self.counted = self.found;
        if self.best.is_some() {
            count(KEPT_COUNTER, self.pack.len() as u64);
        }
        if self.clear > 0 {
            count(CLEAR_COUNTER, mem::take(&mut self.clear));
        }
        if !self.pack.is_empty() {
            output.emit(PAIRS, &self.pack)?;
        }
        self.pack.clear();
        Ok(())
    }

    fn count_found(&mut self, output: &mut Writer) -> Result<()> {
        self.found += 1;
        if self.pack.is_full() || self.found - self.counted == 1 << 16 {
            self.flush(output)
        } else {
            Ok(())
        }
    }
}

/// How many pairs are in the output of the join that `report` describes.
pub fn pairs_written(report: &JobReport) -> u64 {
    let is_thinned = report.counters.contains_key(KEPT_COUNTER);
    report.counter(if is_thinned {
        KEPT_COUNTER
    } else {
        PAIRS_COUNTER
    })
}
