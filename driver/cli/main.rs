//! `simjoin`: checks the options, runs a chain, shows its progress and delivers the answer.

mod call;
mod chain;
mod destination;
mod folder;
mod hadoop;
mod inputs;
mod interrupt;
mod options;
mod progress;
mod report;
mod route;
mod scripts;
mod shell;
mod summary;
mod variables;
mod workspace;

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::Result;
use itertools::Itertools;
use simjoin::answer::OutputFormat;
use simjoin::answer::histograms::GROUND_TABLE_FILE;
use simjoin::answer::shards;
use simjoin::base::plan_file::PLAN_FILE;
use simjoin::base::{failure, json_file};

use crate::call::Call;
use crate::destination::Destination;
use crate::folder::Folder;
use crate::progress::Progress;
use crate::summary::Summary;
use crate::workspace::Workspace;

fn main() -> ExitCode {
    interrupt::install();
    let outcome = options::parse().and_then(|mut call| run(&mut call));
    interrupt::remove_temporaries();
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(io::stderr(), "simjoin: {error:#}");
            ExitCode::from(failure::exit_code(&error))
        }
    }
}

fn run(call: &mut Call) -> Result<()> {
    let started = Instant::now();
    // The chain itself delivers to a URI.
    let (is_local, has_shards) = (
        call.output_uri().is_none(),
        call.plan.output.shards.is_some(),
    );
    let folder = call.output.as_deref().filter(|_| is_local && has_shards);
    let folder = folder.map(Folder::check).transpose()?;
    let answer = (is_local && !has_shards)
        .then(|| Destination::check(call.output.as_deref(), "--output", call))
        .transpose()?;
    let check = |path: &Option<PathBuf>, flag| {
        let checked = path
            .as_deref()
            .map(|path| Destination::check(Some(path), flag, call));
        checked.transpose()
    };
    let (stats, report) = (
        check(&call.stats, "--stats")?,
        check(&call.report, "--report")?,
    );
    let ground_table = call.ground_table.as_ref();
    let ground_table = ground_table
        .map(|table| Destination::check(Some(&table.path), table.option, call))
        .transpose()?;
    destination::check_all_differ(
        [&answer, &stats, &report, &ground_table]
            .into_iter()
            .flatten(),
    )?;

    for (folder, result) in folder
        .iter()
        .cartesian_product(call.stats.iter().chain(&call.report))
    {
        folder.check_outside(result)?;
    }

    let routes = route::of_sides(&call.plan, &call.inputs)?;
    let workspace = Workspace::create(call)?;
    (folder.iter()).try_for_each(|folder| folder.link_from(&workspace.scratch))?;
    call.plan.resources.slots = workspace.cluster_run.as_ref().and_then(|run| run.slots);
    variables::write(call, &routes, &workspace)?;
    json_file::save(workspace.scratch.join(PLAN_FILE), &call.plan)?;
    for file in &call.chain.side_files {
        fs::write(workspace.scratch.join(file.name), &file.bytes)?;
    }
    if workspace.cluster_run.as_ref().is_some_and(|run| run.is_dry) {
        return dry_run(call, &workspace);
    }
    let mut progress = Progress::new(call.quiet, &workspace.scratch);
    chain::run(call, &workspace, &mut progress)?;

    let summary = Summary::collect(call, &workspace.scratch, progress.into_reports())?;
    if let Some(stats) = stats {
        stats.write(|file| {
            Ok(writeln!(
                file,
                "{}",
                serde_json::to_string_pretty(&summary)?
            )?)
        })?;
    }
    if let Some(ground_table) = ground_table {
        ground_table.copy_parts(
            &workspace.scratch.join(GROUND_TABLE_FILE),
            OutputFormat::Csv,
        )?;
    }
    if let Some(answer) = answer {
        let parts = match call.plan.output.packed_as {
            Some(_) => shards::delivered_files(),
            None => "result".into(),
        };
        answer.copy_parts(&workspace.scratch.join(parts), call.plan.output.format)?;
    }
    folder.iter().try_for_each(Folder::publish)?;
    if let Some(report) = report {
        let page = report::page(&call.plan, &workspace.scratch, &summary)?;
        report.write(|file| Ok(file.write_all(page.as_bytes())?))?;
    }
    if !call.quiet {
        let _ = writeln!(io::stderr(), "{}", summary.line(started.elapsed()));
    }
    Ok(())
}

fn dry_run(call: &Call, workspace: &Workspace) -> Result<()> {
    chain::run(
        call,
        workspace,
        &mut Progress::new(true, &workspace.scratch),
    )?;
    let script = hadoop::dry_run::dry_run_script(call, &workspace.scratch, &workspace.programs)?;
    // The commands need the plan and the side files.
    interrupt::keep(&workspace.scratch);
    Destination::Stdout.write(|stdout| Ok(stdout.write_all(script.as_bytes())?))
}
