//! Cells that are more than text: lists, objects, times, decimals and UUIDs.

use crate::sandbox::{Run, Sandbox};

#[cfg(any(feature = "parquet", feature = "excel"))]
fn with_fixture(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(name, crate::sandbox::fixture(name));
    sandbox
}

#[test]
fn a_list_of_numbers_is_not_a_text() {
    let sandbox = Sandbox::new();
    sandbox
        .write(
            "in.jsonl",
            "{\"text\": [0.21, -0.69]}\n{\"text\": [-0.69, 0.21]}\n",
        )
        .write(
            "late.jsonl",
            "{\"text\": \"a\"}\n{\"text\": {\"values\": [1]}}\n",
        )
        .write(
            "in.csv",
            "id,text\na,\"[0.21, -0.69]\"\nb,[-0.69 ... 0.21]\n",
        )
        .write("cited.csv", "id,text\na,\"[1, 2]\"\nb,see\nc,see\n");
    let run = |file| sandbox.simjoin(&format!("cosine {file} -t 0.9"));
    for file in ["in.jsonl", "late.jsonl", "in.csv"] {
        run(file).fails(1, &["the column \"text\" holds lists of numbers"]);
    }
    assert_eq!(run("cited.csv").succeeds(), "1\t2\t1\n");
}

#[test]
fn nested_json_is_compared_by_its_values() {
    let lines = r#"{"text": [{"role": "user", "content": "caf\u00e9\nplum"}], "n": Infinity}
{"text": "user café plum \ud83d"}
{"text": {"role": "x", "content": "y"}}"#;
    let sandbox = Sandbox::new();
    sandbox.write("in.jsonl", lines);
    assert_eq!(
        sandbox.simjoin("cosine in.jsonl -t 0.1 --show").succeeds(),
        "0\t1\t1\tuser café\\nplum\tuser café plum \u{fffd}\n"
    );
}

#[test]
fn a_frame_saved_as_one_json_value_is_refused_with_the_remedy() {
    let sandbox = Sandbox::new();
    for frame in [
        r#"{"id":{"0":1,"1":2},"text":{"0":"a","1":"a"}}"#,
        r#"{"id":[1,2],"text":["a","a"]}"#,
        r#"{"columns":["text"],"index":[0,1],"data":[["a"],["a"]]}"#,
        r#"[{"text":"a"},{"text":"a"}]"#,
    ] {
        sandbox.write("in.json", frame);
        sandbox
            .simjoin("cosine in.json -t 0.5")
            .fails(1, &["lines=True"]);
    }
}

#[test]
fn counts_of_seconds_or_days_are_not_taken_as_hours() {
    let sandbox = Sandbox::new();
    let run = |period| {
        sandbox.simjoin(&format!(
            "emd in.csv --id user --value time --period {period} -t 1"
        ))
    };
    for time in ["1709259979", "45352.0833"] {
        sandbox.write("in.csv", format!("user,time\na,{time}\n"));
        run(24).fails(1, &["in.csv:2", "not hours"]);
    }
    sandbox.write(
        "in.csv",
        "user,time\na,1709259979\nb,1709346379\nc,1709300000\n",
    );
    assert_eq!(run(86400).succeeds(), "a\tb\t0\n");
}

#[cfg(feature = "parquet")]
#[test]
fn every_type_of_time_gives_its_hour() {
    let sandbox = with_fixture("types.parquet");
    let run = |value| sandbox.simjoin(&format!("emd types.parquet --id user -t 1 --value {value}"));
    for column in ["time_ns", "time_ms", "stamp", "zoned", "span", "price"] {
        let pairs = run(format!("{column} --period 24")).succeeds();
        assert_eq!(pairs, "a\tb\t0.25\n", "{column}");
    }
    run("time_ns".into()).fails(1, &["\"02:15:00\"", "--period 24"]);
}

