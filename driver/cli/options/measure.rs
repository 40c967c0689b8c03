//! What the options of each measure have in common.

use anyhow::Result;
use simjoin::base::Resources;
use simjoin::ingest::InputSettings;
use simjoin::pairs::Scoring;

use super::input::Wanted;
use crate::call::Chain;
use crate::inputs::Input;

/// The options of one measure.
pub trait MeasureOptions {
    /// What the input has to become.
    fn wanted(&self) -> Result<Wanted>;

    /// Called once the files are found, of which `left` has the first side's.
    fn resolve(
        &self,
        left: &Input,
        input: &mut InputSettings,
        resources: &Resources,
    ) -> Result<Measure>;
}

/// What a measure adds to a call.
pub struct Measure {
    pub chain: Chain,
    pub scoring: Scoring,
    pub threshold: Option<f64>,
    /// For its stages.
    pub settings: serde_json::Value,
}

/// For the threshold of a similarity.
pub fn parse_similarity(text: &str) -> Result<f64, String> {
    let threshold = text
        .parse()
        .ok()
        .filter(|&threshold| threshold > 0.0 && threshold <= 1.0);
    threshold
        .ok_or_else(|| "the threshold must be a number above 0 and at most 1, such as 0.8".into())
}
