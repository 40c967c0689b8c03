//! `--top`: joins at looser and looser thresholds, until one finds enough pairs.

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::score::Scale;
use crate::base::job_report::JobReport;
use crate::base::json_file;

/// The side file that holds the [`Round`], once a planning step has changed it.
const ROUND_FILE: &str = "round.json";

/// Scores that print alike differ by less than this share of their size.
pub(super) const PRINTING_MARGIN: f64 = 1.1e-9;
/// Counts the pairs that outrank every pair beyond the join's threshold.
pub(super) const CLEAR_COUNTER: &str = "pairs clear of the threshold";

/// One try of the join. Without `--top` there is only one.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Round {
    /// With `--top`, from 1.
    pub number: i32,
    /// The worst score that this round's join finds.
    pub threshold: f64,
    /// No looser threshold could add to the answer.
    is_last: bool,
}

impl Round {
    /// `loosest` is the threshold until a step tightens it.
    pub fn load(loosest: f64) -> Result<Self> {
        match Path::new(ROUND_FILE).exists() {
            true => json_file::load(ROUND_FILE),
            false => Ok(Self {
                threshold: loosest,
                ..Self::default()
            }),
        }
    }

    /// Starts another round and returns true, unless the `latest` join found the best `count` pairs.
    pub fn start_next(
        &mut self,
        loosest: f64,
        count: u64,
        latest: Option<&JobReport>,
    ) -> Result<bool> {
        if self.is_last || latest.is_some_and(|join| join.counter(CLEAR_COUNTER) >= count) {
            return Ok(false);
        }
        self.number += 1;
        self.tighten(loosest, false).map(|()| true)
    }

    /// For a measure's planning step, which knows what threshold is worth a try.
    pub fn tighten(&mut self, threshold: f64, is_last: bool) -> Result<()> {
        (self.threshold, self.is_last) = (threshold, is_last);
        json_file::save(ROUND_FILE, self)
    }

    /// How many pairs this round should admit, to find the best `count`.
    pub fn pairs_to_admit(self, count: u64) -> f64 {
        1.2 * count as f64 * 2f64.powi(self.number.pow(2) - 1)
    }
}

pub(super) fn is_clear(scale: Scale, score: f64, threshold: f64) -> bool {
    match scale {
        Scale::Similarity => score * (1.0 - PRINTING_MARGIN) >= threshold,
        Scale::Distance => score * (1.0 + PRINTING_MARGIN) <= threshold,
    }
}

#[test]
fn a_clear_pair_prints_better_than_any_beyond_the_threshold() {
    let mut random = fastrand::Rng::with_seed(8);
    for _ in 0..20_000 {
        let threshold = 0.1 + random.f64() * 1e-3;
        let score = threshold + (random.f64() - 0.5) * 6e-10;
        for (scale, beyond) in [
            (Scale::Similarity, threshold.next_down()),
            (Scale::Distance, threshold.next_up()),
        ] {
            assert!(!is_clear(scale, score, threshold) || scale.rank(score) < scale.rank(beyond));
        }
    }
}
