//! A Hadoop installation made of one script, for testing the engine without Java.

use std::fs;
use std::process::Command;

use crate::sandbox::{Run, Sandbox};

pub const ROWS: &str = "0 1:1\n0 1:1 2:1\n0 3:1\n0 1:1\n";
pub const PAIRS: &str = "0\t3\t1\n";

/// A sandbox with Hadoop in `hadoop/`, and [`ROWS`] in `in.svm` and `hdfs:///in.svm`.
pub fn with_hadoop() -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["hadoop", "yarn", "java"] {
        sandbox.write_program(
            &format!("hadoop/bin/{name}"),
            include_str!("fake_hadoop.sh"),
        );
    }
    sandbox.write(
        "hadoop/share/hadoop/tools/lib/hadoop-streaming-3.4.2.jar",
        "",
    );
    sandbox
        .write("hadoop/calls", "")
        .write("hadoop/stderr", "")
        .write("hadoop/nodes", "");
    sandbox
        .write("in.svm", ROWS)
        .write("hadoop/hdfs/in.svm", ROWS);
    fs::create_dir(sandbox.path("hadoop/hdfs/user")).unwrap();
    sandbox
}

impl Sandbox {
    /// `simjoin` on the fake, whatever real Hadoop this machine has.
    pub fn on_hadoop(&self, words: &str) -> Command {
        let mut command = self.simjoin(&format!(
            "{words} --engine hadoop --hadoop hadoop/bin/hadoop"
        ));
        self.add_fake_settings(&mut command);
        command
    }

    /// Stdout of the script of a dry run.
    pub fn paste(&self, script: String) -> String {
        let mut shell = self.write("pasted.sh", script).command("bash");
        self.add_fake_settings(&mut shell);
        shell.arg("pasted.sh").succeeds()
    }

    fn add_fake_settings(&self, command: &mut Command) {
        command.env("FAKE_HADOOP_RUNNER", env!("CARGO_BIN_EXE_simjoin-run-job"));
        command.env("JAVA_HOME", self.path("hadoop"));
    }

    /// The calls so far that start with `words`, such as `hadoop jar`.
    pub fn calls(&self, words: &str) -> Vec<String> {
        let calls = self.read("hadoop/calls");
        calls
            .lines()
            .filter(|call| call.starts_with(words))
            .map(Into::into)
            .collect()
    }

    /// The parts of a result on the cluster, in name order.
    pub fn read_parts(&self, folder: &str) -> String {
        let folder = format!("hadoop/hdfs/{folder}");
        let parts = self
            .list(&folder)
            .into_iter()
            .filter(|name| name.starts_with("part-"));
        parts
            .map(|part| self.read(&format!("{folder}/{part}")))
            .collect()
    }

    /// Whether both the client and the cluster are free of scratch data.
    pub fn is_tidy(&self) -> bool {
        let has_draft = self
            .list("hadoop/hdfs")
            .iter()
            .any(|name| name.starts_with('.'));
        !has_draft && self.list("hadoop/hdfs/user").is_empty() && self.list("tmp").is_empty()
    }
}
