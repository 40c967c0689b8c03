//! Every stage keeps to `--memory`, on input that is several times as large.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64;

use crate::sandbox::{Run, Sandbox};

const BUDGET: u64 = 12 << 20;

/// The peak of each job's largest process.
fn peaks(sandbox: &Sandbox, call: &str) -> BTreeMap<String, u64> {
    let work = tempfile::tempdir().unwrap();
    let folder = work.path().display();
    let mut options = format!("--memory {BUDGET} --work-dir {folder}");
    if !call.contains("--reducers") {
        options += " --reducers 2";
    }
    sandbox.simjoin(&format!("{call} {options}")).succeeds();
    let reports = glob::glob(&format!("{folder}/**/_report.json")).unwrap();
    let peak = |path| {
        let job: serde_json::Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        let name = job["name"].as_str().unwrap().into();
        (name, job["peak_bytes"].as_u64().unwrap())
    };
    reports.map(|path| peak(path.unwrap())).collect()
}

/// Runs each call on a few lines of the input and on all, and checks which jobs that covered. The
/// small run shows what the programs' own code takes.
fn assert_within_budget(lines: &[String], calls: &[&str], jobs: &str) {
    let sandbox = Sandbox::new();
    sandbox
        .write("small/in.csv", lines[..40].concat())
        .write("large/in.csv", lines.concat());
    assert_folders_within_budget(&sandbox, calls, jobs);
}

fn assert_folders_within_budget(sandbox: &Sandbox, calls: &[&str], jobs: &str) {
    let mut covered = BTreeSet::new();
    for call in calls {
        let on = |folder| peaks(sandbox, &call.replace("INPUT", folder));
        let small = on("small");
        for (job, peak) in on("large") {
            // Only the large input is in splits, whose ids need a job.
            let code = *small.get(&job).unwrap_or(&small["records-left"]);
            assert!(
                peak <= code + BUDGET,
                "{job} took {} bytes for data: {call}",
                peak - code
            );
            covered.insert(job);
        }
    }
    assert_eq!(covered.iter().join(" "), jobs);
}

#[test]
fn the_stages_for_texts_keep_to_it() {
    // The terms are shared out by this hash, so these all meet in one reducer's one shard.
    let words = (1_000_000u32..).filter(|number| {
        xxh3_64(itoa::Buffer::new().format(*number).as_bytes()).is_multiple_of(256)
    });
    let words = words.take(180_000).collect_vec();
    let text = |row: usize| words[row / 2 * 3..][..3].iter().join(" ");
    let rows = (0..120_000).map(|row| {
        format!(
            "record-number-{row:020},{} {}\n",
            text(row),
            ["".into(), format!("and{}", row / 100)][row % 4 / 3]
        )
    });
    let lines = ["id,text\n".into()].into_iter().chain(rows).collect_vec();
    assert_within_budget(
        &lines,
        &[
            "cosine INPUT --id id -t 0.8 --groups --show --report r.html",
            "cosine INPUT --id id -t 0.8 --show --neighbors 2",
            "cosine INPUT --id id --neighbors 2",
            "cosine INPUT --with INPUT --id id -t 0.8 --groups",
            "cosine INPUT --with small --id id --text text --link",
        ],
        "attach-right digest distinct-left exhibits features groups ids join link mirror records-left records-right repeats sort terms weigh-left weigh-right",
    );
}

#[test]
fn the_stages_for_sets_keep_to_it() {
    let mut random = fastrand::Rng::with_seed(5);
    // Twins, and a crowd that is tied together by most of its words.
    let mut text = |row: usize| {
        let mut word = |at| {
            if row.is_multiple_of(4) && at < 90 {
                at
            } else {
                random.u32(..)
            }
        };
        let text = (0..100).map(&mut word).join(" ");
        [format!("a{row},{text}\n"), format!("b{row},{text} more\n")]
    };
    let lines = ["id,text\n".into()]
        .into_iter()
        .chain((0..12_000).flat_map(&mut text))
        .collect_vec();
    assert_within_budget(
        &lines,
        &[
            "jaccard INPUT --id id -t 0.92",
            "jaccard INPUT --id id -t 0.8 --unique --show -o clean-INPUT/",
            "jaccard INPUT --with INPUT --contained -t 0.99 --unmatched",
        ],
        "common groups ids join keys links records-left records-right repeats shards sort",
    );
}

