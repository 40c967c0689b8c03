//! What the driver asks of the cluster's file system before any job runs.

use std::env;
use std::ffi::OsString;
use std::path::{self, PathBuf};
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::uri;

/// Paths in one call, well within the system's limit on arguments.
const PATHS_PER_CALL: usize = 1000;
const MISSING: &str = "No such file or directory";

pub struct Client {
    pub command: PathBuf,
    /// The user's `-D` options, which may hold a file system's address or credentials.
    pub options: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub struct ListedPath {
    pub uri: String,
    pub is_folder: bool,
    pub bytes: Option<u64>,
}

impl Client {
    /// The files that a job would read if given `globs`, in byte order.
    pub fn input_files(&self, globs: &[String]) -> Result<Vec<ListedPath>> {
        let shown = globs.join(" ");
        let matches = self
            .list(&["-ls", "-d"], globs)?
            .into_iter()
            .filter(|entry| !uri::is_hidden(&entry.uri));
        let (folders, mut files): (Vec<_>, Vec<_>) = matches.partition(|entry| entry.is_folder);
        let folders: Vec<_> = folders
            .iter()
            .map(|folder| uri::literal(&folder.uri))
            .collect();
        files.extend(
            self.list(&["-ls"], &folders)?
                .into_iter()
                .filter(|entry| !uri::is_hidden(&entry.uri)),
        );

        ensure!(
            !files.is_empty(),
            "{shown} holds no input file (Hadoop skips names that start with _ or .)"
        );
        if let Some(ListedPath { uri, .. }) = files.iter().find(|entry| entry.is_folder) {
            bail!(
                "cannot read {uri}: it is a folder inside the input folder; name the files, or use a glob"
            );
        }
        files.sort_by(|a, b| a.uri.cmp(&b.uri));
        if let Some(twice) = files.iter().map(|file| &file.uri).duplicates().next() {
            bail!("the input names {twice} twice");
        }
        Ok(files)
    }

    /// Each file at or under `globs` once, except in the folders there whose names start with a dot.
    pub fn files_under(&self, globs: &[String]) -> Result<Vec<ListedPath>> {
        let entries = self.list(&["-ls", "-R"], globs)?.into_iter();
        let (folders, files): (Vec<_>, Vec<_>) = entries.partition(|entry| entry.is_folder);
        let hidden = folders
            .iter()
            .filter(|folder| uri::name_of(&folder.uri).starts_with('.'));
        let hidden = hidden
            .map(|folder| format!("{}/", folder.uri))
            .collect_vec();
        let files = files.into_iter().unique_by(|file| file.uri.clone());
        Ok(files
            .filter(|file| !hidden.iter().any(|folder| file.uri.starts_with(folder)))
            .collect())
    }

    /// The file or folder at `uri`, if there is one.
    pub fn entry(&self, uri: &str) -> Result<Option<ListedPath>> {
        match self.list(&["-ls", "-d"], &[uri.to_owned()]) {
            Err(error) if error.to_string().contains(MISSING) => Ok(None),
            entries => Ok(entries?.pop()),
        }
    }

    /// One call looks for all, and fails for those that are missing.
    pub fn first_match(&self, globs: &[String]) -> Result<Option<String>> {
        for globs in globs.chunks(PATHS_PER_CALL) {
            let listed = self.call(&["-ls", "-d"], globs)?.stdout;
            if let Some(entry) = String::from_utf8_lossy(&listed)
                .lines()
                .find_map(parse_entry)
            {
                return Ok(Some(entry.uri));
            }
        }
        Ok(None)
    }

    /// The last part of a path that matches. Unlike a listing, this needs no scheme in `glob`.
    pub fn name_of_match(&self, glob: &str) -> Result<Option<String>> {
        let printed = self.call(&["-stat", "%n"], &[glob.to_owned()])?.stdout;
        Ok(String::from_utf8_lossy(&printed)
            .lines()
            .last()
            .map(String::from))
    }

