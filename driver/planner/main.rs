//! `simjoin-plan`: the steps between jobs. Each reads and writes files in the run's scratch folder,
//! and prints what the chain needs to know.

mod answer;
mod cosine;
mod datasets;
mod emd;
mod hadoop;
mod ingest;
mod jaccard;
mod raw;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use simjoin::base::failure;

/// A step between two jobs of a chain.
#[derive(Parser)]
#[command(version)]
enum Step {
    #[command(flatten)]
    Answer(answer::Step),
    #[command(flatten)]
    Cosine(cosine::Step),
    #[command(flatten)]
    Datasets(datasets::Step),
    #[command(flatten)]
    Emd(emd::Step),
    #[command(flatten)]
    Ingest(ingest::Step),
    #[command(flatten)]
    Jaccard(jaccard::Step),
    #[command(flatten)]
    Raw(raw::Step),
    #[command(flatten)]
    Hadoop(hadoop::Step),
}

fn main() -> ExitCode {
    match run(Step::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error:#}");
            ExitCode::from(failure::exit_code(&error))
        }
    }
}

fn run(step: Step) -> Result<()> {
    match step {
        Step::Ingest(step) => ingest::run(step),
        Step::Answer(step) => answer::run(step),
        Step::Cosine(step) => cosine::run(step),
        Step::Datasets(step) => datasets::run(step),
        Step::Raw(step) => raw::run(step),
        Step::Emd(step) => emd::run(step),
        Step::Jaccard(step) => jaccard::run(step),
        Step::Hadoop(step) => hadoop::run(step),
    }
}
