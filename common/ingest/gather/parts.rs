//! The first job's mapper: groups the rows that it sees by id, and sends them to that id's reducer.

use std::mem;

use anyhow::Result;
use compact_str::CompactString;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use xxhash_rust::xxh3::xxh3_64;

use crate::ingest::RecordSink;
use crate::ingest::reading::Reading;
use crate::streaming::{Kind, LINE_BYTES, Outbox, Pack, Writer, task};

/// A hash of the ids follows.
pub(super) const PARTS: Kind<Pack<Part>> = Kind::new('o');

/// A reducer sorts the parts of one key at a time, so it is faster with many keys. A mapper needs a
/// buffer for each.
const KEYS_PER_REDUCER: u32 = 64;
const MOST_KEYS: u32 = 512;

/// Some of one id's rows, in their order.
#[derive(Serialize, Deserialize)]
pub(super) struct Part {
    pub id: CompactString,
    pub position: Position,
    pub rows: ByteBuf,
}

/// Parts sort as their first rows do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    /// The file, by its place in the source.
    pub file: usize,
    /// Where the split starts, or the number of the share.
    pub split: u64,
    /// The parts that the split began before.
    pub number: u64,
}

pub struct Sender {
    /// For each id, its open part.
    parts: IndexMap<CompactString, OpenPart, RandomState>,
    /// Rows of one id often come together.
    latest: usize,
    bytes: usize,
    budget: usize,
    next: Position,
    full: Vec<Part>,
    keys: u32,
    outbox: Outbox<'static, Part>,
}

struct OpenPart {
    position: Position,
    rows: Vec<u8>,
}

impl Sender {
    pub fn new(reading: &Reading) -> Result<Self> {
        let (reducers, budget) = (task::reducers()?, reading.plan.resources.data_bytes() / 3);
        let keys = reducers * KEYS_PER_REDUCER.min(MOST_KEYS / reducers).max(1);
        let key_of = move |key| {
            PARTS
                .key(format!("{key:05x}"))
                .routed(key as u32 % reducers, reducers)
        };
        Ok(Self {
            parts: IndexMap::default(),
            latest: 0,
            bytes: 0,
            budget,
            next: Position {
                file: reading.first_file,
                split: reading.origin.start,
                number: 0,
            },
            full: Vec::new(),
            keys,
            outbox: Outbox::new(keys as usize, budget, key_of),
        })
    }

    /// Lets `write` append a row to the id's part. Even without one, the id is a record.
    #[inline]
    pub fn add(&mut self, id: &str, write: impl FnOnce(&mut Vec<u8>)) {
        if (self.parts.get_index(self.latest)).is_none_or(|(latest, _)| latest != id) {
            self.latest = self.parts.get_index_of(id).unwrap_or_else(|| {
                // The map may have reserved double.
                self.bytes += 2 * size_of::<(u64, u64, CompactString, OpenPart)>() + id.len();
                let open = self.open();
                self.parts.insert_full(id.into(), open).0
            });
        }
        let rows = &mut self.parts[self.latest].rows;
        self.bytes -= rows.capacity();
        write(rows);
        if rows.len() < LINE_BYTES {
            self.bytes += rows.capacity();
        } else {
            let open = self.open();
            let full = mem::replace(&mut self.parts[self.latest], open);
            self.full.push(full.close(id.into()));
        }
    }

    /// Call it after each row of the table.
    #[inline]
    pub fn send_due(&mut self, output: &mut Writer) -> Result<()> {
        while let Some(part) = self.full.pop() {
            self.send(&part, output)?;
        }
        if self.bytes > self.budget {
            self.send_open(output)?;
        }
        Ok(())
    }

    pub fn end_file(&mut self) {
        self.next.file += 1;
    }

    pub fn finish(mut self, mut sink: RecordSink<()>) -> Result<()> {
        self.send_open(sink.output())?;
        self.outbox.flush(sink.output())?;
        sink.finish()
    }

    fn open(&mut self) -> OpenPart {
        let position = self.next;
        self.next.number += 1;
        OpenPart {
            position,
            rows: Vec::new(),
        }
    }

    fn send_open(&mut self, output: &mut Writer) -> Result<()> {
        self.bytes = 0;
        for (id, open) in mem::take(&mut self.parts) {
            self.send(&open.close(id), output)?;
        }
        Ok(())
    }

    fn send(&mut self, part: &Part, output: &mut Writer) -> Result<()> {
        let key = xxh3_64(part.id.as_bytes()) % u64::from(self.keys);
        self.outbox.send(output, part, [key as usize])
    }
}

impl OpenPart {
    fn close(self, id: CompactString) -> Part {
        Part {
            id,
            position: self.position,
            rows: self.rows.into(),
        }
    }
}