    pub fn children(&self, folder: &str) -> Result<Vec<ListedPath>> {
        self.list(&["-ls"], &[folder.to_owned()])
    }

    /// Each file's size and time of last change. A listing gives that time only to the minute.
    pub fn file_states(&self, files: &[String]) -> Result<String> {
        self.fs(
            &["-stat", "%b %Y"],
            &files.iter().map(|file| uri::literal(file)).collect_vec(),
        )
    }

    fn list(&self, words: &[&str], globs: &[String]) -> Result<Vec<ListedPath>> {
        Ok(self
            .fs(words, globs)?
            .lines()
            .filter_map(parse_entry)
            .collect())
    }

    fn call(&self, words: &[&str], globs: &[String]) -> Result<Output> {
        Command::new(&self.command)
            .arg("fs")
            .args(&self.options)
            .args(words)
            .args(globs)
            .envs(environment())
            .stdin(Stdio::null())
            .output()
            .with_context(|| format!("cannot start {}", self.command.display()))
    }

    fn fs(&self, words: &[&str], globs: &[String]) -> Result<String> {
        let mut printed = String::new();
        for globs in globs.chunks(PATHS_PER_CALL) {
            let output = self.call(words, globs)?;
            if !output.status.success() {
                let errors = String::from_utf8_lossy(&output.stderr);
                let is_telling = |line: &&str| {
                    !line.starts_with('\t') && !line.contains(" INFO ") && !line.contains(" WARN ")
                };
                bail!(
                    "hadoop fs {} failed: {}",
                    words[0],
                    errors.lines().filter(is_telling).tail(5).join("\n")
                );
            }
            printed += &String::from_utf8_lossy(&output.stdout);
        }
        Ok(printed)
    }
}

/// What Hadoop's commands need besides the user's environment.
pub fn environment() -> Vec<(&'static str, OsString)> {
    let setting = |name| env::var_os(name).filter(|value| !value.is_empty());
    let mut variables = Vec::new();
    // In any other locale, Java turns the letters of a name that are not ASCII into question marks.
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"]
        .into_iter()
        .find_map(setting)
        .unwrap_or_default();
    if !locale.to_string_lossy().to_lowercase().contains("utf") {
        variables.push(("LC_ALL", "C.UTF-8".into()));
    }
    // The chain runs in another folder.
    for name in ["HADOOP_HOME", "HADOOP_CONF_DIR"] {
        variables.extend(
            setting(name)
                .and_then(|folder| path::absolute(folder).ok())
                .map(|folder| (name, folder.into())),
        );
    }
    variables
}

/// A line of `-ls`. An owner may be blank or hold spaces, so the path is found by its scheme.
fn parse_entry(line: &str) -> Option<ListedPath> {
    let start = line[..line.find(":/")?].rfind(' ')? + 1;
    line.starts_with(['-', 'd']).then(|| ListedPath {
        uri: line[start..].to_owned(),
        is_folder: line.starts_with('d'),
        // The date and the time come between.
        bytes: (line[..start].split_whitespace().nth_back(2)).and_then(|size| size.parse().ok()),
    })
}

#[test]
fn listings_keep_odd_names_and_owners() {
    let entry = |uri: &str, is_folder, bytes| {
        Some(ListedPath {
            uri: uri.into(),
            is_folder,
            bytes: Some(bytes),
        })
    };
    assert_eq!(parse_entry("Found 2 items"), None);
    let line = "-rw-r--r--   3 ann domain users  12 2026-01-02 03:04 hdfs:///a b/c, d.svm";
    assert_eq!(parse_entry(line), entry("hdfs:///a b/c, d.svm", false, 12));
    assert_eq!(
        parse_entry("drwxrwxrwx   -          0 1970-01-01 00:00 s3a://b/x"),
        entry("s3a://b/x", true, 0)
    );
}
