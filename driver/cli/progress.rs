//! Progress on stderr: a line for each finished job and, on a terminal, a bar for the job at work.
//! Elsewhere, a long job gets a line now and then.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use simjoin::base::events::Event;
use simjoin::base::job_report::JobReport;
use simjoin::base::json_file;

const BAR: &str = "{spinner:.cyan} {prefix:32!} {elapsed:>8} {bar:20.cyan/blue} {wide_msg}";
const BAR_STEPS: u64 = 1000;
const TICK: Duration = Duration::from_millis(120);
const LOG_INTERVAL: Duration = Duration::from_secs(10);

pub struct Progress {
    quiet: bool,
    is_live: bool,
    scratch: PathBuf,
    bar: Option<ProgressBar>,
    doing: String,
    phase: String,
    last_logged: Instant,
    reports: Vec<Result<JobReport>>,
}

impl Progress {
    pub fn new(quiet: bool, scratch: &Path) -> Self {
        Self {
            quiet,
            is_live: !quiet && !ProgressDrawTarget::stderr().is_hidden(),
            scratch: scratch.to_owned(),
            bar: None,
            doing: String::new(),
            phase: String::new(),
            last_logged: Instant::now(),
            reports: Vec::new(),
        }
    }

    pub fn show(&mut self, event: &Event) {
        match *event {
            Event::Start(doing) => {
                self.bar = self.is_live.then(|| start_bar(doing));
                (self.doing, self.last_logged) = (doing.into(), Instant::now());
            }
            Event::Progress(phase) => {
                if let Some(bar) = &self.bar {
                    bar.set_position((share_done(phase).unwrap_or(0.0) * BAR_STEPS as f64) as u64);
                }
                self.phase = phase.into();
                self.update(phase.into());
            }
            Event::Status(status) => {
                self.update(format!(
                    "{}: {}",
                    self.phase,
                    status.replace(char::is_control, " ")
                ));
            }
            Event::Done(job) => self.finish_job(job, false),
            Event::Reused(job) => self.finish_job(job, true),
            Event::Note(_) if self.quiet => {}
            Event::Note(text) | Event::Warning(text) => self.print(text),
        }
    }

    fn update(&mut self, message: String) {
        if let Some(bar) = &self.bar {
            bar.set_message(message);
        } else if !self.quiet && self.last_logged.elapsed() >= LOG_INTERVAL {
            self.last_logged = Instant::now();
            self.print(&format!("still {}: {message}", self.doing));
        }
    }

    pub fn clear(&mut self) {
        if let Some(bar) = self.bar.take() {
            bar.finish_and_clear();
        }
    }

    pub fn into_reports(self) -> Vec<Result<JobReport>> {
        self.reports
    }

    fn finish_job(&mut self, job: &str, reused: bool) {
        self.clear();
        let (name, doing) = job.split_once(' ').unwrap_or((job, job));
        let report = json_file::load(self.scratch.join(JobReport::path(name)));
        let report = report.map(|report| JobReport { reused, ..report });
        if let (Ok(report), false) = (&report, self.quiet) {
            let outcome = if reused {
                "reused from --work-dir".into()
            } else {
                format!("{:.2} s", report.seconds)
            };
            self.print(&if self.is_live {
                format!("✓ {doing:32} {outcome:>8}")
            } else {
                format!("{doing}: {outcome}")
            });
        }
        self.reports.push(report);
    }

    fn print(&self, line: &str) {
        let write = || drop(writeln!(io::stderr(), "{line}"));
        match &self.bar {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }
}

fn start_bar(doing: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(BAR).expect("the template is valid");
    let bar = ProgressBar::new(BAR_STEPS)
        .with_style(style.progress_chars("━╸─"))
        .with_prefix(doing.to_owned());
    bar.enable_steady_tick(TICK);
    bar
}

/// Of the local engine's `reduce 3/8`, or Hadoop's `map 100% reduce 40%`.
fn share_done(phase: &str) -> Option<f64> {
    let share = |word: &str| {
        let (done, total) =
            (word.split_once('/')).or_else(|| Some((word.strip_suffix('%')?, "100")))?;
        Some(done.parse::<f64>().ok()? / total.parse::<f64>().ok()?.max(1.0))
    };
    let mut shares = phase.split(' ').filter_map(share);
    let first = shares.next()?;
    Some(shares.next().map_or(first, |second| (first + second) / 2.0))
}

#[test]
fn both_engines_fill_the_bar() {
    assert_eq!(share_done("reduce 2/8"), Some(0.25));
    assert_eq!(share_done("map 100% reduce 50%"), Some(0.75));
    assert_eq!(share_done("waiting for the cluster"), None);
}
