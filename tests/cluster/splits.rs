//! Input whose records span lines or splits.

use itertools::Itertools;

use crate::sandbox::counter;
use crate::trial::Trial;

const SPLITS: &str = "-Dmapreduce.job.maps=3";

#[test]
fn triples_with_line_breaks_in_quotes_and_many_repeats() {
    let trial = Trial::new();
    let breaks = "\r\nmore".repeat(9);
    let row = |at: u32| {
        format!(
            "u{},\"{}{breaks}\",{}\r\n",
            at % 6000,
            at % 50,
            1 + at / 6000
        )
    };
    let other = |at: u32| format!("u{at},rare,0.1\r\n");
    let rows = (0..6000).map(row).chain((0..50).map(other)).join("");
    trial
        .sandbox
        .write("data/in.csv", format!("user,item,rating\r\n{rows}"));
    trial.upload();
    let call = "jaccard @in.csv --format triples -t 0.5 --distinct --memory 1M";
    let (stats, _) = trial.assert_engines_agree(call, "out", SPLITS);
    assert!(counter(&stats, "gather-left", "splits") > 2);
    assert!(counter(&stats, "marks", "Reduce output records") > 0);
    trial.assert_tidy();
}

#[test]
fn a_matrix_in_the_order_of_its_columns() {
    let trial = Trial::new();
    let entries = (0..18_000).map(|at| {
        format!(
            "{} {} {}\n",
            at % 9000 + 1,
            at / 9000 * 4500 + at % 4500 + 1,
            at % 7 + 1
        )
    });
    let header = "%%MatrixMarket matrix coordinate integer general\n9100 9000 18000\n";
    trial.sandbox.write(
        "data/in.mtx",
        header.to_owned() + &String::from_iter(entries),
    );
    trial.upload();
    let (stats, _) = trial.assert_engines_agree("cosine @in.mtx -t 0.9", "out", SPLITS);
    assert!(counter(&stats, "records-left", "Launched map tasks") > 2);
}
