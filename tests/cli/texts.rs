//! TF-IDF in the chain. The expected scores are those of scikit-learn's `TfidfVectorizer`.

use itertools::Itertools;

use crate::sandbox::{Run, Sandbox, counter, gzip};

const DOCUMENTS: &str =
    "The cat sat on the mat\nthe CAT sat\n\na b\nÜber_cat, the mat: the mat!\ndogs bark\n";
const PAIRS: &str = "0\t1\t0.7677639935\n0\t4\t0.6201661474\n1\t4\t0.2997396059\n";

#[test]
fn words_and_characters_score_as_in_scikit_learn() {
    let sandbox = Sandbox::new();
    sandbox.write("in.txt", DOCUMENTS);
    let (pairs, summary) = sandbox.simjoin("cosine in.txt -t 0.1").exits(0);
    assert_eq!(pairs, PAIRS);
    assert!(summary.contains("among 6 records (1 empty)"), "{summary}");
    assert_eq!(
        sandbox.simjoin("cosine in.txt -t 0.3 --chars 3").succeeds(),
        "0\t1\t0.7352769273\n0\t4\t0.4510959483\n"
    );
}

#[test]
fn both_sides_are_fitted_together() {
    let sandbox = Sandbox::new();
    sandbox
        .write("in.txt", DOCUMENTS)
        .write("other.csv", "key,Title\nk,the cat\n");
    for columns in ["--with-text title --with-id key", "--text title --id key"] {
        assert_eq!(
            sandbox
                .simjoin(&format!("cosine in.txt -t 0.5 --with other.csv {columns}"))
                .succeeds(),
            "0\tk\t0.6405263128\n1\tk\t0.7494432919\n"
        );
    }
}

#[test]
fn encodings_gzip_and_stdin_give_the_same_pairs() {
    let utf16: Vec<u8> = DOCUMENTS
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let latin1: Vec<u8> = DOCUMENTS.chars().map(|c| c as u8).collect();
    let sandbox = Sandbox::new();
    sandbox
        .write("marked.TXT", [&[0xff, 0xfe], &utf16[..]].concat())
        .write("unmarked.txt", utf16)
        .write("latin.txt", latin1)
        .write("in.txt.gz", gzip(DOCUMENTS.replace('\n', "\r\n")))
        .write("zipped.txt", gzip(DOCUMENTS));
    for input in [
        "marked.TXT",
        "unmarked.txt --encoding utf-16le",
        "latin.txt --encoding latin-1",
        "in.txt.gz",
        "zipped.txt",
    ] {
        assert_eq!(
            sandbox
                .simjoin(&format!("cosine -t 0.1 {input}"))
                .succeeds(),
            PAIRS,
            "{input}"
        );
    }
    let piped = std::fs::File::open(sandbox.path("in.txt.gz")).unwrap();
    assert_eq!(
        sandbox
            .simjoin("cosine - -t 0.1 --format txt")
            .stdin(piped)
            .succeeds(),
        PAIRS
    );
    sandbox
        .simjoin("cosine latin.txt -t 0.1")
        .fails(1, &["latin.txt:5: ", "--encoding"]);
    sandbox
        .simjoin("cosine unmarked.txt -t 0.1")
        .fails(1, &["unmarked.txt: ", "--encoding"]);
}

#[test]
fn names_match_despite_punctuation_and_placeholders_match_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "in.txt",
        "Palm, Inc\nGE\nPrivate\nPALM INC.\nGE\nprivate \n...\n...\n",
    );
    let pairs = |options| {
        sandbox
            .simjoin(&format!("cosine in.txt -t 0.9 {options}"))
            .succeeds()
    };
    assert_eq!(pairs("--names"), "0\t3\t1\n1\t4\t1\n2\t5\t1\n");
    assert_eq!(
        pairs("--names --ignore-value Private"),
        "0\t3\t1\n1\t4\t1\n"
    );
    assert_eq!(pairs("--chars 3 --ignore-value Private"), "6\t7\t1\n");
}

#[test]
fn terms_that_one_record_has_are_never_shared() {
    let sandbox = Sandbox::new();
    let long = "x".repeat(40);
    let repeated = "ho ".repeat(300);
    sandbox.write(
        "in.txt",
        format!("{long}a\n{long}b\nalpha\nbeta\n{repeated}\nho\n"),
    );
    let mut command = sandbox.simjoin("cosine in.txt -t 0.001");
    assert_eq!(
        command.env("SIMJOIN_TEST_SPLIT_BYTES", "100").succeeds(),
        "4\t5\t1\n"
    );
}

#[test]
fn no_split_budget_or_reducer_count_changes_a_byte() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut lines: Vec<String> = Vec::new();
    for _ in 0..4000 {
        let base = if random.bool() {
            random.choice(&lines)
        } else {
            None
        };
        let mut words = (0..random.usize(..12))
            .map(|_| format!("w{}", random.u32(..40_000) >> random.u32(..4)));
        let line = base.map_or(String::new(), |base| format!("{base:.60} ")) + &words.join(" ");
        lines.push(line);
    }
    let sandbox = Sandbox::new();
    sandbox.write("in.txt", lines.join("\n") + "\n");
    let run = |options: &str, split_bytes: &str| {
        let mut command = sandbox.simjoin(&format!(
            "cosine in.txt -t 0.5 --stats stats.json {options}"
        ));
        let pairs = command
            .env("SIMJOIN_TEST_SPLIT_BYTES", split_bytes)
            .env("SIMJOIN_TEST_SHUFFLE", "3")
            .succeeds();
        let stats = sandbox.json("stats.json");
        let weigh = stats["jobs"]
            .as_array()
            .unwrap()
            .iter()
            .find(|job| job["name"] == "weigh-left")
            .unwrap();
        (
            pairs,
            weigh["shuffle_bytes"] != 0,
            counter(&stats, "terms", "terms"),
        )
    };
    let (pairs, is_shuffled, terms) = run("", "1000000");
    assert!(pairs.lines().count() > 1000 && !is_shuffled);
    assert_eq!(
        terms as usize,
        lines
            .iter()
            .flat_map(|line| line.split_whitespace())
            .unique()
            .count()
    );
    assert_eq!(run("--reducers 7", "30000"), (pairs.clone(), false, terms));
    assert_eq!(run("--memory 1M", "1000000"), (pairs.clone(), true, terms));
    assert_eq!(
        run("--memory 1M --reducers 3", "30000"),
        (pairs, true, terms)
    );
}

#[test]
fn svmlight_named_txt_is_not_taken_for_text() {
    let sandbox = Sandbox::new();
    sandbox.write("train.txt", "+1 1:3 2:4\n-1 2:1\n");
    sandbox
        .simjoin("cosine train.txt -t 0.5")
        .fails(1, &["train.txt: ", "--format svmlight"]);
    assert_eq!(
        sandbox
            .simjoin("cosine train.txt -t 0.5 --format svmlight")
            .succeeds(),
        "0\t1\t0.8\n"
    );
}
