//! Large files are read by several tasks and small ones by few, and neither changes the answer.

use itertools::Itertools;

use crate::sandbox::{Run, Sandbox, counter};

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
            "in.jsonl",
            (0..ROWS)
                .map(|row| format!("{{\"text\": \"{}\"}}\n", text(row)))
                .join(""),
        );
    for input in ["wrapped.csv", "plain.csv", "in.jsonl"] {
        let mut call =
            sandbox.simjoin(&format!("cosine {input} --text text -t 0.9 --stats s.json"));
        assert_eq!(
            call.env("SIMJOIN_TEST_SPLIT_BYTES", "70000").succeeds(),
            pairs(ROWS),
            "{input}"
        );
        assert!(
            input == "wrapped.csv" || reading_tasks(&sandbox) > 1,
            "{input}"
        );
    }

    sandbox.write("bad.csv", csv("a").replacen(&text(9000), "one,too many", 1));
    let mut call = sandbox.simjoin("cosine bad.csv --text text -t 0.9");
    call.env("SIMJOIN_TEST_SPLIT_BYTES", "70000")
        .fails(1, &["bad.csv:9002: "]);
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
