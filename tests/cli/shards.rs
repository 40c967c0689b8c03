//! `--unique --show -o FOLDER/`: a copy of each input file, without the records that are left out.

use std::fs::{self, File};
use std::io::Read;

use itertools::Itertools;
use simjoin::formats::compression::{self, Compression};

use crate::fake_hadoop::with_hadoop;
use crate::sandbox::{Run, Sandbox};

const CLEAN: &str = "--unique --show -o clean/";

/// A file's bytes, and how they were packed.
fn unpacked(sandbox: &Sandbox, name: &str) -> (Vec<u8>, Option<Compression>) {
    let bytes = fs::read(sandbox.path(name)).unwrap();
    let Some(packing) = Compression::of(&bytes) else {
        return (bytes, None);
    };
    let (mut decoder, mut plain) = (
        packing.decoder(std::io::Cursor::new(bytes)).unwrap(),
        Vec::new(),
    );
    decoder.read_to_end(&mut plain).unwrap();
    (plain, Some(packing))
}

#[test]
fn each_file_keeps_its_path_its_compression_and_its_bytes() {
    let sandbox = with_hadoop();
    let line = |number: usize| format!("{{ \"text\" : \"page\\u0020{number}\", \"n\": 1.50 }}\r\n");
    let files = [
        ("a/it's $1, ok.jsonl", None, 0..3, 0..3),
        ("b/c/2.jsonl.gz", Some(Compression::Gzip), 2..5, 3..5),
        ("b/c/3.jsonl.zst", Some(Compression::Zstandard), 0..5, 0..0),
        ("b/d/4.jsonl.bz2", Some(Compression::Bzip2), 4..7, 5..7),
        ("b/d/5.jsonl.xz", Some(Compression::Xz), 6..8, 7..8),
        ("b/d/6.jsonl", None, 0..0, 0..0),
    ];
    for folder in ["in", "hadoop/hdfs/in"] {
        for (name, packing, numbers, _) in files.clone() {
            let (name, text) = (format!("{folder}/{name}"), numbers.map(line).join(""));
            let file = File::create(sandbox.write(&name, "").path(&name)).unwrap();
            compression::write(packing, file, |file| Ok(file.write_all(text.as_bytes())?)).unwrap();
        }
    }
    let (local, remote) = ("in/a tmp/../in/b/*/*", "hdfs:///in/a hdfs:///in/b/*/*");
    let call =
        |measure, input, output| format!("{measure} {input} -t 1 --unique --show -o {output}");
    fs::create_dir(sandbox.path("hadoop/hdfs/empty")).unwrap();
    for (mut command, folder) in [
        (sandbox.simjoin(&call("jaccard", local, "1/")), "1"),
        (
            sandbox.simjoin(&call("cosine --work-dir w", local, "2/")),
            "2",
        ),
        (
            sandbox.simjoin(&call("cosine --work-dir w", local, "3/")),
            "3",
        ),
        (sandbox.on_hadoop(&call("jaccard", remote, "4/")), "4"),
        (
            sandbox.on_hadoop(&call("jaccard", local, "hdfs:///empty/")),
            "hadoop/hdfs/empty",
        ),
        (
            sandbox.on_hadoop(&call("jaccard", remote, "hdfs:///new/")),
            "hadoop/hdfs/new",
        ),
    ] {
        let (_, summary) = command.exits(0);
        assert!(summary.contains("kept 8 of 16 records"), "{summary}");
        assert_eq!(sandbox.list(folder), ["a", "b"]);
        for (name, packing, _, kept) in files.clone() {
            let expected = (kept.map(line).join("").into_bytes(), packing);
            assert!(
                unpacked(&sandbox, &format!("{folder}/{name}")) == expected,
                "{folder}/{name}"
            );
        }
    }
    assert!(sandbox.is_tidy() && !sandbox.list("").iter().any(|name| name.starts_with('.')));
    sandbox
        .on_hadoop(&call("jaccard", remote, "hdfs:///new/ --overwrite"))
        .fails(2, &["is not empty"]);
}

#[test]
fn a_table_keeps_its_titles_header_quotes_and_encoding() {
    let sandbox = Sandbox::new();
    let start = "\u{feff}Our list\n\nid;text\n1;\"one\r\n\"\"two\"\"\"\n\n";
    let (dropped, end) = ("2;\"One,\ntwo\"\n3;too;many\n", "4;=café");
    let utf16 = |text: String| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for encode in [String::into_bytes, utf16] {
        sandbox.write("in.csv", encode([start, dropped, end].concat()));
        sandbox
            .simjoin(&format!("jaccard in.csv -t 1 --skip-bad 1 {CLEAN}"))
            .succeeds();
        assert_eq!(
            fs::read(sandbox.path("clean/in.csv")).unwrap(),
            encode([start, end].concat())
        );
        // An empty folder is taken.
        fs::remove_file(sandbox.path("clean/in.csv")).unwrap();
    }
}

