//! Where a result goes. A file appears or is replaced whole, or not at all.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::fd::AsFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use simjoin::answer::{OutputFormat, pack};
use simjoin::base::failure::WrongCall;
use simjoin::streaming::Reader;
use tempfile::NamedTempFile;

use crate::call::Call;
use crate::hadoop::uri;
use crate::inputs::Input;
use crate::interrupt;

pub enum Destination {
    Stdout,
    /// A device or a pipe, such as `/dev/null`, which must not be replaced.
    Stream(PathBuf),
    File(PathBuf),
}

impl Destination {
    /// Refuses, before any work is done, a path that could not be written or that is an input.
    pub fn check(path: Option<&Path>, flag: &str, call: &Call) -> Result<Self> {
        let Some(path) = path.filter(|path| *path != "-") else {
            return Ok(Self::Stdout);
        };
        let shown = path.display();
        if uri::as_uri(path).is_some() {
            bail!(WrongCall(format!("{flag} takes a local file, not {shown}")));
        }
        let hint = match flag {
            "--output" => "; only --unique --show writes a folder",
            _ => "",
        };
        let target = match fs::metadata(path) {
            Ok(existing) if existing.is_dir() => {
                bail!(WrongCall(format!("{flag} {shown} is a folder{hint}")))
            }
            Ok(existing)
                if !existing.is_file() || path.starts_with("/dev/fd") || path == "/dev/stdout" =>
            {
                return Ok(Self::Stream(path.to_owned()));
            }
            Ok(existing) => {
                let is_same = |other: fs::Metadata| {
                    (other.dev(), other.ino()) == (existing.dev(), existing.ino())
                };
                if call
                    .inputs
                    .iter()
                    .flat_map(Input::files)
                    .chain(&call.chain.option_files)
                    .any(|file| fs::metadata(file).is_ok_and(is_same))
                {
                    bail!(WrongCall(format!("{flag} {shown} is also an input")));
                }
                fs::canonicalize(path)?
            }
            Err(_)
                if path
                    .file_name()
                    .is_none_or(|name| !shown.to_string().ends_with(&*name.to_string_lossy())) =>
            {
                bail!(WrongCall(format!(
                    "{flag} {shown} names a folder, not a file{hint}"
                )))
            }
            Err(_) => path::absolute(path)?,
        };
        draft_beside(&target).with_context(|| format!("cannot write {shown}"))?;
        Ok(Self::File(target))
    }

    /// Writes a job's parts, in name order.
    pub fn copy_parts(&self, parts: &Path, format: OutputFormat) -> Result<()> {
        let parts = Reader::parts(parts).context("the chain left no result")?;
        self.write(|file| pack::join(format, &parts, file))
    }

    pub fn write(&self, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
        let (outcome, name) = match self {
            Self::Stdout => (
                fill(&mut io::stdout().as_fd().try_clone_to_owned()?.into()),
                "to stdout".as_ref(),
            ),
            Self::Stream(path) => {
                let stream = File::options().append(true).open(path);
                (
                    stream
                        .map_err(Into::into)
                        .and_then(|mut stream| fill(&mut stream)),
                    &**path,
                )
            }
            Self::File(path) => (replace(path, fill), &**path),
        };
        let is_closed_pipe = |error: &io::Error| error.kind() == ErrorKind::BrokenPipe;
        match outcome {
            // As in `simjoin ... | head`.
            Err(error) if error.downcast_ref().is_some_and(is_closed_pipe) => Ok(()),
            outcome => outcome.with_context(|| format!("cannot write {}", name.display())),
        }
    }
}

/// Refuses results that would replace each other.
pub fn check_all_differ<'a>(results: impl Iterator<Item = &'a Destination>) -> Result<()> {
    let files = results.filter_map(|result| match result {
        Destination::File(path) => Some(
            fs::canonicalize(path.parent()?)
                .ok()?
                .join(path.file_name()?),
        ),
        _ => None,
    });
    match files.duplicates().next() {
        Some(path) => bail!(WrongCall(format!(
            "two results would be written to {}",
            path.display()
        ))),
        None => Ok(()),
    }
}

fn replace(path: &Path, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let mut draft = draft_beside(path)?;
    interrupt::remove_at_exit(draft.path().to_owned());
    if let Ok(earlier) = fs::metadata(path) {
        draft.as_file().set_permissions(earlier.permissions())?;
    }
    fill(draft.as_file_mut())?;
    draft.persist(path).map_err(|failure| failure.error)?;
    Ok(())
}

fn draft_beside(path: &Path) -> io::Result<NamedTempFile> {
    let mut draft = tempfile::Builder::new();
    draft
        .prefix(".simjoin-")
        .suffix(".partial")
        .permissions(Permissions::from_mode(0o666));
    // The library's message would name the draft, which the user has never heard of.
    draft
        .tempfile_in(path.parent().unwrap_or(path))
        .map_err(|error| error.kind().into())
}
