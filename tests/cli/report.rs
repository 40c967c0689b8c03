//! The figures in `--report`. The target `browser` tests how the page shows them.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::fake_hadoop::with_hadoop;
use crate::sandbox::{Run, Sandbox};

const COMPANIES: &str = include_str!("../../examples/companies.csv");
const CALL: &str = "cosine in.csv --text name --id id --names --report r.html";

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn counts(figures: &Value) -> Vec<usize> {
    let bands = list(&figures["bands"]).iter();
    bands
        .map(|band| band["pairs"].as_u64().unwrap() as usize)
        .collect()
}

#[test]
fn the_histogram_the_samples_and_the_groups_are_the_answers() {
    let sandbox = with_hadoop();
    sandbox.write("in.csv", COMPANIES);
    let pairs = sandbox.simjoin(&format!("{CALL} -t 0.3 --show")).succeeds();
    let pairs = pairs
        .lines()
        .map(|line| line.split('\t').collect_vec())
        .collect_vec();
    let mut figures = sandbox.report("r.html");

    for (band, threshold) in list(&figures["thresholds"]).iter().enumerate() {
        let within = pairs
            .iter()
            .filter(|pair| pair[2].parse().ok() >= threshold.as_f64());
        assert_eq!(
            counts(&figures)[..=band].iter().sum::<usize>(),
            within.count()
        );
    }
    let samples = list(&figures["bands"])
        .iter()
        .flat_map(|band| list(&band["examples"]))
        .collect_vec();
    assert!(samples.len() > 8);
    for sample in samples {
        let [left, right] =
            ["left", "right"].map(|end| &figures["records"][0][sample[end].to_string()]);
        let pair = pairs
            .iter()
            .find(|pair| left["id"] == pair[0] && right["id"] == pair[1]);
        assert_eq!(
            json!(pair.unwrap()[3..]),
            json!([left["text"], right["text"]])
        );
    }
    assert_eq!(
        (
            &figures["groups"][0]["size"],
            &figures["groups"][0]["members"][0]
        ),
        (&json!(4), &json!(12))
    );
    assert_eq!(figures["funnel"][0], json!(["all pairs", 435.0]));

    sandbox
        .on_hadoop(&format!("{CALL} -t 0.3 --reducers 3"))
        .succeeds();
    let mut on_hadoop = sandbox.report("r.html");
    assert_eq!(on_hadoop["load"]["reducers"], 3);
    for by_plan in ["load", "funnel", "mostRepeated"] {
        on_hadoop[by_plan].take();
        figures[by_plan].take();
    }
    assert_eq!(on_hadoop, figures);
}

#[test]
fn the_report_covers_the_pairs_that_the_answer_lists() {
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", COMPANIES);
    let lines = |options| {
        sandbox
            .simjoin(&format!("{CALL} {options}"))
            .succeeds()
            .lines()
            .count()
    };
    for options in [
        "-t 0.3 --with in.csv --neighbors 1",
        "--neighbors 3 --show",
        "--top 20",
    ] {
        let pairs = lines(options);
        assert_eq!(
            counts(&sandbox.report("r.html")).iter().sum::<usize>(),
            pairs
        );
    }
    sandbox
        .simjoin(&format!("{CALL} -t 1 -o ./r.html"))
        .fails(2, &[".html"]);
    sandbox
        .simjoin(&format!("{CALL} -t 1 --stats ./r.html"))
        .fails(2, &["two results"]);
}

#[test]
fn the_page_stays_small_beside_a_large_answer() {
    let sandbox = Sandbox::new();
    let rows =
        (0..400).map(|row| format!("{},{row} {}\n", "i".repeat(300), "long text ".repeat(200)));
    sandbox.write("in.csv", format!("id,name\n{}", rows.format("")));
    let answer = sandbox
        .simjoin(&format!("{CALL} -t 0.5 --groups"))
        .succeeds();
    assert_eq!(answer.lines().count(), 400);
    assert_eq!(
        counts(&sandbox.report("r.html")).iter().sum::<usize>(),
        400 * 399 / 2
    );
    assert!(sandbox.read("r.html").len() < 100_000);
}
