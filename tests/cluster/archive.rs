//! The release archive, unpacked where there is no checkout and no cargo.

use std::env;
use std::process::Command;

use crate::sandbox::Run;
use crate::trial::Trial;

#[test]
fn the_archive_runs_both_joins_on_both_engines() {
    let trial = Trial::new();
    let sandbox = &trial.sandbox;
    // Not in the sandbox's environment: if the static build is stale, cargo has to make it.
    let archive = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/release.sh"))
        .arg(sandbox.path("dist"))
        .succeeds();
    let unpack = ["--strip-components=1", "-xzf", archive.trim_end()];
    sandbox.command("tar").args(unpack).succeeds();
    sandbox
        .command("cp")
        .args(["-R", "examples", "data"])
        .succeeds();
    trial.upload();

    assert!(sandbox.read("THIRD-PARTY-NOTICES.txt").contains("\nclap 4"));
    assert!(sandbox.read("LICENSE-MIT").contains("the simjoin authors"));
    assert!(
        sandbox
            .path("hadoop-conf/job-defaults.properties")
            .is_file()
    );
    for program in sandbox.list("bin") {
        let mut ldd = sandbox.command("ldd");
        let libraries = ldd.arg(format!("bin/{program}")).output().unwrap().stdout;
        assert!(
            !String::from_utf8(libraries).unwrap().contains(".so"),
            "{program}"
        );
    }

    sandbox.write_program("stubs/cargo", "#!/bin/sh\nexit 1\n");
    let path = format!(
        "{}:{}",
        sandbox.path("stubs").display(),
        env::var("PATH").unwrap()
    );
    let script = |name: &str| {
        let mut command = sandbox.command(sandbox.path(name).to_str().unwrap());
        command.env("PATH", &path).env_remove("CARGO_TARGET_DIR");
        command
    };
    for call in ["cosine data/koh-peng.svm -t 0.8", "emd @photos -t 5"] {
        let (expected, _) = trial.locally(call);
        let words = call.replace('@', "data/");
        let local = script("scripts/local-mr.sh")
            .args(words.split(' '))
            .succeeds();
        assert_eq!(local, expected);

        let on_cluster = trial
            .with_arguments(script("scripts/hadoop-mr.sh"), call)
            .succeeds();
        // A photo's id is its URI, in which Hadoop may have put the host.
        let fields = on_cluster.split_inclusive(['\t', '\n']);
        let as_local = fields.map(|field| &field[field.find("data/photos").unwrap_or(0)..]);
        assert_eq!(as_local.collect::<String>(), expected);
        trial.assert_ran_on_yarn();
    }
    trial.assert_tidy();
}
