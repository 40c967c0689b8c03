//! An output folder on the cluster, checked before any job runs.

use std::path::Path;

use anyhow::{Result, bail};
use simjoin::base::failure::WrongCall;

use super::client::Client;
use super::uri;

pub struct Output {
    pub uri: String,
    /// An earlier result is there, and the user passed `--overwrite`.
    pub replaces: bool,
}

impl Output {
    /// A new folder, as far as can be told from its name.
    pub fn named(given: &str, work_dir: Option<&str>) -> Result<Self> {
        if uri::path_of(given).file_name().is_none() || uri::is_glob(given) {
            bail!(WrongCall(format!(
                "--output {given} must name a folder, without * ? [ ] {{ }} or \\"
            )));
        }
        if work_dir.is_some_and(|folder| uri::path_of(folder).starts_with(uri::path_of(given))) {
            bail!(WrongCall(format!("--work-dir is inside --output {given}")));
        }
        Ok(Self {
            uri: given.trim_end_matches('/').to_owned(),
            replaces: false,
        })
    }

    /// Refuses a path that exists, unless it is an earlier result and `overwrite` is set. Shards
    /// replace only an empty folder.
    pub fn check(
        &mut self,
        client: &Client,
        overwrite: bool,
        inputs: &[&Path],
        has_shards: bool,
    ) -> Result<()> {
        let refuse =
            |reason: &str| Err(WrongCall(format!("--output {} {reason}", self.uri)).into());
        let Some(existing) = client.entry(&self.uri)? else {
            return Ok(());
        };
        if inputs
            .iter()
            .any(|input| input.starts_with(uri::path_of(&self.uri)))
        {
            return refuse("holds the input");
        }
        if !existing.is_folder {
            return refuse("is a file; a result on the cluster is a folder");
        }
        if !overwrite && !has_shards {
            return refuse("exists; pass --overwrite to replace it");
        }
        for child in client.children(&self.uri)? {
            if has_shards {
                return refuse("is not empty");
            }
            let name = uri::name_of(&child.uri);
            let is_part = name
                .strip_prefix("part-")
                .and_then(|rest| rest.split('-').next())
                .is_some_and(|number| number.parse::<u32>().is_ok());
            if child.is_folder || !(is_part || name == "_SUCCESS") {
                return refuse(&format!(
                    "holds {name}, and --overwrite replaces only an earlier result"
                ));
            }
        }
        self.replaces = true;
        Ok(())
    }
}