#[test]
fn the_stages_for_vectors_on_many_reducers_keep_to_it() {
    let mut random = fastrand::Rng::with_seed(4);
    let mut entry = |_| format!("{}:{:.3}", random.u32(..400), random.f64().powi(4));
    let lines = (0..120_000).map(|_| format!("0 {}\n", (0..8).map(&mut entry).join(" ")));
    assert_within_budget(
        &lines.collect_vec(),
        &["cosine INPUT --format svmlight -t 0.99 --reducers 16"],
        "features join pilots records-left sort",
    );
}

#[test]
fn the_stages_for_histograms_keep_to_it() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut masses = || (0..24).map(|_| random.f64().powi(4)).join(",");
    let lines = (0..60_000).map(|row| format!("record-number-{row:020},{}\n", masses()));
    assert_within_budget(
        &lines.collect_vec(),
        &[
            "emd INPUT --grid 24 -t 0.05",
            "emd INPUT --grid 24 -t 0.1 --unmatched",
        ],
        "cells domain ids join records-left sort",
    );
}

#[test]
fn the_stages_for_measurements_keep_to_it() {
    let mut random = fastrand::Rng::with_seed(2);
    let rows =
        (0..600_000).map(|_| format!("sensor-{:020},{}\n", random.u32(..150_000), random.u8(..16)));
    let lines = ["id,level\n".into()].into_iter().chain(rows).collect_vec();
    assert_within_budget(
        &lines,
        &[
            "emd INPUT --id id --value level --resolution 16 -t 0 --unique",
            "histograms INPUT --id id --value level --resolution 16 --bins bins.csv",
        ],
        "cells distinct-left domain gather-left groups join marks records-left repeats summaries survey-left table",
    );
}

#[test]
fn the_stages_for_signatures_keep_to_it() {
    let mut random = fastrand::Rng::with_seed(3);
    // Many small records, and a few of nearly the most points that the budget admits.
    let rows = (0..900_000).map(|row| match row % 9 {
        large @ 0..4 => format!("large-{large},{}\n", random.f64()),
        _ => format!(
            "sensor-{:020},{}\n",
            random.u32(..50_000),
            1e4 * random.f64()
        ),
    });
    let lines = ["id,level\n".into()].into_iter().chain(rows).collect_vec();
    assert_within_budget(
        &lines,
        &["emd INPUT --id id --value level -t 50"],
        "cells domain gather-left join records-left sort",
    );
}

#[test]
fn the_stages_for_embeddings_keep_to_it() {
    let mut random = fastrand::Rng::with_seed(3);
    let rows =
        (0..24_000).map(|_| format!("\"[{}]\"\n", (0..128).map(|_| random.i32(..)).join(",")));
    let lines = ["v\n".into()].into_iter().chain(rows).collect_vec();
    assert_within_budget(
        &lines,
        &[
            "cosine INPUT --vector v -t 0.9",
            "cosine INPUT --vector v --neighbors 5",
        ],
        "features join records-left sort",
    );
}

#[cfg(feature = "photos")]
#[test]
fn the_stages_for_photos_keep_to_it() {
    use crate::pictures::{jpeg, page};

    // Pages of one layout are all candidates for each other, and each has a copy.
    let sandbox = Sandbox::new();
    for seed in 0..60 {
        let bytes = jpeg(&page(seed));
        for folder in ["large", "small"]
            .into_iter()
            .take(if seed < 2 { 2 } else { 1 })
        {
            sandbox.write(&format!("{folder}/{seed}.jpg"), &bytes);
            sandbox.write(
                &format!("{folder}/{seed}-copy.jpg"),
                [&bytes[..], b"\0"].concat(),
            );
        }
    }
    assert_folders_within_budget(
        &sandbox,
        &["emd INPUT -t 5 --unique"],
        "candidates confirm distinct-left domain groups join records-left repeats",
    );
}
