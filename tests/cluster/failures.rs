//! Runs that fail or are interrupted on the cluster. Each ends in its first job.

use std::fs;
use std::process::{self, Stdio};

use crate::sandbox::{Run, wait_until};
use crate::trial::Trial;

/// One task with few attempts, so that the job fails soon.
const CALL: &str = "cosine in.svm -t 0.9 --bin-dir stages -o @out -Dmapreduce.job.maps=1 -Dmapreduce.map.maxattempts=2";

/// A trial whose first mapper goes on to run `then`.
fn trial_with(then: &str) -> Trial {
    let trial = Trial::new();
    trial
        .sandbox
        .write("in.svm", "0 1:1\n")
        .stages_with("simjoin-records-map", then);
    trial
}

#[test]
fn a_failed_job_shows_the_tasks_own_error() {
    let trial = trial_with("echo 'error: a reason of its own' >&2; exit 1");
    let (_, stderr) = trial.on_cluster(CALL).exits(1);
    assert!(
        stderr.contains("job records-left failed (application_"),
        "{stderr}"
    );
    assert!(
        stderr.contains("Its tasks printed:\n  error: a reason of its own\nFull logs: "),
        "{stderr}"
    );
    assert!(!trial.assert_tidy().contains("/out"));
}

#[test]
fn a_stage_built_for_another_machine_names_bin_dir() {
    let trial = trial_with("");
    let mut foreign = fs::read(env!("CARGO_BIN_EXE_simjoin-records-map")).unwrap();
    // The ELF header's field for the architecture.
    foreign[18..20].fill(0xee);
    trial
        .sandbox
        .write_program("stages/simjoin-records-map", foreign);
    trial
        .on_cluster(CALL)
        .fails(1, &["could not start a stage", "--bin-dir"]);
}

#[test]
fn the_cluster_kills_a_task_that_outgrows_its_container() {
    // `tail` holds the whole of an endless line, and the pipe stays open.
    let trial = trial_with("{ head -c 1300M /dev/zero; sleep 300; } | tail -n 1");
    trial
        .on_cluster(&format!("{CALL} --memory 64M"))
        .fails(1, &["memory limit", "Raise --memory"]);
}

#[test]
fn ctrl_c_kills_the_application_and_removes_its_private_data() {
    let trial = trial_with("");
    // A task's process can be seen from here, though its files cannot.
    let sleep = format!("sleep 300.{}", process::id());
    let task_is_alive = || {
        let found = trial
            .sandbox
            .command("pgrep")
            .args(["--full", "--exact", &sleep])
            .output();
        found.unwrap().status.success()
    };
    trial
        .sandbox
        .stages_with("simjoin-records-map", &format!("exec {sleep}"));

    let driver = trial
        .on_cluster(CALL)
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    wait_until("the task runs", task_is_alive);
    let listing = trial.listing();
    let scratch = listing
        .lines()
        .find(|line| line.contains("/simjoin-"))
        .expect(&listing);
    assert!(scratch.starts_with("drwx------"), "{listing}");

    // SAFETY: `kill` takes no pointers, and the child has not been waited for.
    unsafe { libc::kill(driver.id() as i32, libc::SIGINT) };
    let output = driver.wait_with_output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{stderr}");
    let id = stderr
        .lines()
        .find_map(|line| line.strip_prefix("killed "))
        .expect(&stderr);
    assert!(
        trial
            .applications()
            .lines()
            .any(|line| line.contains(id) && line.contains("KILLED"))
    );
    wait_until("the task is gone", || !task_is_alive());
    assert!(!trial.assert_tidy().contains("/out"));
    let staged = trial.client(&["hadoop", "fs", "-ls", "/tmp/hadoop-yarn/staging/*/.staging"]);
    assert!(
        !staged.contains(&id.replace("application", "job")),
        "{staged}"
    );
}
