//! A scratch folder in which a test runs the programs.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use tempfile::TempDir;

pub struct Sandbox {
    root: TempDir,
}

impl Sandbox {
    pub fn new() -> Self {
        // Every test thus covers a working folder and a TMPDIR with awkward names.
        let root = tempfile::Builder::new()
            .prefix("it's a $test, ")
            .tempdir()
            .unwrap();
        fs::create_dir(root.path().join("tmp")).unwrap();
        Self { root }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn write_program(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        self.write(name, content);
        fs::set_permissions(self.path(name), Permissions::from_mode(0o755)).unwrap();
        self
    }

    /// Fills `stages/` for `--bin-dir`, with `stage` wrapped in a script that runs `then` after it.
    pub fn stages_with(&self, stage: &str, then: &str) -> &Self {
        self.stages_around(stage, ["", then])
    }

    pub fn stages_around(&self, stage: &str, [first, then]: [&str; 2]) -> &Self {
        let built = Path::new(env!("CARGO_BIN_EXE_simjoin")).parent().unwrap();
        if fs::create_dir(self.path("stages")).is_ok() {
            for program in fs::read_dir(built).unwrap().map(Result::unwrap) {
                symlink(
                    program.path(),
                    self.path("stages").join(program.file_name()),
                )
                .unwrap();
            }
        }
        let wrapper = format!("stages/{stage}");
        fs::remove_file(self.path(&wrapper)).unwrap();
        // The stage travels inside its wrapper, as a task may see no file of this machine's.
        let stage = fs::read(built.join(stage)).unwrap();
        let unpack = format!(
            "tail -c {} \"$0\" >stage-$$ && chmod +x stage-$$",
            stage.len()
        );
        let script =
            format!("#!/bin/bash\n{first}\n{unpack}\n./stage-$$ \"$@\" || exit\n{then}\nexit\n");
        self.write_program(&wrapper, [script.into_bytes(), stage].concat())
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// The names in a folder, in order.
    /// The figures in a page of `--report`.
    pub fn report(&self, name: &str) -> serde_json::Value {
        let page = self.read(name);
        let (_, rest) = page.split_once("application/json\">").unwrap();
        serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
    }

    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> = entries
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.root.path())
            .env("TMPDIR", self.path("tmp"))
            .stdin(Stdio::null());
        command
    }

    /// `simjoin` with `words`, which are split at spaces. Add any others with `.arg`.
    pub fn simjoin(&self, words: &str) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_simjoin"));
        command.args(words.split_whitespace());
        command
    }
}

/// On a surprise, each shows the command, its status and both streams.
pub trait Run {
    /// Stdout and stderr of a command that must exit with `code`.
    fn exits(&mut self, code: i32) -> (String, String);

    /// Stdout of a command that must succeed.
    fn succeeds(&mut self) -> String {
        self.exits(0).0
    }

    /// Checks that a command exits with `code`, prints no answer, and says each of `phrases`.
    fn fails(&mut self, code: i32, phrases: &[&str]) {
        let (stdout, stderr) = self.exits(code);
        assert_eq!(stdout, "");
        phrases
            .iter()
            .for_each(|phrase| assert!(stderr.contains(phrase), "no {phrase:?} in:\n{stderr}"));
    }
}

impl Run for Command {
    fn exits(&mut self, code: i32) -> (String, String) {
        let Output {
            status,
            stdout,
            stderr,
        } = self.output().unwrap();
        let [stdout, stderr] =
            [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert_eq!(
            status.code(),
            Some(code),
            "{self:?}\nstdout:\n{stdout:.2000}\nstderr:\n{stderr}"
        );
        (stdout, stderr)
    }
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut encoder, bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// An array of float32.
pub fn npy(shape: &str, is_fortran_order: bool, values: impl IntoIterator<Item = f32>) -> Vec<u8> {
    let order = if is_fortran_order { "True" } else { "False" };
    let header = format!("{{'descr': '<f4', 'fortran_order': {order}, 'shape': {shape}, }}\n");
    let mut bytes = [
        b"\x93NUMPY\x01\0",
        &[header.len() as u8, 0][..],
        header.as_bytes(),
    ]
    .concat();
    bytes.extend(values.into_iter().flat_map(f32::to_le_bytes));
    bytes
}

/// A counter of the job `name` in the JSON of `--stats`.
pub fn counter(stats: &serde_json::Value, name: &str, counter: &str) -> u64 {
    let job = stats["jobs"]
        .as_array()
        .unwrap()
        .iter()
        .find(|job| job["name"] == name);
    let value =
        job.unwrap_or_else(|| panic!("no job {name} in {stats:#}"))["counters"][counter].as_u64();
    value.unwrap_or_else(|| panic!("no counter {counter} in {stats:#}"))
}

pub fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(
            started.elapsed() < Duration::from_secs(120),
            "still waiting until {what}"
        );
        thread::sleep(Duration::from_millis(20));
    }
}

/// A file in one of the binary formats, from `tests/fixtures`.
#[allow(dead_code, reason = "a build may lack those formats")]
pub fn fixture(name: &str) -> Vec<u8> {
    fs::read(format!(
        "{}/tests/fixtures/{name}",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}
