//! An answer that is a folder, with a copy of each input file.

use std::path::{self, Component, Path, PathBuf};

use anyhow::{Result, bail};
use itertools::Itertools;
use simjoin::base::failure::WrongCall;
use simjoin::ingest::InputSettings;

use crate::hadoop::uri;

pub fn names_a_folder(output: &Path) -> bool {
    output.as_os_str().as_encoded_bytes().ends_with(b"/") || output.is_dir()
}

/// Each file's path below the folder that holds them all.
pub fn shard_names(input: &InputSettings) -> Result<Vec<String>> {
    let source = &input.sources[0];
    let refuse = |reason: String| {
        bail!(WrongCall(format!(
            "--output FOLDER/ copies each input file, {reason}"
        )))
    };
    if !source.format.has_subsets() {
        let (name, format) = (&source.files[0], source.format.name());
        return refuse(format!(
            "as text, CSV, JSON Lines or Parquet, but {name} is {format}"
        ));
    } else if input
        .measurements()
        .is_some_and(|settings| settings.columns[0].is_empty())
    {
        return refuse(
            "without some of its rows, but with --by-column the records are columns".into(),
        );
    } else if let Some(pipe) = source
        .sizes
        .iter()
        .position(|size| size.is_none() && !source.remote)
    {
        return refuse(format!("but {} is no file", source.files[pipe]));
    }
    let locate = |name: &String| match source.remote {
        true => Ok(uri::path_of(name).to_owned()),
        false => located(Path::new(name)),
    };
    let paths: Vec<PathBuf> = source.files.iter().map(locate).try_collect()?;
    let holds_all = |folder: &&Path| paths.iter().all(|path| path.starts_with(folder));
    let folder = paths[0]
        .ancestors()
        .skip(1)
        .find(holds_all)
        .unwrap_or("/".as_ref());
    let below = paths
        .iter()
        .map(|path| path.strip_prefix(folder).unwrap_or(path));
    let names = below.map(|path| path.display().to_string()).collect_vec();
    match names.iter().duplicates().next() {
        Some(name) => refuse(format!("but two would be {name}")),
        None => Ok(names),
    }
}

/// An absolute path without `..`. A link keeps the name that the user gave.
fn located(file: &Path) -> Result<PathBuf> {
    let file = path::absolute(file)?;
    let goes_up = |path: &&Path| path.components().next_back() == Some(Component::ParentDir);
    Ok(match file.ancestors().find(goes_up) {
        Some(folder) => folder.canonicalize()?.join(file.strip_prefix(folder)?),
        None => file,
    })
}
