//! Answers that are compressed, or Parquet.

use std::fs::File;
use std::io::{self, BufReader};

use itertools::Itertools;
use simjoin::formats::compression::Compression;

use crate::fake_hadoop::with_hadoop;
use crate::sandbox::{Run, Sandbox};

/// Ids and texts with all that a line escapes, and one text that is longer than a line may be.
fn with_texts() -> Sandbox {
    let sandbox = with_hadoop();
    let row = |row: usize| {
        let text = format!(
            "w{}\t\\t\r\n{}",
            row % 300,
            "\\".repeat(if row == 7 { 1 << 20 } else { 1 })
        );
        serde_json::json!({"id": format!("{row}\\n\n"), "text": text}).to_string() + "\n"
    };
    sandbox.write("in.jsonl", (0..1500).map(row).join(""));
    sandbox
}

fn unpacked(sandbox: &Sandbox, name: &str) -> String {
    let file = BufReader::new(File::open(sandbox.path(name)).unwrap());
    let decoder = Compression::by_extension(name).unwrap().decoder(file);
    io::read_to_string(decoder.unwrap()).unwrap()
}

#[test]
fn a_compressed_answer_holds_the_plain_ones_bytes() {
    let sandbox = with_texts();
    sandbox.write("none.jsonl", "{\"id\": 1, \"text\": \"a\"}\n");
    for (input, name) in [
        ("in", "a.csv.gz"),
        ("in", "b.JSONL.ZST"),
        ("in", "c.xz"),
        ("none", "d.gz"),
    ] {
        let call =
            |name| format!("cosine {input}.jsonl --id id -t 1 --show --reducers 3 -o {name}");
        let plain = name.rsplit_once('.').unwrap().0;
        sandbox.simjoin(&call(plain)).succeeds();
        let mut in_splits = sandbox.simjoin(&call(name));
        in_splits.env("SIMJOIN_TEST_SPLIT_BYTES", "999").succeeds();
        assert!(unpacked(&sandbox, name) == sandbox.read(plain), "{name}");
    }
}

#[test]
fn hadoop_packs_the_same_answer_and_marks_it_last() {
    let sandbox = with_texts();
    let call = "cosine in.jsonl --id id -t 1 --reducers 3";
    let expected = sandbox.simjoin(call).succeeds();
    sandbox.on_hadoop(&format!("{call} -o a.gz")).succeeds();
    sandbox.paste(
        sandbox
            .on_hadoop(&format!("{call} -o b.gz --dry-run"))
            .succeeds(),
    );
    assert!(unpacked(&sandbox, "a.gz") == expected && unpacked(&sandbox, "b.gz") == expected);

    for _ in 0..2 {
        sandbox
            .on_hadoop(&format!("{call} -o hdfs:///c.zst --overwrite"))
            .succeeds();
    }
    let names = sandbox.list("hadoop/hdfs/c.zst");
    let mut parts =
        (names[1..].iter()).map(|part| unpacked(&sandbox, &format!("hadoop/hdfs/c.zst/{part}")));
    assert!(names[0] == "_SUCCESS" && names.len() > 3 && parts.join("") == expected);
    let calls = sandbox.calls("hadoop fs");
    assert_eq!(
        calls[calls.len() - 2],
        "hadoop fs -touchz hdfs:///c.zst/_SUCCESS"
    );
    assert!(sandbox.is_tidy());
}

#[cfg(feature = "parquet")]
#[test]
fn parquet_holds_the_values_of_json_lines_in_typed_columns() {
    use arrow_array::RecordBatchReader;
    use arrow_array::cast::AsArray;
    use arrow_array::types::{Float64Type, Int64Type};
    use arrow_schema::DataType;
    use parquet::arrow::arrow_reader::ParquetRecordBatchReader;
    use serde_json::Value;

    let sandbox = with_texts();
    sandbox.write("none.txt", "a\n");
    for (input, columns) in [
        (
            "in.jsonl --id id --show",
            "left Utf8,right Utf8,score Float64,left_text Utf8,right_text Utf8",
        ),
        (
            "in.jsonl --groups --show",
            "id Int64,group Int64,size Int64,id_2 Utf8,text Utf8",
        ),
        // The answer before, whose column `group` is of integers.
        ("1.parquet --id group --unique", "id Int64"),
        (
            "1.parquet --id id --with in.jsonl --top 5",
            "left Int64,right Utf8,score Float64",
        ),
        (
            "none.txt --distinct",
            "left Int64,right Int64,score Float64,left_count Int64,right_count Int64",
        ),
    ] {
        let name = if input.contains("--groups") {
            "1.parquet"
        } else {
            "0.parquet"
        };
        for output in [name, "out.jsonl"] {
            let mut call =
                sandbox.simjoin(&format!("cosine {input} -t 1 --reducers 3 -o {output}"));
            call.env("SIMJOIN_TEST_SPLIT_BYTES", "999").succeeds();
        }
        let file = File::open(sandbox.path(name)).unwrap();
        let batches = ParquetRecordBatchReader::try_new(file, 1).unwrap();
        let schema = batches.schema();
        let mut fields =
            (schema.fields().iter()).map(|field| format!("{} {}", field.name(), field.data_type()));
        assert_eq!(fields.join(","), columns);

        for (row, line) in batches.zip_eq(sandbox.read("out.jsonl").lines()) {
            let expected: serde_json::Map<String, Value> = serde_json::from_str(line).unwrap();
            for (column, value) in row.unwrap().columns().iter().zip_eq(expected.values()) {
                let found = match column.data_type() {
                    DataType::Int64 => column.as_primitive::<Int64Type>().value(0).to_string(),
                    DataType::Float64 => column.as_primitive::<Float64Type>().value(0).to_string(),
                    _ => column.as_string::<i32>().value(0).into(),
                };
                assert!(
                    found == value.as_str().map_or(value.to_string(), String::from),
                    "{input}"
                );
            }
        }
    }
}
