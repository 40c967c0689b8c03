//! Known answers of the modes, how they are written, and the calls that are refused.

use crate::sandbox::{Run, Sandbox, counter};

const TABLE: &str = "id,name,note\n\
    001,\"@Acme, Inc\",\"two\r\nlines\"\n\
    002,Zenith,-5\n\
    \"0\"\"3\",ACME inc.,\"a\tb\"\n";

fn written(options: &str, file: &str) -> String {
    let sandbox = Sandbox::new();
    let call = format!("cosine in.csv --text name --id id --names {options} -o {file}");
    assert_eq!(sandbox.write("in.csv", TABLE).simjoin(&call).succeeds(), "");
    sandbox.read(file)
}

#[test]
fn the_extension_picks_how_a_pair_is_written() {
    assert_eq!(
        written("-t 0.9 --show", "out.tsv"),
        "001\t0\"3\t1\t@Acme, Inc\tACME inc.\n"
    );
    assert_eq!(
        written("-t 0.9 --show", "out.CSV"),
        "left,right,score,left_text,right_text\n001,\"0\"\"3\",1,\"'@Acme, Inc\",ACME inc.\n"
    );
    assert_eq!(
        written("-t 0.9", "out.jsonl"),
        "{\"left\":\"001\",\"right\":\"0\\\"3\",\"score\":1}\n"
    );
    assert_eq!(
        written("-t 0.9 --distinct --reducers 3", "none.csv"),
        "left,right,score,left_count,right_count\n"
    );
}

#[test]
fn a_groups_member_has_its_row_beside_it() {
    assert_eq!(
        written("-t 0.9 --groups --show", "out.csv"),
        "id,group,size,id_2,name,note\n\
         001,001,2,001,\"'@Acme, Inc\",\"two\nlines\"\n\
         \"0\"\"3\",001,2,\"0\"\"3\",ACME inc.,\"a\tb\"\n"
    );
    let lines = written("-t 0.9 --groups --show", "out.jsonl");
    assert_eq!(
        lines.lines().next().unwrap(),
        r#"{"id":"001","group":"001","size":2,"id_2":"001","name":"@Acme, Inc","note":"two\nlines"}"#
    );
}

#[test]
fn unique_and_show_give_the_table_without_its_duplicates() {
    assert_eq!(
        written("-t 0.9 --unique --show", "out.tsv"),
        "id\tname\tnote\n001\t@Acme, Inc\ttwo\\nlines\n002\tZenith\t-5\n"
    );
    let sandbox = Sandbox::new();
    sandbox.write("in.txt", "red\tfox\n\nRed fox\nblue hen\n");
    let (kept, summary) = sandbox
        .simjoin("cosine in.txt -t 0.9 --unique --show")
        .exits(0);
    assert_eq!(kept, "red\tfox\n\nblue hen\n");
    assert!(
        summary.contains("kept 3 of 4 records (1 empty) in ")
            && summary.contains(" s; removed 1, of which 1 was an exact copy"),
        "{summary}"
    );
}

#[test]
fn a_deduplicated_corpus_keeps_its_json_as_it_was() {
    let sandbox = Sandbox::new();
    let kept = "{\"text\": \"red fox\", \"n\": 1.50, \"m\": [null]}\n{\"text\":\"blue hen\"}\n";
    sandbox.write("in.jsonl", format!("{kept}{{\"text\":\"Red fox\"}}\n"));
    sandbox
        .simjoin("cosine in.jsonl -t 0.9 --unique --show -o out.jsonl")
        .succeeds();
    assert_eq!(sandbox.read("out.jsonl"), kept);
}

#[test]
fn a_key_that_first_appears_late_is_shown() {
    let sandbox = Sandbox::new();
    let early = "{\"text\": \"red fox\"}\n".repeat(10_001);
    sandbox.write(
        "in.jsonl",
        early + "{\"text\": \"blue hen\", \"note\": \"late\"}\n",
    );
    let table = sandbox
        .simjoin("cosine in.jsonl -t 0.9 --unique --show")
        .succeeds();
    assert_eq!(table, "text\tnote\nred fox\t\nblue hen\tlate\n");
}

#[test]
fn a_record_whose_matches_are_all_taken_is_a_group_of_one() {
    let sandbox = Sandbox::new();
    sandbox.write("in.svm", "0 1:1\n0 1:1 2:1\n0 2:1\n0 9:1\n");
    let answer = |mode| {
        sandbox
            .simjoin(&format!("cosine in.svm -t 0.7 {mode}"))
            .succeeds()
    };
    assert_eq!(answer("--groups"), "0\t0\t2\n1\t0\t2\n2\t2\t1\n");
    assert_eq!(answer("--transitive"), "0\t0\t3\n1\t0\t3\n2\t0\t3\n");
    assert_eq!(answer("--unique"), "0\n2\n3\n");
}

