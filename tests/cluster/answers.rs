//! The cluster's answers are the local engine's, byte for byte.

use std::fs;

use crate::data::{documents, histograms, measurements, names, vectors};
use crate::sandbox::{Run, counter, gzip};
use crate::trial::Trial;

const SMALL_SORT_BUFFER: &str = "-Dmapreduce.task.io.sort.mb=1 -Dmapreduce.map.sort.spill.percent=0.0001 -Dmapreduce.map.combine.minspills=2";

#[test]
fn cosine_from_hdfs_to_hdfs_survives_many_faults_at_once() {
    let trial = Trial::new();
    // By bytes, these names sort as written; with `?` for each letter beyond ASCII, they would not.
    trial.sandbox.write(
        "data/in/z.svm",
        vectors(1, 700) + "1 5:oops\n" + &vectors(2, 100),
    );
    trial
        .sandbox
        .write("data/in/é.svm.gz", gzip(vectors(3, 300)));
    // The last two thirds of the rows are empty, so no pair reaches the last reducer that sorts them.
    trial
        .sandbox
        .write("data/in/ñ [1].svm", vectors(4, 5) + &"1\n".repeat(2200));
    trial
        .sandbox
        .write("data/in/_SUCCESS", "")
        .write("data/out/part-00009", "an earlier result\n");
    trial.upload();

    // Each of these dies after it has written its lines and counters, which must then not count.
    let in_first_attempt =
        |kill| format!("[[ $mapreduce_task_attempt_id != *_000000_0 ]] || {{ sleep 1; {kill}; }}");
    trial
        .sandbox
        .stages_with("simjoin-tiles-map", &in_first_attempt("kill -KILL $PPID"));
    trial
        .sandbox
        .stages_with("simjoin-tiles-reduce", &in_first_attempt("kill -KILL $$"));

    let call = "cosine @in -t 0.9 --reducers 3 --skip-bad 1";
    let options = format!("--overwrite --bin-dir stages --work-dir @work {SMALL_SORT_BUFFER}");
    let (stats, stderr) = trial.assert_engines_agree(call, "out", &options);
    assert!(stderr.contains("/in/z.svm:701: "), "{stderr}");
    assert!(counter(&stats, "records-left", "Launched map tasks") > 3);
    assert!(
        counter(&stats, "features", "Combine input records")
            > counter(&stats, "features", "Map output records")
    );
    assert_eq!(counter(&stats, "join", "Failed map tasks"), 1);
    assert_eq!(counter(&stats, "join", "Failed reduce tasks"), 1);
    assert_eq!(counter(&stats, "join", "Launched reduce tasks"), 4);
    assert!(stats["jobs"][1]["shuffle_bytes"].as_u64() > Some(0));

    let listing = trial.assert_tidy();
    let line = |part: &str| {
        listing
            .lines()
            .find(|line| line.contains(part))
            .expect(&listing)
    };
    assert_eq!(
        line("/out/part-00002").split_whitespace().nth(4),
        Some("0"),
        "{listing}"
    );
    assert!(line("/work/run-").starts_with("drwx------"), "{listing}");

    // Only the job that writes the output runs again.
    let (stats, _) = trial.assert_engines_agree(call, "out", &options);
    assert!(
        stats["jobs"]
            .as_array()
            .unwrap()
            .iter()
            .all(|job| job["reused"] == (job["name"] != "sort"))
    );
}

