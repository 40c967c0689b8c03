//! The options that every join has, and how they make a call together with a measure's own.

use anyhow::Result;
use clap::Args;
use simjoin::answer::Mode;
use simjoin::pairs::JoinSettings;
use simjoin::plan::Plan;

use super::input::InputOptions;
use super::measure::MeasureOptions;
use super::output::OutputOptions;
use super::running::RunningOptions;
use crate::call::{Call, Engine};
use crate::hadoop::cluster::Cluster;
use crate::hadoop::options::HadoopOptions;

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
        let mut measure = measure.resolve(&inputs[0], &mut input, &resources)?;
        let output = self.output.resolve(&mut input, &mut measure)?;
        let join = JoinSettings {
            scoring: measure.scoring,
            threshold: measure.threshold,
            is_self_join: inputs.len() == 1,
            needed: output.needed_pairs(),
            only_drops_matches: output.mode == Mode::Unique && inputs.len() == 1,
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
