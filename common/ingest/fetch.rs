//! Files of the cluster, as the output of the command that the engine gave for fetching.

use std::io::{self, Read};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};
use clap::Parser;

/// The last flags of a stage that opens the user's files.
#[derive(Parser)]
pub struct FetchFlags {
    /// The command that prints files, given their URIs
    #[arg(last = true)]
    pub fetch: Vec<String>,
}

/// The bytes of some files, one after another. What is not read is never fetched.
pub struct Fetching(Child);

impl Fetching {
    /// `fetch` prints files, given their URIs.
    pub fn start<'a>(fetch: &[String], uris: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let (program, words) = fetch
            .split_first()
            .context("the engine gave no command to fetch files")?;
        let mut command = Command::new(program);
        command.args(words).args(uris);
        let child = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn();
        Ok(Self(
            child.with_context(|| format!("cannot start {program}"))?,
        ))
    }
}

impl Read for Fetching {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.0.stdout.as_mut().expect("it is piped").read(buffer)?;
        if read == 0 && !buffer.is_empty() && !self.0.wait()?.success() {
            return Err(io::Error::other("the transfer broke off"));
        }
        Ok(read)
    }
}

impl Drop for Fetching {
    fn drop(&mut self) {
        // Either fails only if the command has ended already.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