#[test]
fn files_that_are_read_in_splits_lose_the_right_lines() {
    let sandbox = Sandbox::new();
    let is_new = |row: usize| row % 3 != 1;
    let text = |row: usize| row - usize::from(!is_new(row));
    let kinds: [(_, _, _, &dyn Fn(usize) -> String); 5] = [
        ("txt", "", "jaccard", &|row| {
            format!("a long line number {}\n", text(row))
        }),
        ("csv", "id,text\n", "cosine --id id", &|row| {
            format!("{row},a long line number {}\r\n", text(row))
        }),
        ("jsonl", "", "cosine --vector v", &|row| {
            format!(
                "{{\"v\": [{}, {}]}}\n",
                (text(row) as f64).sin(),
                (text(row) as f64).cos()
            )
        }),
        ("csv", "id,a,b\n", "emd --grid 2", &|row| {
            format!("record-{row},{},5000\n", text(row))
        }),
        ("csv", "id,x\n", "emd --id id --value x", &|row| {
            format!("record-{row},{0}\nrecord-{row},{0}.5\n", text(row))
        }),
    ];
    for (format, header, join, line) in kinds {
        let table =
            |rows: &mut dyn Iterator<Item = usize>| header.to_owned() + &rows.map(line).join("");
        let parts = [
            (format!("1.{format}"), 0..4999),
            (format!("2.{format}"), 4999..9000),
        ];
        for (name, rows) in parts.clone() {
            sandbox.write(&format!("in/{name}"), table(&mut rows.clone()));
        }
        let threshold = if join.starts_with("emd") { 0 } else { 1 };
        let mut command = sandbox.simjoin(&format!("{join} in -t {threshold} {CLEAN}"));
        command.env("SIMJOIN_TEST_SPLIT_BYTES", "30000").succeeds();
        for (name, rows) in parts {
            let expected = table(&mut rows.filter(|&row| is_new(row)));
            assert!(
                sandbox.read(&format!("clean/{name}")) == expected,
                "{join}: {name}"
            );
        }
        ["in", "clean"]
            .iter()
            .for_each(|folder| fs::remove_dir_all(sandbox.path(folder)).unwrap());
    }
}

#[cfg(feature = "parquet")]
#[test]
fn parquet_keeps_its_schema_its_codec_and_its_values() {
    use parquet::file::reader::{FileReader, SerializedFileReader};

    use crate::sandbox::fixture;

    for (name, text) in [
        ("types.parquet", "tags --id user"),
        ("names.zstd.parquet", "name"),
    ] {
        let sandbox = Sandbox::new();
        sandbox
            .write("in/1.parquet", fixture(name))
            .write("in/2.parquet", fixture(name));
        let call = format!("cosine --text {text} -t 0.3 --unique --show");
        let expected = sandbox.simjoin(&format!("{call} in")).succeeds();
        sandbox.simjoin(&format!("{call} in -o clean/")).succeeds();
        assert_eq!(
            sandbox.simjoin(&format!("{call} clean")).succeeds(),
            expected
        );

        let [given, first, second] = ["in/1", "clean/1", "clean/2"].map(|name| {
            let file = File::open(sandbox.path(&format!("{name}.parquet"))).unwrap();
            SerializedFileReader::new(file).unwrap().metadata().clone()
        });
        let rows = first.file_metadata().num_rows() + second.file_metadata().num_rows();
        assert_eq!(rows as usize, expected.lines().count() - 1);
        for copy in [first.file_metadata(), second.file_metadata()] {
            assert_eq!(copy.schema(), given.file_metadata().schema());
            assert_eq!(
                copy.key_value_metadata(),
                given.file_metadata().key_value_metadata()
            );
        }
        assert_eq!(
            first.row_group(0).column(0).compression(),
            given.row_group(0).column(0).compression()
        );
    }
}

#[test]
fn a_folder_is_refused_early_and_a_failure_leaves_none() {
    let sandbox = Sandbox::new();
    sandbox
        .write("in.txt", "a\na\n")
        .write("in.svm", "0 1:1\n")
        .write("full/x", "")
        .write("bad.jsonl", "{\"text\": 1}\n{");
    for (call, phrase) in [
        ("jaccard in.txt --unique --show -o full/", "is not empty"),
        ("jaccard in.txt --unique --show -o in.svm/", "is a file"),
        (
            "jaccard - --format txt --unique --show -o clean/",
            "stdin is no file",
        ),
        (
            "jaccard in.txt ./in.txt --unique --show -o clean/",
            "two would be in.txt",
        ),
        (
            "cosine in.svm --unique --show -o clean/",
            "in.svm is svmlight",
        ),
        (
            "emd in.txt --by-column --unique --show -o clean/",
            "the records are columns",
        ),
        (
            "jaccard in.txt --unique -o clean/",
            "only --unique --show writes a folder",
        ),
        (
            "jaccard in.txt --unique --show -o tmp/ --stats tmp/s.json",
            "inside --output",
        ),
    ] {
        sandbox.simjoin(&format!("{call} -t 1")).fails(2, &[phrase]);
    }
    sandbox
        .simjoin(&format!("jaccard bad.jsonl -t 1 {CLEAN}"))
        .fails(1, &["bad.jsonl:2"]);
    assert_eq!(
        sandbox.list(""),
        ["bad.jsonl", "full", "in.svm", "in.txt", "tmp"]
    );
}
