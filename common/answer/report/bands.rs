//! The bars of the histogram of scores.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::answer::sort::WORST_SCORE;
use crate::pairs::score::{Scale, printed};
use crate::streaming::Reader;

/// The side file that holds the [`Bands`].
pub const BANDS_FILE: &str = "bands.bin";

const MOST_STEPS: f64 = 40.0;

/// Round thresholds, from the perfect score to the loosest. Band `n` has the pairs that threshold
/// `n` admits and the one before it does not.
#[derive(Serialize, Deserialize)]
pub struct Bands {
    pub thresholds: Vec<f64>,
    scale: Scale,
}

impl Bands {
    /// Down to just past the worst score that a sorting job has noted in `lines`.
    pub fn around(scale: Scale, lines: &mut Reader) -> Result<Self> {
        let mut worst = scale.perfect();
        while let Some(score) = lines.next_value(WORST_SCORE)? {
            worst = scale.worse(worst, score);
        }
        // A printed score may be rounded to the wrong side, so as a threshold it could miss its pair.
        let unit = 10f64.powf((worst - scale.perfect()).abs().log10().floor() - 2.0);
        let rounded = match scale {
            _ if unit == 0.0 => worst,
            Scale::Similarity => ((worst / unit).floor() * unit).max(worst / 2.0),
            Scale::Distance => (worst / unit).ceil() * unit,
        };
        Ok(Self::new(scale, rounded))
    }

    pub fn new(scale: Scale, loosest: f64) -> Self {
        let (best, loosest) = (scale.perfect(), printed(loosest));
        // Finer steps than this would not show in a printed score.
        let least = ((loosest - best).abs() / MOST_STEPS).max(best * 1e-10 + 1e-300);
        let decade = 10f64.powf(least.log10().floor());
        let mut steps = [1.0, 2.0, 5.0].into_iter().map(|digit| digit * decade);
        let step = steps.find(|&step| step >= least).unwrap_or(10.0 * decade);
        let step = step.copysign(loosest - best);
        let round = (0..).map(|steps| printed(best + f64::from(steps) * step));
        let within =
            round.take_while(|&next| next >= 0.0 && scale.rank(next) < scale.rank(loosest));
        let thresholds = within.chain([loosest]).collect();
        Self { thresholds, scale }
    }

    pub(super) fn of(&self, score: f64) -> usize {
        let score = printed(score);
        let band = self
            .thresholds
            .partition_point(|&threshold| match self.scale {
                Scale::Similarity => score < threshold,
                Scale::Distance => score > threshold,
            });
        band.min(self.thresholds.len() - 1)
    }
}

#[test]
fn thresholds_are_round_and_inclusive() {
    let bands = Bands::new(Scale::Similarity, 0.7);
    assert_eq!((bands.thresholds.len(), bands.thresholds[7]), (31, 0.93));
    let scores = [1.0, 0.999_999_999_99, 0.995, 0.93, 0.929, 0.7 - 1e-13];
    assert_eq!(scores.map(|score| bands.of(score)), [0, 0, 1, 7, 8, 30]);

    let bands = Bands::new(Scale::Distance, 4.5);
    assert_eq!(bands.thresholds[21..], [4.2, 4.4, 4.5]);
    assert_eq!([0.0, 0.2, 0.21].map(|score| bands.of(score)), [0, 1, 2]);

    assert_eq!(Bands::new(Scale::Distance, 0.0).thresholds, [0.0]);
    assert_eq!(Bands::new(Scale::Similarity, 1.0).thresholds, [1.0]);
    assert_eq!(Bands::new(Scale::Similarity, 1e-300).thresholds.len(), 21);
}
