//! The planning steps around the join: before it for repeats, and after it for the answer.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;

use anyhow::{Context, Result};
use clap::Subcommand;
use simjoin::answer::marks::{self, REPEATS_FILE, RepeatedRows};
use simjoin::answer::report::{BANDS_FILE, Bands};
use simjoin::answer::{
    AnswerPlan, LINES_COUNTER, Mode, groups, histograms, link, pack, repeats, shards, sort,
};
use simjoin::base::job_report::JobReport;
use simjoin::ingest::RECORDS_COUNTER;
use simjoin::pairs::round::Round;
use simjoin::pairs::{PAIRS_COUNTER, Sides, pairs_written};
use simjoin::records::{ROWS_FILE, Rows, Side};
use simjoin::streaming::{Reader, codec};

use crate::datasets::fetched;

#[derive(Subcommand)]
pub enum Step {
    /// Print how many reducers are to find the repeats
    Repeats,
    /// Print how many reducers are to mark them, or `none` if they are few
    Marks,
    /// Mark the rows that a fetched dataset says are repeats, and leave the file `no-repeats` if there are none
    Distinct { dataset: String },
    /// Choose a side that is small enough to travel as a side file
    Sides,
    /// Print that side, or `none`
    Broadcast,
    /// Check that one task can link the records
    LinkRoom,
    /// For --top: start another round and print its number, unless the job JOIN found enough pairs
    Round { join: Option<String> },
    /// Check the number of pairs that the job JOIN found
    Pairs { join: String },
    /// Likewise, and print how many reducers are to sort them
    Sort { join: String },
    /// Print how those pairs meet their right records: `broadcast` or `shuffle`
    Attach { join: String, reducers: u32 },
    /// Check the number of pairs that the job JOB has printed
    Listed { job: String },
    /// Print how many reducers are to write the table of histograms
    Table,
    /// Print how many reducers are to confirm the candidate photos
    Confirm,
    /// Choose the bars of the report's histogram, by the worst score in a fetched dataset if one is given
    Bands { dataset: Option<String> },
    /// Print the files of the job `pack` as one, for the script of a dry run
    PrintPacked,
}

pub fn run(step: Step) -> Result<()> {
    let plan = &AnswerPlan::load()?;
    let (output, resources) = (&plan.output, &plan.resources);
    let loosest = plan.join.loosest_threshold();
    match step {
        Step::Repeats => {
            let records = plan.input.counted_while_reading(RECORDS_COUNTER)?;
            println!("{}", repeats::reducers(resources, records));
        }
        Step::Marks => match marks::reducers(resources, repeats_found()?) {
            Some(reducers) => println!("{reducers}"),
            None => println!("none"),
        },
        Step::Distinct { dataset } => {
            let mut rows = Rows::load()?;
            if output.mode.forms_groups() {
                groups::check_size(plan, rows.total(Side::Left))?;
            }
            let repeated = RepeatedRows::collect(resources, &rows, &mut fetched(&[dataset])?)?;
            codec::save(REPEATS_FILE, &repeated)?;
            if repeats_found()? == 0 {
                File::create("no-repeats")?;
            }
            if plan.has_known() {
                rows.mirror_left();
                codec::save(ROWS_FILE, &rows)?;
            }
        }
        Step::Sides => {
            let [left, right] =
                [Side::Left, Side::Right].map(|side| plan.input.payload_bytes(side));
            Sides::choose(resources, &Rows::load()?, [left?, right?])?;
        }
        Step::Broadcast => println!("{}", Sides::load()?.broadcast.map_or("none", Side::name)),
        Step::LinkRoom => link::check_size(resources, &Rows::load()?)?,
        Step::Round { join } => {
            let latest = join.as_deref().map(JobReport::load).transpose()?;
            let count = plan.join.top().context("rounds are for --top")?;
            let mut round = Round::load(loosest)?;
            if round.start_next(loosest, count, latest.as_ref())? {
                println!("{}", round.number);
            }
        }
        Step::Table => println!("{}", histograms::reducers(resources, &Rows::load()?)),
        Step::Confirm => {
            let candidates = JobReport::load("candidates")?;
            println!("{}", groups::confirm::reducers(plan, &candidates));
        }
        Step::Bands { dataset } => {
            let scale = plan.join.scoring.scale;
            let bands = match dataset {
                Some(dataset) => Bands::around(scale, &mut fetched(&[dataset])?)?,
                None => Bands::new(scale, loosest),
            };
            codec::save(BANDS_FILE, &bands)?;
        }
        Step::Attach { join, reducers } => {
            let records = Rows::load()?.total(plan.join.right_side());
            let pairs = pairs_written(&JobReport::load(&join)?);
            let pays = sort::pays_to_broadcast(plan, records, pairs, reducers)?;
            println!("{}", if pays { "broadcast" } else { "shuffle" });
        }
        Step::Listed { job } => plan
            .join
            .check_pair_limit(JobReport::load(&job)?.counter(LINES_COUNTER))?,
        Step::PrintPacked => {
            let mut stdout = io::stdout().as_fd().try_clone_to_owned()?.into();
            pack::join(
                output.format,
                &Reader::parts(&shards::delivered_files())?,
                &mut stdout,
            )?;
        }
        Step::Pairs { join } => drop(checked(&join, plan)?),
        Step::Sort { join } => {
            let mut entries = pairs_written(&checked(&join, plan)?);
            if output.show || output.mode == Mode::Unmatched {
                entries += Rows::load()?.total(Side::Left);
            }
            println!("{}", sort::reducers(resources, entries));
        }
    }
    Ok(())
}

fn repeats_found() -> Result<u64> {
    Ok(JobReport::load("repeats")?.counter(repeats::REPEATS_COUNTER))
}

fn checked(join: &str, plan: &AnswerPlan) -> Result<JobReport> {
    let report = JobReport::load(join)?;
    if !plan.output.mode.picks_best() {
        plan.join.check_pair_limit(report.counter(PAIRS_COUNTER))?;
    }
    Ok(report)
}
