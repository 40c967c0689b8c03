//! The worked examples in the manual run as written, and print what it shows.

use std::os::unix::fs::symlink;
use std::path::Path;

use crate::sandbox::{Run, Sandbox};

fn with_examples() -> Sandbox {
    let sandbox = Sandbox::new();
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples");
    symlink(examples, sandbox.path("examples")).unwrap();
    sandbox
}

#[test]
fn the_worked_examples_print_what_the_manual_shows() {
    let sandbox = with_examples();
    let pages = concat!(
        include_str!("../../docs/guide.md"),
        include_str!("../../docs/corpora.md"),
        include_str!("../../docs/links.md"),
        include_str!("../../docs/measurements.md"),
        include_str!("../../docs/photos.md")
    );
    let blocks = pages.split("```console\n").skip(1);
    let sessions = blocks.map(|block| block.split_once("```").unwrap().0);
    let mut commands = 0;
    for example in sessions.flat_map(|session| session.split("$ simjoin ").skip(1)) {
        let (words, shown) = example.split_once('\n').unwrap();
        assert_eq!(sandbox.simjoin(words).succeeds(), shown, "{words}");
        commands += 1;
    }
    assert!(commands >= 10);
}

#[test]
fn the_readmes_examples_find_pairs() {
    let sandbox = with_examples();
    let calls = include_str!("../../README.md").lines().filter_map(|line| {
        line.strip_prefix("simjoin ")
            .filter(|words| words.contains(" examples/"))
    });
    let answers: Vec<_> = calls
        .map(|words| sandbox.simjoin(words).succeeds())
        .collect();
    assert_eq!(answers.len(), 3);
    assert!(answers[0].contains("Quillfeather Robotics"));
    assert!(answers[1].contains("s1\tp4"));
    assert!(answers[2].contains("sunset-small.jpg"));
}
