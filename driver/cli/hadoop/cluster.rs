//! The Hadoop installation, and the files that it reaches.

use std::path::{self, Path, PathBuf};

use anyhow::{Result, bail, ensure};
use simjoin::base::failure::WrongCall;

use super::client::{Client, ListedPath};
use super::options::{HadoopOptions, needs_engine};
use super::output::Output;
use super::{install, properties, uri};

/// A stage that every build has.
const KNOWN_STAGE: &str = "simjoin-sort-map";

pub struct Cluster {
    pub(super) options: HadoopOptions,
    pub(super) client: Client,
    pub(super) jar: PathBuf,
    /// A dry run works without Hadoop, and then takes URIs on trust.
    pub(super) is_installed: bool,
}

impl Cluster {
    pub fn find(mut options: HadoopOptions) -> Result<Self> {
        if let Some(folder) = &mut options.bin_dir {
            ensure!(
                folder.join(KNOWN_STAGE).is_file(),
                "--bin-dir {} holds no {KNOWN_STAGE}",
                folder.display()
            );
            *folder = path::absolute(&folder)?;
        }
        let found = install::find_hadoop(options.hadoop.as_deref());
        let is_installed = found.is_ok() || !options.dry_run || options.hadoop.is_some();
        let command = if is_installed {
            found?
        } else {
            "hadoop".into()
        };
        let jar = match install::find_jar(options.streaming_jar.as_deref(), &command) {
            Err(_) if !is_installed => options
                .streaming_jar
                .clone()
                .unwrap_or("hadoop-streaming.jar".into()),
            jar => jar?,
        };
        let client = Client {
            command,
            options: properties::as_options(&options.properties),
        };
        Ok(Self {
            options,
            client,
            jar,
            is_installed,
        })
    }

    /// The user's `--bin-dir`.
    pub fn stages(&self) -> Option<&Path> {
        self.options.bin_dir.as_deref()
    }

    /// A file or folder that one of `globs` matches, if there is any.
    pub fn first_match(&self, globs: &[String]) -> Result<Option<String>> {
        match self.is_installed {
            true => self.client.first_match(globs),
            false => Ok(None),
        }
    }

    pub(super) fn checked_output(
        &self,
        given: &str,
        work_dir: Option<&str>,
        inputs: &[&Path],
        has_shards: bool,
    ) -> Result<Output> {
        let mut output = Output::named(given, work_dir)?;
        if self.is_installed {
            output.check(&self.client, self.options.overwrite, inputs, has_shards)?;
        }
        Ok(output)
    }
}

/// Which files a folder stands for.
pub enum Listing {
    Parts,
    /// Those in nested folders too.
    Tree,
}

pub struct RemoteInput {
    /// What the user named.
    pub globs: Vec<String>,
    /// In the order of the input.
    pub files: Vec<ListedPath>,
}

/// `None` unless `paths` are URIs.
pub fn remote_input(
    paths: &[PathBuf],
    cluster: Option<&Cluster>,
    listing: Listing,
) -> Result<Option<RemoteInput>> {
    let globs: Vec<String> = paths
        .iter()
        .filter_map(|path| uri::as_uri(path))
        .map(Into::into)
        .collect();
    let Some(first) = globs.first() else {
        return Ok(None);
    };
    let cluster = cluster.ok_or_else(|| needs_engine(first))?;
    if globs.len() < paths.len() {
        bail!(WrongCall(
            "INPUT is either local paths or Hadoop URIs, not some of each".into()
        ));
    }
    let files = match listing {
        _ if !cluster.is_installed => (globs.iter().cloned())
            .map(|uri| ListedPath {
                uri,
                is_folder: false,
                bytes: None,
            })
            .collect(),
        Listing::Parts => cluster.client.input_files(&globs)?,
        Listing::Tree => cluster.client.files_under(&globs)?,
    };
    Ok(Some(RemoteInput { globs, files }))
}
