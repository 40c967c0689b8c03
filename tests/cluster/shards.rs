//! A corpus is cleaned where it lies.

use std::fs;

use itertools::Itertools;

use crate::data::documents;
use crate::sandbox::{Run, counter, gzip};
use crate::trial::Trial;

#[test]
fn gzipped_shards_are_cleaned_from_hdfs_to_hdfs() {
    let trial = Trial::new();
    let texts = documents(1, 3000);
    let names = ["a/0.jsonl.gz", "a/é [1].jsonl.gz", "b/0.jsonl.gz"];
    for (shard, name) in names.into_iter().enumerate() {
        // Each shard has half of the texts, and adds a word of its own to them.
        let lines = texts.lines().skip(750 * shard).take(1500).enumerate();
        let lines = lines.map(|(row, text)| {
            let meta = serde_json::json!({"url": format!("{shard}/{row}")});
            serde_json::json!({"meta": meta, "text": format!("{text} shard{shard}")}).to_string()
                + "\n"
        });
        (trial.sandbox).write(
            &format!("data/in/{name}"),
            gzip(lines.collect_vec().concat()),
        );
    }
    trial.upload();

    let call = "jaccard @in/*/* --id meta.url -t 0.8 --memory 64M --unique --show";
    let local = format!(
        "{} -o local/ --stats local.json",
        call.replace('@', "data/")
    );
    trial.sandbox.simjoin(&local).succeeds();
    trial.on_cluster(&format!("{call} -o @clean/")).succeeds();
    let stats = trial.assert_ran_on_yarn();
    assert!(counter(&stats, "links", "links") >= 1500);
    assert_eq!(stats["lines"], trial.sandbox.json("local.json")["lines"]);

    trial.client(&["hadoop", "fs", "-get", &trial.uri("data/clean"), "fetched"]);
    assert_eq!(trial.sandbox.list("fetched"), ["a", "b"]);
    for name in names {
        let read = |folder| fs::read(trial.sandbox.path(&format!("{folder}/{name}"))).unwrap();
        assert!(read("fetched") == read("local"), "{name}");
    }
    trial.assert_tidy();
}
