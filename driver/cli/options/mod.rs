//! The command line, checked and turned into a plan. Nothing else parses the user's options.

mod cosine;
mod emd;
mod formats;
mod ground;
mod help;
mod histograms;
mod input;
mod jaccard;
mod machine;
mod measure;
mod output;
mod raw;
mod running;
mod shards;
mod shared;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use self::shared::SharedOptions;
use crate::call::Call;

/// Exact similarity joins, on this machine or on Hadoop.
#[derive(Parser)]
#[command(name = "simjoin", version)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Every pair of records whose cosine similarity is at least a threshold
    Cosine {
        #[command(flatten)]
        join: cosine::CosineOptions,
        #[command(flatten)]
        shared: SharedOptions,
    },
    /// Every pair of documents that share at least a part of their runs of words: near duplicates
    Jaccard {
        #[command(flatten)]
        join: jaccard::JaccardOptions,
        #[command(flatten)]
        shared: SharedOptions,
    },
    /// Every pair of photos, distributions or histograms whose Earth Mover's Distance is at most a threshold
    Emd {
        #[command(flatten)]
        join: emd::EmdOptions,
        #[command(flatten)]
        shared: SharedOptions,
    },
    /// The histograms and bins of photos or measurements as CSV, so that they are read only once
    Histograms(histograms::HistogramsOptions),
    /// Print the script that lets a shell complete simjoin's options
    Completions { shell: clap_complete::Shell },
}

pub fn parse() -> Result<Call> {
    let command = || help::add_to(CommandLine::command());
    match CommandLine::from_arg_matches(&command().get_matches())?.command {
        Command::Cosine { join, shared } => shared.into_call(&join),
        Command::Jaccard { join, shared } => shared.into_call(&join),
        Command::Emd { join, shared } => shared.into_call(&join),
        Command::Histograms(options) => options.into_call(),
        Command::Completions { shell } => {
            help::print_completions(shell, command());
            std::process::exit(0)
        }
    }
}

#[test]
fn the_options_do_not_clash() {
    help::add_to(CommandLine::command()).debug_assert();
}
