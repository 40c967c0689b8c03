//! Options of `simjoin histograms`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{ArgGroup, Args};
use simjoin::answer::OutputFormat;
use simjoin::base::failure::WrongCall;
use simjoin::records::Metric;

use super::emd::EmdOptions;
use super::input::InputOptions;
use super::output::OutputOptions;
use super::raw::RawOptions;
use super::running::RunningOptions;
use super::shared::SharedOptions;
use crate::call::{Call, NamedPath};
use crate::hadoop::options::HadoopOptions;
use crate::inputs::is_stdin;

#[derive(Args)]
#[command(group = ArgGroup::new("ground").required(true))]
pub struct HistogramsOptions {
    /// Write the histograms here, as CSV [default: stdout]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Write the bins' coordinates here, for `simjoin emd --bins`
    #[arg(long, value_name = "FILE", group = "ground", conflicts_with = "period")]
    bins: Option<PathBuf>,
    /// With --period, write the costs between bins here, for `simjoin emd --costs`
    #[arg(long, value_name = "FILE", group = "ground", requires = "period")]
    costs: Option<PathBuf>,
    /// The distance between coordinates
    #[arg(long, default_value = "l2")]
    metric: Metric,
    /// Print no progress and no summary
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    raw: RawOptions,
    #[command(flatten)]
    running: RunningOptions,
    #[command(flatten)]
    hadoop: HadoopOptions,
}

impl HistogramsOptions {
    pub fn into_call(self) -> Result<Call> {
        let (option, path) = match (self.bins, self.costs) {
            (Some(path), _) => ("--bins", path),
            (_, path) => ("--costs", path.expect("clap requires one of the two")),
        };
        if is_stdin(&path) {
            bail!(WrongCall(format!("{option} needs a file, not stdout")));
        }
        let mut output = OutputOptions::default();
        (output.output, output.quiet) = (self.output, self.quiet);
        let shared = SharedOptions {
            input: self.input,
            output,
            running: self.running,
            hadoop: self.hadoop,
        };
        // The readers go by the plan of an EMD join.
        let mut call = shared.into_call(&EmdOptions::of_raw(self.raw, self.metric))?;
        if !call.plan.join.is_self_join {
            bail!(WrongCall(
                "--with is for joins; to give several inputs the same bins, name them all".into()
            ));
        }
        if call.plan.output.format == OutputFormat::Parquet {
            bail!(WrongCall(
                "histograms are written as CSV, not .parquet".into()
            ));
        }
        call.plan.output.format = OutputFormat::Csv;
        if let Some(extensions) = &mut call.plan.output.packed_as {
            *extensions = extensions.replace("tsv", "csv");
        }
        call.chain.name = "histograms";
        call.ground_table = Some(NamedPath { option, path });
        Ok(call)
    }
}
