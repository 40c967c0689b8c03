//! The local runner does to a job what Hadoop Streaming does.

use std::process::Command;

use itertools::Itertools;
use simjoin::streaming::MAX_LINE_BYTES;

use crate::sandbox::{Run, Sandbox};

fn run_job(sandbox: &Sandbox, words: &str) -> Command {
    let mut command = sandbox.command(env!("CARGO_BIN_EXE_simjoin-run-job"));
    command
        .args(["--name", "demo", "--input", "in", "--output", "out"])
        .args(words.split_whitespace());
    command
}

fn parts(sandbox: &Sandbox) -> Vec<String> {
    let names = sandbox
        .list("out")
        .into_iter()
        .filter(|name| name.starts_with("part-"));
    names
        .map(|name| sandbox.read(&format!("out/{name}")))
        .collect()
}

#[test]
fn keys_are_hashed_and_sorted_and_values_are_not() {
    let sandbox = Sandbox::new();
    sandbox.write("in", "c\t2\na\t9\nc\t1\nb\na\x01\tx\na\t3\n");
    run_job(
        &sandbox,
        "--mapper cat --reducer cat --reducers 2 --split-bytes 99",
    )
    .succeeds();
    // The masked hashes are a: 128, a\x01: 3969, b: 129, c: 130.
    assert_eq!(
        parts(&sandbox),
        ["a\t9\na\t3\nc\t2\nc\t1\n", "a\x01\tx\nb\t\n"]
    );
    assert_eq!(sandbox.read("out/_SUCCESS"), "");
    assert_eq!(sandbox.json("out/_report.json")["shuffle_bytes"], 24);
    run_job(&sandbox, "--mapper cat").fails(1, &["output folder", "exists"]);
}

#[test]
fn shuffling_moves_values_only_within_their_key() {
    let sandbox = Sandbox::new();
    let lines = (0..40)
        .map(|number| format!("{}\t{number:02}\n", number / 20))
        .join("");
    run_job(
        sandbox.write("in", &lines),
        "--mapper cat --reducer cat --split-bytes 999 --shuffle 1",
    )
    .succeeds();
    let shuffled = parts(&sandbox).concat();
    assert_ne!(shuffled, lines);
    assert!(shuffled.lines().map(|line| &line[..1]).is_sorted());
    assert_eq!(shuffled.split_inclusive('\n').sorted().join(""), lines);
}

#[test]
fn a_combiner_runs_as_often_as_asked() {
    for (passes, expected) in [(0, "k\t\n"), (1, "k\t+\n"), (3, "k\t+++\n")] {
        let sandbox = Sandbox::new();
        let mut command = run_job(
            sandbox.write("in", "k\n"),
            &format!("--mapper cat --reducer cat --combines {passes}"),
        );
        command.args(["--combiner", "sed s/$/+/"]).succeeds();
        assert_eq!(parts(&sandbox), [expected]);
    }
}

#[test]
fn a_task_has_hadoops_variables_side_files_and_line_ends() {
    let sandbox = Sandbox::new();
    let script = r#"cat >/dev/null
        printf '%s %s %s\r' "${mapreduce_map_input_file##*/}" "$mapreduce_map_input_start" "$mapreduce_task_ismap"
        cat side; echo reporter:counter:group,tasks,1 >&2"#;
    sandbox
        .write("in", "1234\n6789\n")
        .write("map.sh", script)
        .write("files/side", "k\tv");
    run_job(&sandbox, "--file map.sh --file files/side --split-bytes 5")
        .args(["--mapper", "sh map.sh"])
        .succeeds();
    assert_eq!(
        parts(&sandbox),
        ["in 0 true\t\nk\tv\n", "in 5 true\t\nk\tv\n"]
    );
    assert_eq!(sandbox.json("out/_report.json")["counters"]["tasks"], 2);
}

#[test]
fn a_reducer_without_input_is_ignored() {
    let sandbox = Sandbox::new();
    let mut command = run_job(
        sandbox.write("in", "a\n"),
        "--mapper cat --reducers 2 --text-output",
    );
    command
        .args([
            "--reducer",
            "sh -c 'wc -l; echo reporter:counter:g,runs,1 >&2'",
        ])
        .succeeds();
    assert_eq!(parts(&sandbox), ["1\n", ""]);
    assert_eq!(sandbox.json("out/_report.json")["counters"]["runs"], 1);
}

#[test]
fn a_failed_task_fails_the_job_and_ends_the_others() {
    let sandbox = Sandbox::new();
    let reducer =
        "sh -c 'test $mapreduce_task_partition = 0 || sleep 600; echo out of luck >&2; exit 3'";
    let mut command = run_job(sandbox.write("in", "a\nb\n"), "--mapper cat --reducers 2");
    command.args(["--reducer", reducer]).fails(
        1,
        &["job demo", "reduce task 0", "status: 3", "out of luck"],
    );
    assert!(!sandbox.path("out/_SUCCESS").exists());
    assert_eq!(sandbox.list("tmp"), [""; 0]);
}

#[test]
fn a_task_that_stops_reading_fails() {
    let sandbox = Sandbox::new();
    run_job(
        sandbox.write("in", "line\n".repeat(1 << 20)),
        "--mapper true",
    )
    .fails(1, &["stopped reading"]);
}

#[test]
fn a_folder_inside_the_input_fails() {
    let sandbox = Sandbox::new();
    run_job(sandbox.write("in/deeper/part", "a\n"), "--mapper cat")
        .fails(1, &["deeper is not a file"]);
}

#[test]
fn a_line_too_long_for_hadoop_is_refused() {
    let line = |bytes: usize| format!("k\t{}\n", "x".repeat(bytes - 2));
    for stages in [
        "--mapper cat",
        "--mapper cat --reducer cat",
        "--mapper cat --text-output",
    ] {
        run_job(Sandbox::new().write("in", line(MAX_LINE_BYTES)), stages).succeeds();
        run_job(Sandbox::new().write("in", line(MAX_LINE_BYTES + 1)), stages)
            .fails(1, &["a line of 1048577 bytes"]);
    }
}

#[test]
fn an_input_is_consumed_only_after_all_its_splits() {
    let sandbox = Sandbox::new();
    let lines = (0..999).map(|number| format!("{number:03}\t\n")).join("");
    let words = "--mapper cat --reducer cat --split-bytes 99 --consume-input";
    run_job(sandbox.write("in/part", &lines), words).succeeds();
    assert_eq!(parts(&sandbox), [lines]);
    assert_eq!(sandbox.list("in"), [""; 0]);
}

#[test]
fn an_earlier_jobs_lines_are_shuffled_in_place_and_consumed_only_on_request() {
    for (flag, left) in [("", 2), ("--consume-input", 1)] {
        let sandbox = Sandbox::new();
        sandbox
            .write("in/part", "b\t1\na\t2\n")
            .write("in/_report.json", "");
        run_job(&sandbox, &format!("--mapper cat --reducer cat {flag}")).succeeds();
        assert_eq!(parts(&sandbox), ["a\t2\nb\t1\n"]);
        assert_eq!(sandbox.list("in").len(), left);
    }
}
