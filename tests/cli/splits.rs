//! Large files are read by several tasks and small ones by few, and neither changes the answer.

use itertools::Itertools;

use crate::fake_hadoop::with_hadoop;
use crate::sandbox::{Run, Sandbox, counter, gzip};

/// Rows 2n and 2n + 1 are the only pairs.
fn text(row: usize) -> String {
    format!("some words about subject{0} and topic{0}", row / 2)
}

fn pairs(rows: usize) -> String {
    (0..rows)
        .step_by(2)
        .map(|row| format!("{row}\t{}\t1\n", row + 1))
        .collect()
}

fn reading_tasks(sandbox: &Sandbox) -> usize {
    counter(&sandbox.json("s.json"), "records-left", "splits") as usize
}

#[test]
fn a_large_table_is_read_by_several_tasks_whatever_its_quotes_hold() {
    const ROWS: usize = 12_000;
    let sandbox = Sandbox::new();
    let csv = |note: &str| {
        format!(
            "note,text\n{}",
            (0..ROWS)
                .map(|row| format!("{note},{}\n", text(row)))
                .join("")
        )
    };
    sandbox
        .write("plain.csv", csv("\"a, b\""))
        .write("wrapped.csv", csv("\"a\nb,c\nd\""))
        .write(
            "late.csv",
            csv("\"a\nb,c\nd\"").replacen("\"a\nb,c\nd\"", "a", ROWS / 4),
        )
        .write(
            "stray.csv",
            csv("\"a\nb,c\nd\"").replacen("\"a\nb,c\nd\"", "5\" disk", 1),
        )
        .write(
            "in.jsonl",
            (0..ROWS)
                .map(|row| format!("{{\"text\": \"{}\"}}\n", text(row)))
                .join(""),
        );
    for input in [
        "wrapped.csv",
        "late.csv",
        "stray.csv",
        "plain.csv",
        "in.jsonl",
    ] {
        let mut call =
            sandbox.simjoin(&format!("cosine {input} --text text -t 0.9 --stats s.json"));
        assert_eq!(
            call.env("SIMJOIN_TEST_SPLIT_BYTES", "70000").succeeds(),
            pairs(ROWS),
            "{input}"
        );
        assert!(
            input == "stray.csv" || reading_tasks(&sandbox) > 1,
            "{input}"
        );
    }

    for (note, place) in [("a", "bad.csv:9002: "), ("\"a\r\nb\"", "bad.csv:18002: ")] {
        sandbox.write(
            "bad.csv",
            csv(note).replacen(&text(9000), "one,too many", 1),
        );
        let mut call = sandbox.simjoin("cosine bad.csv --text text -t 0.9");
        call.env("SIMJOIN_TEST_SPLIT_BYTES", "70000")
            .fails(1, &[place]);
    }
}

/// Holds the answer from splits to that from a compressed copy, which one task reads.
fn assert_splits_change_nothing(name: &str, content: impl AsRef<[u8]>, job: &str, calls: &[&str]) {
    let sandbox = Sandbox::new();
    sandbox
        .write(name, &content)
        .write(&format!("{name}.gz"), gzip(content));
    for call in calls {
        let call = format!("{call} -o out.csv");
        sandbox
            .simjoin(&call.replace('@', &format!("{name}.gz")))
            .succeeds();
        let whole = sandbox.read("out.csv");
        assert!(whole.lines().count() > 20, "{call}");
        let mut call = sandbox.simjoin(&format!(
            "{} --reducers 3 --stats s.json",
            call.replace('@', name)
        ));
        call.env("SIMJOIN_TEST_SPLIT_BYTES", "30000")
            .env("SIMJOIN_TEST_SHUFFLE", "1");
        call.succeeds();
        assert!(sandbox.read("out.csv") == whole, "{call:?}");
        assert!(
            counter(&sandbox.json("s.json"), job, "splits") > 3,
            "{call:?}"
        );
    }
}

/// Row, column and weight, in no order. Some cells come twice, and the last rows are empty.
fn entries() -> impl Iterator<Item = (u32, u32, f32)> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..20_000).map(move |_| (random.u32(1..9000), random.u32(1..2000), random.f32()))
}

#[test]
fn triples_are_gathered_from_any_split() {
    let calls = [
        "cosine @ --format triples -t 0.9",
        "jaccard @ --format triples -t 0.6",
    ];
    let rows = entries().map(|(id, item, weight)| format!("u{id},\"item\n{item}\",{weight}\n"));
    let csv = format!("user,item,rating\n{}", String::from_iter(rows));
    assert_splits_change_nothing("in.csv", csv, "gather-left", &calls);
    let rows = entries().map(|(id, item, weight)| {
        format!("{{\"id\":{id},\"feature\":{item},\"weight\":{weight}}}\n")
    });
    assert_splits_change_nothing(
        "in.jsonl",
        String::from_iter(rows),
        "gather-left",
        &calls[..1],
    );
}

#[test]
fn an_id_may_repeat_its_features_any_number_of_times() {
    let rows = "a,x,1\na,y,1\na,y,1\n".repeat(100_000) + "b,x,1\nb,y,2\n";
    let sandbox = Sandbox::new();
    let mut call = sandbox
        .write("in.csv", rows)
        .simjoin("cosine in.csv --format triples -t 0.5");
    assert_eq!(call.succeeds(), "a\tb\t1\n");
}

