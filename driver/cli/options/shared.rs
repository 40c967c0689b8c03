//! The options that every join has, and how they make a call together with a measure's own.

use anyhow::Result;
use clap::Args;
use simjoin::answer::Mode;
use simjoin::base::Resources;
use simjoin::ingest::InputSettings;
use simjoin::pairs::{JoinSettings, Scoring};
use simjoin::plan::Plan;

use super::input::{InputOptions, Wanted};
use super::output::OutputOptions;
use super::running::RunningOptions;
use crate::call::{Call, Chain, Engine};
use crate::hadoop::cluster::Cluster;
use crate::hadoop::options::HadoopOptions;
use crate::inputs::Input;

#[derive(Args)]
pub struct SharedOptions {
    #[command(flatten)]
    pub input: InputOptions,
    #[command(flatten)]
    pub output: OutputOptions,
    #[command(flatten)]
    pub running: RunningOptions,
    #[command(flatten)]
    pub hadoop: HadoopOptions,
}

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

impl SharedOptions {
    pub fn into_call(self, measure: &impl MeasureOptions) -> Result<Call> {
        let (wanted, resources) = (measure.wanted()?, self.running.resources());
        let cluster = match self.running.engine {
            Engine::Hadoop => Some(Cluster::find(self.hadoop)?),
            Engine::Local => {
                self.hadoop
                    .refuse([&self.output.output, &self.running.work_dir])?;
                None
            }
        };
        let (inputs, mut input) = self.input.resolve(wanted, cluster.as_ref())?;
        let measure = measure.resolve(&inputs[0], &mut input, &resources)?;
        let output = self.output.resolve(&mut input)?;
        let join = JoinSettings {
            scoring: measure.scoring,
            threshold: measure.threshold,
            is_self_join: inputs.len() == 1,
            needed: output.needed_pairs(),
            only_drops_matches: output.mode == Mode::Unique,
            max_pairs: self
                .output
                .max_pairs
                .filter(|_| output.mode != Mode::Unmatched),
            reports_load: output.report,
        };
        Ok(Call {
            plan: Plan {
                resources,
                input,
                join,
                measure: measure.settings,
                output,
            },
            chain: measure.chain,
            inputs,
            output: self.output.output,
            stats: self.output.stats,
            report: self.output.report,
            ground_table: None,
            quiet: self.output.quiet,
            cluster,
            work_dir: self.running.work_dir,
        })
    }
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
