//! What the command line says of itself: help that fits a page, and shell completions.

use std::io::{self, Write};

use clap::{Arg, ArgAction, Command};
use clap_complete::Shell;

const OVERVIEW: &str = "\
Examples:
  simjoin cosine companies.csv --text name --names -t 0.9 --groups --show
  simjoin jaccard shards/ -t 0.8 --unique --show -o clean/
  simjoin emd photos/ -t 5 --groups
  simjoin cosine --help";

const COSINE: &str = "\
Examples:
  # Group the spellings of each name, as a sheet
  simjoin cosine in.csv --text name --names -t 0.9 --groups --show -o groups.csv
  # Tell which row of one table is which row of another
  simjoin cosine ours.csv --with theirs.csv --id id --link
  # Look at a corpus's pairs before choosing a threshold
  simjoin cosine corpus.jsonl -t 0.6 --report report.html -o pairs.tsv";

const JACCARD: &str = "\
Examples:
  # Write a corpus's files again, without their near copies
  simjoin jaccard shards/ -t 0.8 --unique --show -o clean/
  # List the questions that are not in a corpus
  simjoin jaccard questions.jsonl --with shards/ --contained -t 0.8 --unmatched";

const EMD: &str = "\
Examples:
  # List the photos to keep
  simjoin emd photos/ -t 5 --unique
  # Stocks whose daily returns are alike
  simjoin emd returns.csv --id ticker --value return -t 0.5
  # The 10 closest pairs of histograms over 24 bins, drawn
  simjoin emd hours.csv --grid 24 --top 10 --report report.html";

const HISTOGRAMS: &str = "\
Example:
  simjoin histograms photos/ -o histograms.csv --bins bins.csv
  simjoin emd histograms.csv --bins bins.csv -t 5";

/// Options under these headings, and these options, are left to `--help-all`.
const RARE_HEADINGS: [&str; 2] = ["Tuning", "Hadoop"];
const RARE_OPTIONS: [&str; 12] = [
    "delimiter",
    "sheet",
    "header",
    "no_header",
    "with_id",
    "with_text",
    "with_value",
    "with_vector",
    "confirm_within",
    "resolution",
    "dimensions",
    "max_pairs",
];

pub fn add_to(command: Command) -> Command {
    command
        .after_help(OVERVIEW)
        .max_term_width(110)
        .mut_subcommand("cosine", |join| shorten(join).after_help(COSINE))
        .mut_subcommand("jaccard", |join| shorten(join).after_help(JACCARD))
        .mut_subcommand("emd", |join| shorten(join).after_help(EMD))
        .mut_subcommand("histograms", |export| {
            shorten(export).after_help(HISTOGRAMS)
        })
}

pub fn print_completions(shell: Shell, mut command: Command) {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "simjoin", &mut script);
    // As with --help, a reader that has seen enough is no failure.
    let _ = io::stdout().write_all(&script);
}

fn shorten(join: Command) -> Command {
    let is_rare = |option: &Arg| {
        let heading = option.get_help_heading().unwrap_or_default();
        RARE_HEADINGS.iter().any(|rare| heading.starts_with(rare))
            || RARE_OPTIONS.contains(&option.get_id().as_str())
    };
    let short = Arg::new("help")
        .short('h')
        .long("help")
        .action(ArgAction::HelpShort);
    let all = Arg::new("help-all")
        .long("help-all")
        .action(ArgAction::HelpLong);
    join.mut_args(|option| {
        let is_rare = is_rare(&option);
        option.hide_short_help(is_rare)
    })
    .disable_help_flag(true)
    .next_help_heading(None)
    .arg(short.help("Print the common options"))
    .arg(all.help("Print all options, with those for tuning and for Hadoop"))
}