#[test]
fn a_skipped_record_is_reported_once_and_listed_nowhere() {
    let sandbox = Sandbox::new();
    sandbox.write("in.svm", "0 1:1 2:2\n0 1:x\n0 \n0 1:0.1 2:0.2\n");
    for (mode, expected) in [("--unique", "0\n2\n"), ("--unmatched", "2\n")] {
        let call = format!("cosine in.svm -t 1 --skip-bad 1 {mode}");
        let (ids, stderr) = sandbox.simjoin(&call).exits(0);
        assert_eq!((&*ids, stderr.matches("in.svm:2").count()), (expected, 1));
    }
}

#[test]
fn repeats_never_reach_the_join_and_the_summary_names_them() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "in.txt",
        "Private\nAcme Ltd\nPrivate\nZenith\n".repeat(3000),
    );
    let call = "cosine in.txt --names -t 0.9 --groups --stats s.json";
    let (groups, summary) = sandbox.simjoin(call).exits(0);
    assert_eq!(groups.lines().last(), Some("11999\t3\t3000"));
    assert_eq!(counter(&sandbox.json("s.json"), "join", "pairs"), 0);
    let summary = summary.lines().last().unwrap();
    assert!(
        summary
            .starts_with("3 groups with 12,000 members among 12,000 records (11,997 exact copies)")
    );
    assert!(
        summary
            .ends_with(r#"most repeated: "Private" (6,000), "Acme Ltd" (3,000), "Zenith" (3,000)"#)
    );
}

#[test]
fn plain_pairs_take_one_job_after_the_join_and_quiet_says_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("in.svm", "0 1:1\n0 1:1\n");
    let (_, stderr) = sandbox.simjoin("cosine in.svm -t 1").exits(0);
    let jobs = stderr
        .lines()
        .filter_map(|line| Some(line.split_once(": ")?.0));
    assert_eq!(
        jobs.collect::<Vec<_>>(),
        [
            "reading in.svm",
            "counting features",
            "finding pairs",
            "writing the answer"
        ]
    );
    assert_eq!(sandbox.simjoin("cosine in.svm -t 1 -q").exits(0).1, "");
}

#[test]
fn an_empty_input_has_an_empty_answer_in_every_mode() {
    let sandbox = Sandbox::new();
    sandbox.write("in.txt", "");
    for mode in [
        "--top 1 --show",
        "--neighbors 1 --distinct",
        "--unmatched",
        "--groups",
    ] {
        assert_eq!(
            sandbox
                .simjoin(&format!("cosine in.txt -t 0.5 {mode}"))
                .succeeds(),
            ""
        );
    }
}

#[test]
fn options_that_do_not_go_together_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("in.svm", "0 1:1\n");
    for (options, phrase) in [
        ("-t 1 --groups --unique", "cannot be used with"),
        ("-t 1 --transitive --unique", "cannot be used with"),
        ("-t 1 --groups --top 1", "cannot be used with"),
        ("-t 1 --neighbors 1 --unmatched", "cannot be used with"),
        ("-t 1 --transitive --with in.svm", "--with"),
        ("--link", "--with"),
        ("--link --with in.svm --top 1", "cannot be used with"),
        ("-t 1 --within city", "--within names a column"),
        ("--top 0", "--top"),
        ("-t 1 --show", "holds only vectors"),
        ("-t 1 -o out.xlsx", ".tsv, .csv or .jsonl"),
    ] {
        sandbox
            .simjoin(&format!("cosine in.svm {options}"))
            .fails(2, &[phrase]);
    }
}

#[test]
fn the_example_groups_each_companys_spellings() {
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", include_str!("../../examples/companies.csv"));
    let groups = sandbox
        .simjoin("cosine in.csv --text name --id id --names -t 0.9 --groups")
        .succeeds();
    assert!(
        groups.starts_with("1001\t1001\t3\n1005\t1001\t3\n1015\t1001\t3\n1002\t1002\t2\n"),
        "{groups}"
    );
    assert!(
        !groups.contains("1012") && !groups.contains("1023"),
        "{groups}"
    );
}

#[test]
fn help_is_short_and_completions_know_every_option() {
    let sandbox = Sandbox::new();
    for join in ["cosine", "emd"] {
        let help = sandbox.simjoin(&format!("{join} --help")).succeeds();
        assert!(
            help.contains("Examples:")
                && help.contains("--groups")
                && !help.contains("--partition")
        );
        assert!(
            sandbox
                .simjoin(&format!("{join} --help-all"))
                .succeeds()
                .contains("--partition")
        );
    }
    sandbox.write(
        "simjoin.bash",
        sandbox.simjoin("completions bash").succeeds(),
    );
    let script = "source simjoin.bash; COMP_WORDS=(simjoin emd --par) COMP_CWORD=2
        _simjoin simjoin --par emd; echo ${COMPREPLY[*]}";
    assert_eq!(
        sandbox.command("bash").args(["-c", script]).succeeds(),
        "--partition\n"
    );
}
