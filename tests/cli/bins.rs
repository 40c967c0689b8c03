//! Which columns of a table are which bins.

use crate::sandbox::{Run, Sandbox};

#[test]
fn bins_are_matched_by_name_across_files_and_sides() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a/0.csv", "")
        .write("a/1.csv", "id,a,b,c\nx,1,0,0\n")
        .write("a/2.csv", "B,id,c,a\n0,w,0,1\n")
        .write("b.csv", "id,c,b,a\ny,0,0,1\nz,1,0,0\n")
        .write("b.jsonl", r#"{"c": 0, "id": "y", "b": 0, "a": 1}"#)
        .write("shifted.csv", "id,b,c,d\ny,0,0,1\n");
    let run = |input| sandbox.simjoin(&format!("emd {input} --grid 3 -t 0"));
    assert_eq!(run("a").succeeds(), "x\tw\t0\n");
    for input in ["a --with b.csv", "a --with b.jsonl"] {
        assert_eq!(run(input).succeeds(), "x\ty\t0\nw\ty\t0\n");
    }
    run("a --with shifted.csv").fails(1, &["shifted.csv: has no bin \"a\""]);
}

#[test]
fn a_first_row_of_rising_numbers_is_asked_about() {
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", "ticker,0.5,1,5\na,1,0,0\nb,1,0,0\n");
    let run = |flag| sandbox.simjoin(&format!("emd in.csv --grid 3 -t 5 {flag}"));
    run("").fails(1, &["--header or --no-header"]);
    assert_eq!(run("--header").succeeds(), "a\tb\t0\n");
}

#[cfg(feature = "parquet")]
#[test]
fn the_index_of_a_frame_is_its_id_and_never_a_mass() {
    let sandbox = Sandbox::new();
    let run = |name: &str, options: &str| {
        sandbox.write("in.parquet", crate::sandbox::fixture(name));
        sandbox
            .simjoin(&format!("emd in.parquet {options}"))
            .succeeds()
    };
    let by_user = run("pandas-index.parquet", "--grid 24 -t 1 --id user");
    assert!(!by_user.is_empty());
    assert_eq!(run("pandas-index.parquet", "--grid 24 -t 1"), by_user);
    assert_eq!(
        run("pandas-range-index.parquet", "--grid 3 -t 0"),
        "10\t30\t0\n"
    );
    assert_eq!(
        run("pandas-unnamed-index.parquet", "--grid 3 -t 0"),
        "7\t5\t0\n"
    );
}

#[test]
fn the_weight_of_triples_is_named_or_asked_for() {
    let rows = "1,10,964982703,5\n1,11,964982703,\u{2212}5\n2,10,964982224,1\n2,11,964982224,0\n";
    let sandbox = Sandbox::new();
    sandbox
        .write("in.csv", format!("userId,movieId,timestamp,rating\n{rows}"))
        .write("bare.csv", rows);
    let run = |words| sandbox.simjoin(&format!("cosine {words} -t 0.1"));
    for input in ["in.csv --format triples", "bare.csv --format triples"] {
        run(input).fails(1, &["more than three columns", "--weight"]);
    }
    for input in [
        "in.csv --weight rating",
        "bare.csv --format triples --weight 4",
    ] {
        assert_eq!(run(input).succeeds(), "1\t2\t0.7071067812\n");
    }
}

#[test]
fn a_pair_shows_its_masses_even_where_one_reads_like_its_id() {
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", "a,b,c,id\n0,5,1,0\n1,5,0,1\n");
    let shown = sandbox
        .simjoin("emd in.csv --grid 3 --top 1 --show")
        .succeeds();
    assert!(shown.ends_with("\t0 5 1\t1 5 0\n"), "{shown}");
}
