//! The Hadoop engine against a fake `hadoop`: what it submits, and where data goes.

use std::fs;

use crate::fake_hadoop::{PAIRS, ROWS, with_hadoop};
use crate::sandbox::{Run, Sandbox, counter, gzip};

#[test]
fn local_files_go_up_and_the_answer_comes_down() {
    let sandbox = with_hadoop();
    assert_eq!(
        sandbox
            .on_hadoop("cosine in.svm -t 0.9 --stats stats.json")
            .succeeds(),
        PAIRS
    );
    let stats = sandbox.json("stats.json");
    assert_eq!(
        (&stats["pairs"], counter(&stats, "records-left", "records")),
        (&1.into(), 4)
    );
    assert_eq!(
        stats["jobs"][1]["application"],
        "application_1700000000000_2"
    );
    assert_eq!(stats["jobs"][1]["shuffle_bytes"], 1234);
    assert!(sandbox.is_tidy());
}

#[test]
fn between_uris_no_record_passes_through_the_client() {
    let sandbox = with_hadoop();
    let (first, second) = ROWS.split_at(6);
    sandbox
        .write("hadoop/hdfs/it's $a, b/1", first)
        .write("hadoop/hdfs/it's $a, b/2.gz", gzip(second));
    sandbox
        .write("hadoop/hdfs/it's $a, b/_SUCCESS", "")
        .write("hadoop/hdfs/it's $a, b/_logs/x", "junk");
    for (input, output) in [
        ("hdfs:///it's $a, b", "the, $result"),
        ("hdfs:///it's $a, b/[12]*", "globbed/"),
    ] {
        let mut call = sandbox.on_hadoop("cosine -t 0.9 --reducers 3");
        assert_eq!(
            call.args([input, "-o", &format!("hdfs:///{output}")])
                .succeeds(),
            ""
        );
        assert_eq!(sandbox.read_parts(output), PAIRS);
    }
    assert!(sandbox.calls("hadoop fs -put").is_empty());
    assert!(
        sandbox
            .calls("hadoop fs -get")
            .iter()
            .all(|call| call.ends_with("fetched/features"))
    );
    assert!(sandbox.is_tidy());
}

#[test]
fn jobs_are_sized_from_memory_and_take_the_users_properties() {
    let sandbox = with_hadoop();
    let options = "--memory 2G -D mapreduce.job.queuename=night -Dmapreduce.map.memory.mb=5000";
    sandbox
        .on_hadoop(&format!("cosine in.svm -t 0.9 {options}"))
        .succeeds();
    let jobs = sandbox.calls("hadoop jar");
    assert!(jobs.len() >= 4);
    for job in jobs {
        for property in [
            "job.queuename=night",
            "map.memory.mb=5000",
            "reduce.memory.mb=2816",
            "reduce.java.opts=-Xmx512m",
        ] {
            assert!(job.contains(&format!("-D mapreduce.{property} ")), "{job}");
        }
        assert_eq!(job.matches("mapreduce.map.memory.mb").count(), 1, "{job}");
    }
}