#[cfg(feature = "excel")]
#[test]
fn a_workbooks_midnights_and_durations_are_hours_too() {
    let sandbox = with_fixture("times.xlsx");
    for column in ["stamp", "span"] {
        let words = format!("emd times.xlsx --id user --value {column} --period 24 -t 1");
        assert_eq!(sandbox.simjoin(&words).succeeds(), "a\tb\t0.25\n");
    }
}

#[cfg(feature = "parquet")]
#[test]
fn parquet_values_are_compared_and_shown_by_their_types() {
    let sandbox = with_fixture("types.parquet");
    let run = |words| sandbox.simjoin(&format!("cosine types.parquet -t 1 --text {words}"));
    run("embedding").fails(1, &["holds lists of numbers"]);
    assert_eq!(run("tags").succeeds(), "0\t1\t1\n");
    assert_eq!(run("chat").succeeds(), "0\t1\t1\n");
    let table = run("tags --unique --show").succeeds();
    let first = [
        "a",
        "02:15:00",
        "02:15:00",
        "2024-03-01 02:15:00",
        "2024-03-01 02:15:00 +05:30",
        "8100000000",
        "2.25",
        "2024-03-01",
        "",
        "[0.21, -0.69]",
        r#"["plum\ncake","é"]"#,
        r#"[{"role":"user","turn":1,"content":"hi\tthere"}]"#,
        r#"{"k":"v"}"#,
    ];
    assert_eq!(table.lines().nth(1).unwrap(), first.join("\t"));
}

#[cfg(feature = "parquet")]
#[test]
fn decimal_and_uuid_ids_print_as_people_write_them() {
    let first_id = |name| {
        let words = format!("cosine {name} --id id -t 0.5");
        let pairs = with_fixture(name).simjoin(&words).succeeds();
        pairs.split('\t').next().unwrap().to_owned()
    };
    assert_eq!(first_id("decimal-ids.parquet"), "1");
    assert_eq!(
        first_id("uuid-ids.parquet"),
        "78793ad7-468c-4c52-a35b-404036665677"
    );
}

#[cfg(feature = "parquet")]
#[test]
fn a_damaged_parquet_file_is_read_or_named() {
    let (sandbox, whole) = (Sandbox::new(), crate::sandbox::fixture("types.parquet"));
    let mut random = fastrand::Rng::with_seed(3);
    let mut refused = 0;
    for _ in 0..30 {
        let mut bytes = whole.clone();
        bytes[random.usize(..whole.len() / 3)] = random.u8(..);
        sandbox.write("in.parquet", bytes);
        let mut command = sandbox.simjoin("cosine in.parquet --text tags -t 1 --unique --show -q");
        let output = command.output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        refused += u32::from(!output.status.success());
        assert!(
            output.status.success() || message.starts_with("simjoin: in.parquet"),
            "{message}"
        );
    }
    assert!(refused > 0);
}

#[test]
fn text_and_id_reach_into_nested_objects() {
    let sandbox = Sandbox::new();
    let lines = [
        r#"{"meta": {"url": "a", "n.b": {"c": "x y"}}, "body": {"text": "one two"}}"#,
        r#"{"meta": {"url": 7.0, "n.b": {"c": "x y"}}, "body": {"text": "One, two", "more": 1}}"#,
        r#"{"meta": {"url": "c"}, "body": null}"#,
    ];
    sandbox.write("in.jsonl", lines.join("\n"));
    for text in ["body.text", "meta.n.b.c"] {
        let call = format!("jaccard in.jsonl --id meta.url --text {text} -t 1");
        assert_eq!(sandbox.simjoin(&call).succeeds(), "a\t7.0\t1\n");
        let table = sandbox
            .simjoin(&format!("{call} --unique --show"))
            .succeeds();
        assert!(table.starts_with("meta\tbody\n") && table.lines().count() == 3);
    }
    let mut misspelt = sandbox.simjoin("cosine in.jsonl --text body.txet -t 1");
    misspelt.fails(1, &["has no column \"body.txet\""]);
}
