//! The photos in some folders, nested ones too.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use simjoin::base::failure::WrongCall;
use simjoin::ingest::photos::kinds::Kind;

use super::{Input, expand_glob};
use crate::hadoop::cluster::{Cluster, Listing, remote_input};

impl Input {
    /// The pictures at or under `paths`, with a decoder or without, and the number of other files there.
    pub fn find_photos(paths: &[PathBuf], cluster: Option<&Cluster>) -> Result<(Self, usize)> {
        let mut input = match remote_input(paths, cluster, Listing::Tree)? {
            Some(remote) => Self::on_cluster(remote),
            None => Self {
                files: local_files(paths)?,
                ..Self::default()
            },
        };
        let all = input.files.len();
        input.files.retain(|file| is_photo(file));
        if !input.is_remote() {
            input.files = each_file_once(input.files);
        }
        let files = &mut input.files;
        if files.is_empty() {
            bail!(WrongCall(format!(
                "found no PNG, JPEG, WebP, GIF, TIFF or BMP photo in {}; histograms need --grid, \
                 --bins or --costs, and measurements --id and --value",
                paths.iter().map(|path| path.display()).join(" ")
            )));
        }
        files.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        let others = all - files.len();
        Ok((input, others))
    }
}

/// Names that start with `_` are not hidden here, since cameras write `_DSC0001.JPG`.
fn is_hidden(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn is_photo(file: &Path) -> bool {
    !is_hidden(file) && Kind::of(file).is_some()
}

fn local_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        for found in expand_glob(path, is_hidden)? {
            if found == Path::new("-") || !metadata(&found)?.is_dir() {
                files.push(found);
            } else {
                walk(&found, &mut files)?;
            }
        }
    }
    Ok(files)
}

fn metadata(path: &Path) -> Result<fs::Metadata> {
    fs::metadata(path).with_context(|| format!("cannot read {}", path.display()))
}

/// Enters neither hidden folders, which hold caches and trash, nor links to folders.
fn walk(folder: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    let entries = fs::read_dir(folder).and_then(|entries| entries.try_collect::<_, Vec<_>, _>());
    for entry in entries.with_context(|| format!("cannot read {}", folder.display()))? {
        let path = entry.path();
        if !entry.file_type()?.is_dir() {
            files.push(path);
        } else if !is_hidden(&path) {
            walk(&path, files)?;
        }
    }
    Ok(())
}

/// A file that came twice would be a copy of itself, and `--unique` might keep only a link to it.
fn each_file_once(mut files: Vec<PathBuf>) -> Vec<PathBuf> {
    files.retain(|file| file.is_file());
    files.sort_by_cached_key(|file| (file.is_symlink(), file.clone()));
    let target = |file: &PathBuf| fs::canonicalize(file).unwrap_or_else(|_| file.clone());
    files.into_iter().unique_by(target).collect()
}