#[test]
fn the_script_ships_static_stages_and_joins_a_local_file_with_a_glob() {
    let trial = Trial::new();
    trial.sandbox.write("left.svm", vectors(1, 200));
    trial
        .sandbox
        .write("data/right.svm", vectors(2, 200))
        .write("data/notes.txt", "no vectors");
    trial.upload();
    let call = "cosine left.svm --with @*.svm -t 0.9 --memory 64M";
    let script = || {
        trial
            .sandbox
            .command(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/hadoop-mr.sh"))
    };
    trial
        .with_arguments(script(), &format!("{call} -o pairs.tsv"))
        .succeeds();
    assert_eq!(trial.sandbox.read("pairs.tsv"), trial.locally(call).0);
    trial.assert_ran_on_yarn();
    trial.assert_tidy();

    // A dry run leaves its scratch folder, and in it the link to what would be shipped.
    trial
        .with_arguments(script(), "cosine left.svm -t 0.9 --dry-run")
        .succeeds();
    let shipped = trial
        .sandbox
        .path("tmp")
        .join(trial.sandbox.list("tmp").concat())
        .join("bin");
    for stage in ["simjoin-records-map", "simjoin-inter-reduce"] {
        assert!(
            !names_an_interpreter(&fs::read(shipped.join(stage)).unwrap()),
            "{stage} is not static"
        );
    }
    assert!(names_an_interpreter(&fs::read("/bin/sh").unwrap()));
}

/// Whether a 64-bit ELF file has a `PT_INTERP` header, without which no library is loaded.
fn names_an_interpreter(elf: &[u8]) -> bool {
    let number = |at: usize| usize::from(u16::from_ne_bytes([elf[at], elf[at + 1]]));
    let (first, size, count) = (number(32), number(54), number(56));
    (0..count).any(|header| elf[first + header * size..][..4] == 3u32.to_ne_bytes())
}

#[test]
fn emd_pairs_and_neighbors_of_a_local_table_in_one_on_hdfs() {
    let trial = Trial::new();
    trial.sandbox.write("left.csv", histograms(1, 400));
    trial
        .sandbox
        .write("data/right/é [1].csv", histograms(2, 400));
    trial.upload();
    for (mode, output) in [("-t 0.15", "out"), ("--neighbors 2", "nearest")] {
        let call = format!("emd left.csv --with @right --grid 3x3 {mode} --reducers 3");
        trial.assert_engines_agree(&call, output, SMALL_SORT_BUFFER);
    }
}

#[test]
fn a_csv_with_quoted_newlines_on_hdfs_becomes_groups() {
    let trial = Trial::new();
    trial.sandbox.write("data/names.csv", names(1, 500));
    trial.upload();
    let call = "cosine @names.csv --text name --id id --names -t 0.7 --groups --show";
    trial.assert_engines_agree(call, "groups.csv", "-Dmapreduce.job.maps=1");
}

#[test]
fn measurements_whose_ids_are_scattered_over_splits() {
    let trial = Trial::new();
    trial
        .sandbox
        .write("data/in/a.csv", measurements(1, 30_000))
        .write("data/in/é [1].csv", measurements(2, 500));
    trial.upload();
    let call = "emd @in --id id --value value --weight weight -t 0.4 --reducers 2";
    let (stats, _) = trial.assert_engines_agree(call, "out", "-Dmapreduce.job.maps=3");
    assert!(counter(&stats, "gather-left", "Launched map tasks") > 2);
    assert_eq!(stats["jobs"][1]["name"], "records-left");
}

#[test]
fn small_files_share_a_task_and_a_large_table_is_split() {
    let trial = Trial::new();
    let table = |seed, rows| format!("text\n{}", documents(seed, rows));
    trial.sandbox.write("data/in/large.csv", table(0, 600));
    for file in 1..200 {
        trial
            .sandbox
            .write(&format!("data/in/é [{file}].csv"), table(file, 1));
    }
    trial.upload();
    let (stats, _) = trial.assert_engines_agree("cosine @in --neighbors 5 --reducers 3", "out", "");
    assert!((2..20).contains(&counter(&stats, "records-left", "Launched map tasks")));
    assert!(counter(&stats, "join", "sums added and tested") > 0);
}

#[test]
fn a_small_table_is_linked_to_a_large_one_in_the_mappers() {
    let trial = Trial::new();
    trial
        .sandbox
        .write("data/ours.csv", names(5, 300))
        .write("data/theirs.csv", names(5, 4000));
    trial.upload();
    let call = "cosine @ours.csv --with @theirs.csv --id id --link --show";
    let (stats, _) = trial.assert_engines_agree(call, "links.csv", "");
    let jobs = stats["jobs"].as_array().unwrap();
    assert_eq!(
        jobs.iter().find(|job| job["name"] == "join").unwrap()["shuffle_bytes"],
        0
    );
}
