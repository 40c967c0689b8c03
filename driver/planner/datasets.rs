//! The steps that the engines take on a job's output.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Subcommand;
use itertools::Itertools;
use simjoin::base::job_report::JobReport;
use simjoin::streaming::{LONG_LINES_COUNTER, Reader};
use xxhash_rust::xxh3::Xxh3;

/// A stage takes less time for this than a task takes to start.
const TINY_BYTES: u64 = 4 << 20;

#[derive(Subcommand)]
pub enum Step {
    /// Print `cut` if the job cut a long line into pieces, and else `whole`
    Lines { job: String },
    /// Print the Hadoop property that says how a job may split these jobs' output
    Splits { jobs: Vec<String> },
    /// Copy the parts in one folder to a new one, with long lines put together again
    JoinPieces { from: PathBuf, to: PathBuf },
    /// Likewise if the job cut any line, and else link to its folder
    Publish {
        job: String,
        from: PathBuf,
        to: PathBuf,
    },
    /// Print a hash of the text AFTER, and of the names and bytes of the files in a folder
    Fingerprint { folder: PathBuf, after: String },
}

pub fn run(step: Step) -> Result<()> {
    match step {
        Step::Lines { job } => println!("{}", if has_pieces(&[job])? { "cut" } else { "whole" }),
        // A split could end between two pieces of a line, so each file goes to one task. And Hadoop
        // cuts even the tiniest input in two.
        Step::Splits { jobs } if has_pieces(&jobs)? || are_tiny(&jobs)? => {
            println!("mapreduce.input.fileinputformat.split.minsize={}", i64::MAX);
        }
        // A property that Hadoop ignores leaves the cluster's and the user's sizes in force.
        Step::Splits { .. } => println!("simjoin.splits=any"),
        Step::JoinPieces { from, to } => join_pieces(&from, &to)?,
        Step::Publish { job, from, to } => match has_pieces(&[job])? {
            true => join_pieces(&from, &to)?,
            false => symlink(from, to)?,
        },
        Step::Fingerprint { folder, after } => println!("{:032x}", fingerprint(&folder, &after)?),
    }
    Ok(())
}

/// The lines of datasets that the chain has passed to `engine_fetch`.
pub fn fetched(datasets: &[impl AsRef<str>]) -> Result<Reader> {
    Reader::open(
        datasets
            .iter()
            .map(|dataset| format!("fetched/{}", dataset.as_ref())),
    )
}

fn has_pieces(jobs: &[String]) -> Result<bool> {
    let reports: Vec<_> = jobs.iter().map(|job| JobReport::load(job)).try_collect()?;
    Ok((reports.iter()).any(|report| report.counter(LONG_LINES_COUNTER) > 0))
}

/// Only HDFS's counter is known here.
fn are_tiny(jobs: &[String]) -> Result<bool> {
    let written = |job: &String| {
        JobReport::load(job).map(|report| report.counter("HDFS: Number of bytes written"))
    };
    let bytes: u64 = jobs.iter().map(written).sum::<Result<_>>()?;
    Ok((1..TINY_BYTES).contains(&bytes))
}

fn join_pieces(from: &Path, to: &Path) -> Result<()> {
    let parts = Reader::parts(from)?;
    fs::create_dir(to)?;
    for part in parts {
        let mut copy = BufWriter::new(File::create(to.join(part.strip_prefix(from)?))?);
        let mut lines = Reader::open([part])?;
        while let Some(line) = lines.next_line()? {
            copy.write_all(line.0)?;
            copy.write_all(b"\n")?;
        }
        copy.flush()?;
    }
    Ok(())
}

fn fingerprint(folder: &Path, after: &str) -> Result<u128> {
    let mut hash = Xxh3::new();
    hash.update(after.as_bytes());
    let entries: Vec<_> = fs::read_dir(folder)?.try_collect()?;
    for entry in entries.iter().sorted_by_key(|entry| entry.file_name()) {
        let length = io::copy(&mut File::open(entry.path())?, &mut hash)?;
        write!(hash, "{:?} {length}", entry.file_name())?;
    }
    Ok(hash.digest128())
}
