//! What only a cluster of several workers can show.

use std::{env, fs};

use crate::data::vectors;
use crate::sandbox::{Run, counter, wait_until};
use crate::trial::Trial;

/// Chosen segments settle which stages join.
const CALL: &str = "cosine @in.svm -t 0.9 --reducers 3 --partition sampled --segments 3";

fn with_vectors(trial: Trial) -> Trial {
    trial.sandbox.write("data/in.svm", vectors(1, 10_000));
    trial.upload();
    trial
}

#[test]
fn a_worker_that_dies_during_the_join_loses_nothing() {
    let trial = with_vectors(Trial::alone());
    let has_both_workers = || {
        trial
            .client(&["yarn", "node", "-list"])
            .contains("Total Nodes:2")
    };
    assert!(has_both_workers(), "start the cluster with --nodes 2");
    // The mark outlives an application master that dies too, and whose successor numbers attempts anew.
    let once = "mkdir $MINI_CLUSTER_HOME/tmp/killed-$mapreduce_job_id";
    let kill = format!("! {once} || {{ kill $MINI_CLUSTER_WORKER_PID; sleep 60; }}");
    trial.sandbox.stages_with("simjoin-inter-reduce", &kill);
    trial.assert_engines_agree(CALL, "out", "--bin-dir stages");

    let nodes = trial.client(&["yarn", "node", "-list", "-all"]);
    assert!(
        nodes.contains("LOST") || nodes.contains("SHUTDOWN"),
        "{nodes}"
    );
    wait_until("the worker is back", has_both_workers);
    trial.assert_tidy();
}

#[test]
fn a_speculative_attempt_changes_nothing() {
    let trial = with_vectors(Trial::new());
    // Hadoop suspects only a task that is slow to take its input.
    let straggle = "[[ $mapreduce_task_attempt_id != *_r_000000_0 ]] || sleep 60";
    trial
        .sandbox
        .stages_around("simjoin-intra-reduce", [straggle, ""]);
    let options = "--bin-dir stages -Dmapreduce.reduce.speculative=true";
    let (stats, _) = trial.assert_engines_agree(CALL, "out", options);
    // The job may end before the slow attempt is counted as killed.
    assert!(counter(&stats, "join", "Launched reduce tasks") > 3);
}

#[test]
fn a_task_sees_no_file_of_the_clients() {
    let trial = Trial::new();
    let paths = [trial.sandbox.path("tmp"), env!("CARGO_MANIFEST_DIR").into()];
    let paths = paths
        .map(|path| format!("'{}'", path.display().to_string().replace('\'', r"'\''")))
        .join(" ");
    let look = format!(
        "echo error: $(for path in {paths}; do [[ -e $path ]] && echo seen || echo hidden; done) >&2; exit 1"
    );
    trial
        .sandbox
        .write("in.svm", "0 1:1\n")
        .stages_with("simjoin-records-map", &look);
    let settings = fs::read_to_string(format!("{}/conf/env.sh", env::var("HADOOP_HOME").unwrap()));
    let expected = match settings.unwrap().contains("--net") {
        true => "error: hidden hidden",
        // With --no-isolation.
        false => "error: seen seen",
    };
    trial
        .on_cluster("cosine in.svm -t 0.9 --bin-dir stages -Dmapreduce.map.maxattempts=1")
        .fails(1, &[expected]);
}

#[test]
fn the_script_of_a_dry_run_gives_the_same_answer_whatever_the_site_logs() {
    let trial = with_vectors(Trial::new());
    let call = "cosine @in.svm -t 0.95 --unmatched";
    let dry_run = format!("{call} --dry-run -Dmapreduce.map.output.compress=true");
    trial
        .sandbox
        .write("pasted.sh", trial.on_cluster(&dry_run).succeeds());
    let mut shell = trial.sandbox.command("bash");
    shell.env("HADOOP_CLIENT_OPTS", "-Dlog4j.configuration=file:/dev/null");
    let answer = shell.arg("pasted.sh").succeeds();
    assert_eq!(answer, trial.locally(call).0);
    trial.assert_tidy();
}
