//! An answer that is a local folder of files. It appears whole, or not at all.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail};
use simjoin::answer::shards::{DELIVERY_FOLDER, FILES_FOLDER};
use simjoin::base::failure::WrongCall;

use crate::interrupt;

pub struct Folder {
    target: PathBuf,
    /// Beside the target, so that a rename publishes what the tasks write in it.
    draft: PathBuf,
}

impl Folder {
    /// Refuses, before any work is done, a folder that could not be written or that holds anything.
    pub fn check(path: &Path) -> Result<Self> {
        let refuse = |reason| bail!(WrongCall(format!("--output {} {reason}", path.display())));
        let target = fs::canonicalize(path).or_else(|_| path::absolute(path))?;
        let target: PathBuf = target.components().collect();
        let parent = target.parent().unwrap_or(&target);
        match fs::symlink_metadata(&target) {
            Ok(existing) if !existing.is_dir() => return refuse("is a file"),
            Ok(_) if fs::read_dir(&target)?.next().is_some() => return refuse("is not empty"),
            Ok(existing) if existing.dev() != fs::metadata(parent)?.dev() => {
                return refuse(
                    "is a mount point, which cannot be replaced; name a new folder in it",
                );
            }
            _ => {}
        }
        let mut draft = tempfile::Builder::new();
        let draft = draft
            .prefix(".simjoin-")
            .suffix(".partial")
            .tempdir_in(parent);
        let draft = draft.map_err(|error| std::io::Error::from(error.kind()));
        let draft = draft
            .with_context(|| format!("cannot write {}", path.display()))?
            .keep();
        interrupt::remove_at_exit(draft.clone());
        Ok(Self { target, draft })
    }

    /// Refuses another result that would be written in it.
    pub fn check_outside(&self, result: &Path) -> Result<()> {
        let folder = path::absolute(result)?.parent().map(fs::canonicalize);
        if matches!(folder, Some(Ok(folder)) if folder == self.target) {
            bail!(WrongCall(format!(
                "{} would be inside --output",
                result.display()
            )));
        }
        Ok(())
    }

    /// Lets the chain find the draft.
    pub fn link_from(&self, scratch: &Path) -> Result<()> {
        Ok(symlink(&self.draft, scratch.join(DELIVERY_FOLDER))?)
    }

    pub fn publish(&self) -> Result<()> {
        let files = self.draft.join(FILES_FOLDER);
        if let Ok(earlier) = fs::metadata(&self.target) {
            fs::set_permissions(&files, earlier.permissions())?;
        }
        fs::rename(&files, &self.target).with_context(|| {
            interrupt::keep(&self.draft);
            format!(
                "cannot write {}; the result is in {}",
                self.target.display(),
                files.display()
            )
        })
    }
}