#[test]
fn a_matrix_is_gathered_from_any_split_and_its_entries_are_counted() {
    let matrix = |symmetry, stated| {
        let rows = entries().map(|(row, column, weight)| format!("{row} {column} {weight}\n"));
        format!(
            "%%MatrixMarket matrix coordinate real {symmetry}\n%\n13000 13000 {stated}\n{}",
            String::from_iter(rows)
        )
    };
    for symmetry in ["general", "symmetric"] {
        let calls = ["cosine @ -t 0.9", "jaccard @ -t 0.6 --unmatched"];
        assert_splits_change_nothing("in.mtx", matrix(symmetry, 20_000), "records-left", &calls);
    }
    for stated in [19_999, 20_001, 1u64 << 60] {
        let sandbox = Sandbox::new();
        let mut call = sandbox
            .write("in.mtx", matrix("general", stated))
            .simjoin("cosine in.mtx -t 0.9");
        (call.env("SIMJOIN_TEST_SPLIT_BYTES", "30000"))
            .fails(1, &["in.mtx: has 20,000 entries, but"]);
    }
}

#[test]
fn an_older_encoding_is_read_in_splits_unless_a_mark_overrides_it() {
    let encoded = |text: String| encoding_rs::SHIFT_JIS.encode(&text).0.into_owned();
    let lines = || (0..6000).map(|row| format!("表 {}", text(row)));
    let call = "cosine @ --encoding shift_jis -t 0.9 --show";
    assert_splits_change_nothing(
        "in.txt",
        encoded(lines().join("\n")),
        "records-left",
        &[call],
    );
    let rows = lines().map(|line| format!("\"{line}\n表\"\n")).join("");
    let table_call = format!("{call} --text 表");
    assert_splits_change_nothing(
        "in.csv",
        encoded(format!("表\n{rows}")),
        "records-left",
        &[&table_call],
    );

    let sandbox = with_hadoop();
    sandbox.write(
        "hadoop/hdfs/in.txt",
        format!("\u{feff}{}", lines().join("\n")),
    );
    let mut marked = sandbox.on_hadoop(&call.replace('@', "hdfs:///in.txt"));
    let answer = marked.env("SIMJOIN_TEST_SPLIT_BYTES", "30000").succeeds();
    assert_eq!(answer.matches("\t表 some").count(), 6000);
}

#[test]
fn json_lines_have_the_keys_of_all_their_splits() {
    let line = |row| match row {
        11_998 => format!("{{\"late\": 1, \"text\": \"{}\"}}\n", text(row)),
        _ => format!("{{\"text\": \"{}\"}}\n", text(row)),
    };
    let call = "cosine @ --text text -t 0.9 --unique --show";
    assert_splits_change_nothing(
        "in.jsonl",
        (0..12_000).map(line).join(""),
        "records-left",
        &[call],
    );
}

#[test]
fn steps_too_large_for_the_client_go_to_jobs_and_change_nothing() {
    let sandbox = Sandbox::new();
    let line = |row: usize| {
        format!(
            "0 {}:1 {}:1 {}:1\n",
            row % 24_000,
            30_000 + row % 12_000,
            50_000 + row % 12_000
        )
    };
    sandbox.write("in.svm", (0..30_000).map(line).join(""));
    let call = "jaccard in.svm -t 0.5 --distinct --stats s.json";
    let (answer, warnings) = sandbox.simjoin(&format!("{call} --memory 1M")).exits(0);
    let stats = sandbox.json("s.json");
    let jobs = stats["jobs"]
        .as_array()
        .unwrap()
        .iter()
        .map(|job| &job["name"]);
    assert_eq!(
        jobs.collect_vec(),
        [
            "records-left",
            "repeats",
            "marks",
            "common",
            "join",
            "attach-right",
            "sort"
        ]
    );
    assert!(
        warnings.contains("linking 30,000 records needs --memory 2M"),
        "{warnings}"
    );
    assert_eq!(answer.lines().count(), 12_000);
    assert!(answer == sandbox.simjoin(call).succeeds());
}

#[test]
fn small_files_share_a_task_and_keep_their_names_in_errors() {
    const FILES: usize = 600;
    let sandbox = Sandbox::new();
    for file in 0..FILES {
        // The last line has no end.
        let rows = || 3 * file..3 * file + 3;
        sandbox.write(&format!("texts/{file:03}.txt"), rows().map(text).join("\n"));
        let vectors = rows().map(|row| format!("0 {}:1", row / 2)).join("\n");
        sandbox.write(&format!("vectors/{file:03}.svm"), vectors);
    }
    for input in ["texts", "vectors"] {
        let mut call = sandbox.simjoin(&format!("cosine {input} -t 0.9 --stats s.json"));
        assert_eq!(call.succeeds(), pairs(3 * FILES));
        assert!(reading_tasks(&sandbox) < FILES / 20);
    }
    sandbox.write("vectors/417.svm", "0 1:1\n0 1:oops\n");
    sandbox
        .simjoin("cosine vectors -t 0.9")
        .fails(1, &["417.svm:2: "]);
}