#[test]
fn hadoop_is_found_in_the_usual_layouts() {
    for (command, jar, is_on_path) in [
        (
            "apache/bin/hadoop",
            "apache/share/hadoop/tools/lib/hadoop-streaming-3.4.2.jar",
            false,
        ),
        (
            "usr/bin/hadoop",
            "usr/lib/hadoop/hadoop-streaming.jar",
            true,
        ),
        (
            "usr/bin/hadoop",
            "usr/lib/hadoop-mapreduce/hadoop-streaming.jar",
            true,
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox
            .write("in.svm", ROWS)
            .write(jar, "")
            .write_program(command, "");
        sandbox.write(&jar.replace(".jar", "-sources.jar"), "");
        let bin = sandbox.path(command).parent().unwrap().to_owned();
        let mut call = sandbox.simjoin("cosine in.svm -t 0.9 --engine hadoop --dry-run");
        match is_on_path {
            true => call.env("PATH", format!("{}:/usr/bin:/bin", bin.display())),
            false => call
                .env("PATH", "/usr/bin:/bin")
                .env("HADOOP_HOME", bin.parent().unwrap()),
        };
        let script = call.succeeds();
        assert!(
            script.contains(&format!("{command}' jar ")) && script.contains(&format!("{jar}' ")),
            "{script}"
        );
    }
}

#[test]
fn a_dry_run_changes_nothing_and_prints_commands_that_work() {
    // The second takes the branch with one more job.
    for options in ["", "--partition md --reducers 2 -o hdfs:///out"] {
        let sandbox = with_hadoop();
        let mut call = sandbox.on_hadoop(&format!("cosine in.svm -t 0.9 --dry-run {options}"));
        let script = call.args(["-D", "note=it's $HOME"]).succeeds();
        assert!(
            sandbox
                .calls("hadoop")
                .iter()
                .all(|call| call.contains(" -ls "))
        );

        let printed = sandbox.paste(script);
        let answer = if options.is_empty() {
            printed
        } else {
            sandbox.read_parts("out")
        };
        assert_eq!(answer, PAIRS);
        let jobs = sandbox.calls("hadoop jar");
        assert_eq!(
            jobs.iter().any(|job| job.contains("simjoin pilots")),
            !options.is_empty()
        );
        assert!(jobs.iter().all(|job| job.contains("-D note=it's $HOME ")));
        assert!(sandbox.is_tidy());
    }
}

#[test]
fn every_chain_gives_the_local_answer_when_run_and_when_pasted() {
    let sandbox = with_hadoop();
    for folder in [".", "hadoop/hdfs"] {
        sandbox.write(
            &format!("{folder}/names.csv"),
            "name\n\"Acme\nInc\"\nZenith\nAcme Inc.\nAcme Incs\n",
        );
        sandbox.write(&format!("{folder}/masses.csv"), "a,3,1\nb,0,1\nc,2,2\n");
    }
    for call in [
        "cosine @names.csv --text name --names -t 0.5 --groups --show",
        "cosine names.csv --with @names.csv --text name --names -t 0.5 --neighbors 1",
        "emd @masses.csv --grid 2 -t 0.3",
    ] {
        let answer = sandbox.simjoin(&call.replace('@', "")).succeeds();
        assert_ne!(answer, "");
        let call = call.replace('@', "hdfs:///");
        assert_eq!(sandbox.on_hadoop(&call).succeeds(), answer, "{call}");
        assert_eq!(
            sandbox.paste(sandbox.on_hadoop(&call).arg("--dry-run").succeeds()),
            answer,
            "{call}"
        );
    }
    // Its rounds go on until they have found enough.
    let top = "cosine in.svm --top 1";
    assert_eq!(sandbox.on_hadoop(top).succeeds(), PAIRS);
    sandbox
        .on_hadoop(top)
        .arg("--dry-run")
        .fails(1, &["depend on the data"]);
    assert!(sandbox.is_tidy());
}

#[test]
fn a_work_dir_is_resumed_until_the_input_the_options_or_the_stages_change() {
    let sandbox = with_hadoop();
    let run = |options: &str, answer: &str| {
        let before = sandbox.calls("hadoop jar").len();
        let call = format!("cosine hdfs:///in.svm -t 0.9 --work-dir hdfs:///work {options}");
        assert_eq!(sandbox.on_hadoop(&call).succeeds(), answer);
        sandbox.calls("hadoop jar").len() - before
    };
    sandbox.write("hadoop/on-sort", "exit 1");
    sandbox
        .on_hadoop("cosine hdfs:///in.svm -t 0.9 --work-dir hdfs:///work")
        .exits(1);
    let all = sandbox.calls("hadoop jar").len();
    sandbox.write("hadoop/on-sort", "");
    assert_eq!(run("", PAIRS), 1);
    assert_eq!(run("", PAIRS), 0);
    assert_eq!(run("-o hdfs:///out", ""), 1);
    assert_eq!(sandbox.read_parts("out"), PAIRS);

    // Whatever followed a lost dataset is made again, in this run and never from the old one.
    let kept = format!(
        "hadoop/hdfs/work/{}",
        sandbox.list("hadoop/hdfs/work").concat()
    );
    let lost = sandbox
        .list(&kept)
        .into_iter()
        .find(|name| name.starts_with("features"))
        .unwrap();
    fs::remove_dir_all(sandbox.path(&kept).join(lost)).unwrap();
    sandbox.write("hadoop/on-join", "exit 1");
    sandbox
        .on_hadoop("cosine hdfs:///in.svm -t 0.9 --work-dir hdfs:///work")
        .exits(1);
    sandbox.write("hadoop/on-join", "");
    assert_eq!(run("", PAIRS), 2);

    assert_eq!(run("--reducers 2", PAIRS), all);
    assert_eq!(run("-D a=b", PAIRS), all);
    sandbox.stages_with("simjoin-sort-map", "");
    assert_eq!(run("--bin-dir stages", PAIRS), all);
    sandbox.stages_with("simjoin-sort-map", "# rebuilt");
    assert_eq!(run("--bin-dir stages", PAIRS), all);
    sandbox.write("hadoop/hdfs/in.svm", ROWS.replace("3:1", "1:1"));
    assert_eq!(run("", "0\t2\t1\n0\t3\t1\n2\t3\t1\n"), all);
}

#[test]
fn the_plan_fits_the_queue_and_a_resumed_run_keeps_it() {
    let sandbox = with_hadoop();
    let node = "\tConfigured Resources : <memory:8192, vCores:4>\n";
    sandbox.write("hadoop/on-records-left", "cp plan.json \"$home\"");
    let call = "cosine in.svm -t 0.9 --work-dir work --stats s.json";
    for nodes in [3, 2] {
        sandbox.write("hadoop/nodes", node.repeat(nodes));
        assert_eq!(sandbox.on_hadoop(call).succeeds(), PAIRS);
    }
    assert_eq!(sandbox.json("hadoop/plan.json")["resources"]["slots"], 11);
    assert_eq!(sandbox.json("s.json")["jobs"][2]["reused"], true);
    assert_eq!(sandbox.calls("yarn node").len(), 1);
}
