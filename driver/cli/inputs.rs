//! The files of one side, found and put where jobs read them.

mod lakehouse;
mod photos;

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use simjoin::ingest::{BUNDLE_FILE, Source};
use simjoin::streaming::Reader;
use xxhash_rust::xxh3::Xxh3;

use crate::hadoop::cluster::{Cluster, Listing, RemoteInput, remote_input};

#[derive(Default)]
pub struct Input {
    files: Vec<PathBuf>,
    /// What the user named, if the files are on the cluster.
    globs: Vec<String>,
    /// Of the files on the cluster.
    listed_sizes: HashMap<PathBuf, u64>,
}

impl Input {
    /// Each path is a file, a folder of parts, a glob, or `-` for stdin.
    pub fn find(paths: &[PathBuf], cluster: Option<&Cluster>) -> Result<Self> {
        let input = Self::list(paths, cluster)?;
        // Whoever names one file means that file.
        if input.files != paths || paths.len() > 1 {
            lakehouse::refuse_tables(&input.files, cluster.filter(|_| input.is_remote()))?;
        }
        Ok(input)
    }

    fn list(paths: &[PathBuf], cluster: Option<&Cluster>) -> Result<Self> {
        if let Some(remote) = remote_input(paths, cluster, Listing::Parts)? {
            return Ok(Self::on_cluster(remote));
        }
        let mut files = Vec::new();
        for path in paths {
            if is_stdin(path) {
                files.push(path.clone());
                continue;
            }
            for found in expand_glob(path, is_hidden)? {
                let parts = Reader::parts(&found)
                    .with_context(|| format!("cannot read {}", found.display()))?;
                ensure!(
                    !parts.is_empty(),
                    "the folder {} holds no input file",
                    found.display()
                );
                files.extend(parts);
            }
        }
        files.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        Ok(Self {
            files,
            ..Self::default()
        })
    }

    fn on_cluster(RemoteInput { globs, files }: RemoteInput) -> Self {
        let sizes = files
            .iter()
            .filter_map(|file| Some(((&file.uri).into(), file.bytes?)));
        Self {
            listed_sizes: sizes.collect(),
            files: files.into_iter().map(|file| file.uri.into()).collect(),
            globs,
        }
    }

    /// Of each file, unless it is a pipe.
    pub fn sizes(&self) -> Vec<Option<u64>> {
        let size = |file: &PathBuf| match self.is_remote() || is_stdin(file) {
            true => self.listed_sizes.get(file).copied(),
            false => Some(file.metadata().ok().filter(Metadata::is_file)?.len()),
        };
        self.files.iter().map(size).collect()
    }

    pub fn globs(&self) -> &[String] {
        &self.globs
    }

    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// Whether the files are on a cluster.
    pub fn is_remote(&self) -> bool {
        !self.globs().is_empty()
    }

    pub fn names(&self) -> Vec<String> {
        let name = |file: &PathBuf| {
            if is_stdin(file) {
                "stdin".into()
            } else {
                file.display().to_string()
            }
        };
        self.files.iter().map(name).collect()
    }

    /// Fills `folder` with the files under their staged names, and adds to `state` something that
    /// changes whenever one of them does.
    pub fn stage(&self, source: &Source, folder: &Path, state: &mut Xxh3) -> Result<()> {
        fs::create_dir_all(folder)?;
        if source.remote {
            return Ok(());
        }
        let mut bundle = None;
        for (number, place) in source.places_in_bundle().into_iter().enumerate() {
            let file = &self.files[number];
            match place {
                Some(place) => {
                    let bundle = match &mut bundle {
                        Some(bundle) => bundle,
                        none => {
                            none.insert(BufWriter::new(File::create(folder.join(BUNDLE_FILE))?))
                        }
                    };
                    add_to_bundle(file, place.end - place.start, bundle, state)
                }
                None => stage_file(file, &folder.join(source.staged_name(number)), state),
            }
            .with_context(|| format!("cannot read {}", source.files[number]))?;
        }
        bundle.map_or(Ok(()), |mut bundle| bundle.flush())?;
        Ok(())
    }
}

/// Only the last part of a path, since a report gets passed around.
pub fn short_name(files: &[String]) -> String {
    let last_part = |path: &Path| Some(path.file_name()?.to_string_lossy().into_owned());
    match files {
        [only] if only == "-" => "stdin".into(),
        [only] => last_part(Path::new(only)).unwrap_or_default(),
        _ => {
            let holds_all =
                |folder: &&Path| files.iter().all(|file| Path::new(file).starts_with(folder));
            let folder = files
                .first()
                .and_then(|first| Path::new(first).ancestors().find(holds_all));
            let name = folder.and_then(last_part);
            name.map_or_else(|| format!("{} files", files.len()), |name| name + "/")
        }
    }
}

/// Unlike the time of last change, `ctime` cannot be set back.
fn add_file_state(state: &mut Xxh3, file: &Metadata) {
    let facts = (
        file.ino(),
        file.len(),
        file.mtime(),
        file.mtime_nsec(),
        file.ctime(),
        file.ctime_nsec(),
    );
    state.update(format!("{facts:?}").as_bytes());
}

pub fn is_stdin(path: &Path) -> bool {
    path == "-"
}

fn is_hidden(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| matches!(name.as_encoded_bytes()[0], b'_' | b'.'))
}

fn expand_glob(path: &Path, is_hidden: fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    let Some(pattern) = path
        .to_str()
        .filter(|text| text.contains(['*', '?', '[']) && !path.exists())
    else {
        return Ok(vec![path.to_owned()]);
    };
    let mut matches: Vec<PathBuf> = glob::glob(pattern)?.collect::<Result<_, _>>()?;
    matches.retain(|path| !is_hidden(path));
    ensure!(!matches.is_empty(), "no file matches {pattern}");
    Ok(matches)
}

fn stage_file(file: &Path, staged: &Path, state: &mut Xxh3) -> Result<()> {
    if is_stdin(file) {
        return spool(io::stdin(), staged, state);
    }
    let opened = File::open(file)?;
    let metadata = opened.metadata()?;
    ensure!(
        !metadata.is_dir(),
        "it is a folder inside the input folder; name the files, or use a glob"
    );
    match fs::canonicalize(file) {
        Ok(target) if metadata.is_file() => {
            add_file_state(state, &metadata);
            Ok(symlink(target, staged)?)
        }
        _ => spool(opened, staged, state),
    }
}

fn add_to_bundle(file: &Path, size: u64, bundle: &mut impl Write, state: &mut Xxh3) -> Result<()> {
    let bytes = fs::read(file)?;
    ensure!(bytes.len() as u64 == size, "it is still being written");
    state.update(&bytes);
    Ok(bundle.write_all(&bytes)?)
}

/// A pipe can be read only once and only in order, so jobs read a copy.
fn spool(mut pipe: impl Read, staged: &Path, state: &mut Xxh3) -> Result<()> {
    let length = io::copy(&mut pipe, &mut File::create(staged)?)?;
    state.update(&length.to_le_bytes());
    io::copy(&mut File::open(staged)?, state)?;
    Ok(())
}
