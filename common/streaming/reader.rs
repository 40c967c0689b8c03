//! Lines in, one at a time or by key group.

use std::fs::{self, File};
use std::io::{self, Read};
use std::iter;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::de::DeserializeOwned;

use super::pieces::{Assembler, Piece};
use super::{Kind, Line, Pack, RawLines};

/// Reads whole lines, however the writer cut them. It holds one at a time, so a group may be of
/// any size.
pub struct Reader {
    lines: RawLines,
    assembler: Assembler,
    /// The latest line that came in pieces, and whether it is yet to be read.
    long_line: Vec<u8>,
    is_long_line_next: bool,
}

impl Reader {
    pub fn new(source: impl Read + 'static) -> Self {
        Self {
            lines: RawLines::new(source),
            assembler: Assembler::default(),
            long_line: Vec::new(),
            is_long_line_next: false,
        }
    }

    /// Reads jobs' output, each given as one file or as a folder of parts.
    pub fn open(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        let mut parts = Vec::new();
        for path in paths {
            let path = path.as_ref();
            parts.extend(
                Self::parts(path).with_context(|| format!("cannot list {}", path.display()))?,
            );
        }
        Ok(Self::new(Parts {
            waiting: parts.into_iter(),
            current: None,
        }))
    }

    /// The files that Hadoop would read for `path`, in name order.
    pub fn parts(path: &Path) -> io::Result<Vec<PathBuf>> {
        if !fs::metadata(path)?.is_dir() {
            return Ok(vec![path.to_owned()]);
        }
        let mut parts = Vec::new();
        for entry in fs::read_dir(path)? {
            let entry = entry?;
            if !matches!(entry.file_name().as_encoded_bytes()[0], b'_' | b'.') {
                parts.push(entry.path());
            }
        }
        parts.sort();
        Ok(parts)
    }

    pub fn next_line(&mut self) -> Result<Option<Line<'_>>> {
        self.take_pieces()?;
        if std::mem::take(&mut self.is_long_line_next) {
            return Ok(Some(Line(&self.long_line)));
        }
        self.lines.next_line()
    }

    /// The next line, which stays unread.
    pub fn peek(&mut self) -> Result<Option<Line<'_>>> {
        self.take_pieces()?;
        if self.is_long_line_next {
            return Ok(Some(Line(&self.long_line)));
        }
        self.lines.peek()
    }

    /// The key of the next group; read the group with [`Self::next_in`].
    pub fn peek_key(&mut self) -> Result<Option<String>> {
        Ok(self
            .peek()?
            .map(|line| String::from_utf8_lossy(line.key()).into_owned()))
    }

    /// The next line if its key is `key`, and `None` at the end of that group.
    pub fn next_in(&mut self, key: &str) -> Result<Option<Line<'_>>> {
        match self.peek()? {
            Some(line) if line.key() == key.as_bytes() => self.next_line(),
            _ => Ok(None),
        }
    }

    /// The value of the next line of this kind. Lines of other kinds are skipped.
    pub fn next_value<T: DeserializeOwned>(&mut self, kind: Kind<T>) -> Result<Option<T>> {
        while let Some(line) = self.next_line()? {
            if let Some(value) = line.get(kind)? {
                // The caller is about to copy a long line's value, and needs the room.
                self.long_line = Vec::new();
                return Ok(Some(value));
            }
        }
        Ok(None)
    }

    /// Likewise if its key is `key`, and `None` at the end of that group.
    pub fn next_value_in<T: DeserializeOwned>(
        &mut self,
        key: &str,
        kind: Kind<T>,
    ) -> Result<Option<T>> {
        match self.peek()? {
            Some(line) if line.key() == key.as_bytes() => self.next_value(kind),
            _ => Ok(None),
        }
    }

    /// Every value in the packs of this kind.
    pub fn values_in_packs<T: DeserializeOwned>(
        mut self,
        kind: Kind<Pack<T>>,
    ) -> impl Iterator<Item = Result<T>> {
        let packs = iter::from_fn(move || self.next_value(kind).transpose());
        packs
            .map(|pack| pack?.iter().collect::<Result<Vec<_>>>())
            .flatten_ok()
    }

    /// Reads to the end, whatever the input is.
    pub(super) fn drain(&mut self) -> Result<()> {
        while self.lines.next_line()?.is_some() {}
        Ok(())
    }

    /// Reads on until a whole line is next. A long line takes the place of its last piece, which
    /// keeps it within its key's group.
    fn take_pieces(&mut self) -> Result<()> {
        while !self.is_long_line_next {
            self.long_line = Vec::new();
            let Some(line) = self.lines.peek()? else {
                ensure!(
                    self.assembler.is_empty(),
                    "a long line between jobs lacks some of its pieces"
                );
                break;
            };
            let Some(piece) = Piece::parse(line) else {
                break;
            };
            if let Some(whole) = self.assembler.add(&piece)? {
                (self.long_line, self.is_long_line_next) = (whole, true);
            }
            self.lines.next_line()?;
        }
        Ok(())
    }
}

/// Files read as one, with one open at a time.
struct Parts {
    waiting: std::vec::IntoIter<PathBuf>,
    current: Option<File>,
}

impl Read for Parts {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if let Some(file) = &mut self.current {
                let read = file.read(buffer)?;
                if read > 0 {
                    return Ok(read);
                }
            }
            let Some(path) = self.waiting.next() else {
                return Ok(0);
            };
            self.current = Some(File::open(path)?);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_end_where_the_key_changes() {
        let mut reader = Reader::new(&b"a\t1\na\t2\nab\t3\nb"[..]);
        let mut groups = Vec::new();
        while let Some(key) = reader.peek_key().unwrap() {
            let mut lines = 0;
            while reader.next_in(&key).unwrap().is_some() {
                lines += 1;
            }
            groups.push(format!("{key}:{lines}"));
        }
        assert_eq!(groups, ["a:2", "ab:1", "b:1"]);
    }
}
