//! The first job's mapper: groups the rows that it sees by id, and sends them to that id's reducer.

use std::mem;

use anyhow::Result;
use compact_str::CompactString;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::MeasurementSettings;
use super::rows::{Observation, Observations, Observer};
use crate::ingest::reading::Reading;
use crate::ingest::{Place, RecordSink};
use crate::streaming::{Kind, LINE_BYTES, Outbox, Pack, Writer, task};

/// A hash of the ids follows.
pub(super) const PARTS: Kind<Pack<Part>> = Kind::new('o');

/// A reducer sorts the parts of one key at a time, so it is faster with many keys. A mapper needs a
/// buffer for each.
const KEYS_PER_REDUCER: u32 = 64;
const MOST_KEYS: u32 = 512;

/// Some of one id's observations, in the order of their rows.
#[derive(Serialize, Deserialize)]
pub(super) struct Part {
    pub id: CompactString,
    pub position: Position,
    /// For each observation, its point and then any weight.
    pub numbers: Vec<f64>,
}

/// Parts sort as their first rows do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Position {
    /// The file, by its place in the source.
    pub file: usize,
    /// Where the split starts, or the number of the share.
    pub split: u64,
    /// The parts that the split began before.
    pub number: u64,
}

pub fn read(reading: Reading, settings: &MeasurementSettings) -> Result<()> {
    let (plan, side, portion) = (reading.plan, reading.origin.side, reading.portion);
    let source = plan.input.side(side)?;
    let mut sender = Sender::new(
        reading.first_file,
        reading.origin.start,
        settings,
        plan.resources.data_bytes(),
    )?;
    let sink = reading.read_files(|file, place, sink| {
        let mut rows = Observations::open(file, place, side, source, settings)?;
        rows.table.move_to(portion)?;
        sender.add(&mut rows, place, sink)
    })?;
    sender.finish(sink)
}

struct Sender {
    held: Held,
    budget: usize,
    keys: u32,
    outbox: Outbox<'static, Part>,
}

struct Held {
    /// For each id, its open part.
    parts: IndexMap<CompactString, OpenPart, RandomState>,
    /// Rows of one id often come together.
    latest: usize,
    bytes: usize,
    next: Position,
    has_weights: bool,
    full: Vec<Part>,
    rejected: Vec<(u64, String)>,
}

struct OpenPart {
    position: Position,
    numbers: Vec<f64>,
}

impl Sender {
    fn new(file: usize, split: u64, settings: &MeasurementSettings, memory: usize) -> Result<Self> {
        let reducers = task::reducers()?;
        let keys = reducers * KEYS_PER_REDUCER.min(MOST_KEYS / reducers).max(1);
        let key_of = move |key| {
            PARTS
                .key(format!("{key:05x}"))
                .routed(key as u32 % reducers, reducers)
        };
        Ok(Self {
            held: Held {
                parts: IndexMap::default(),
                latest: 0,
                bytes: 0,
                next: Position {
                    file,
                    split,
                    number: 0,
                },
                has_weights: settings.weight.is_some(),
                full: Vec::new(),
                rejected: Vec::new(),
            },
            budget: memory / 3,
            keys,
            outbox: Outbox::new(keys as usize, memory / 3, key_of),
        })
    }

    fn add(
        &mut self,
        rows: &mut Observations,
        place: Place,
        sink: &mut RecordSink<()>,
    ) -> Result<()> {
        while !sink.has_failed() && rows.read(&mut self.held)? {
            while let Some(part) = self.held.full.pop() {
                self.send(&part, sink.output())?;
            }
            if !self.held.rejected.is_empty() {
                for (line, reason) in self.held.rejected.drain(..) {
                    sink.reject_part(place.line(line), reason);
                }
            }
            if self.held.bytes > self.budget {
                self.send_held(sink.output())?;
            }
        }
        let id_column = rows.id_name.as_deref().unwrap_or("id");
        sink.keep_header([id_column, "observations"]);
        sink.keep_left_out(mem::take(&mut rows.left_out));
        sink.passed_lines(rows.table.passed_lines());
        self.held.next.file += 1;
        Ok(())
    }

    fn finish(mut self, mut sink: RecordSink<()>) -> Result<()> {
        self.send_held(sink.output())?;
        self.outbox.flush(sink.output())?;
        sink.finish()
    }

    fn send_held(&mut self, output: &mut Writer) -> Result<()> {
        self.held.bytes = 0;
        for (id, open) in mem::take(&mut self.held.parts) {
            self.send(&open.close(id), output)?;
        }
        Ok(())
    }

    fn send(&mut self, part: &Part, output: &mut Writer) -> Result<()> {
        let key = xxh3_64(part.id.as_bytes()) % u64::from(self.keys);
        self.outbox.send(output, part, [key as usize])
    }
}

impl Held {
    fn open(&mut self) -> OpenPart {
        let position = self.next;
        self.next.number += 1;
        OpenPart {
            position,
            numbers: Vec::new(),
        }
    }
}

impl OpenPart {
    fn close(self, id: CompactString) -> Part {
        let Self { position, numbers } = self;
        Part {
            id,
            position,
            numbers,
        }
    }
}

impl Observer for Held {
    #[inline]
    fn observe(&mut self, id: &str, observation: Option<Observation>) {
        if self
            .parts
            .get_index(self.latest)
            .is_none_or(|(latest, _)| latest != id)
        {
            self.latest = self.parts.get_index_of(id).unwrap_or_else(|| {
                // The map may have reserved double.
                self.bytes += 2 * size_of::<(u64, u64, CompactString, OpenPart)>() + id.len();
                let open = self.open();
                self.parts.insert_full(id.into(), open).0
            });
        }
        let Some(Observation { point, weight }) = observation else {
            return;
        };
        let numbers = &mut self.parts[self.latest].numbers;
        self.bytes -= size_of::<f64>() * numbers.capacity();
        point.iter().for_each(|&value| numbers.push(value));
        numbers.extend(self.has_weights.then_some(weight));
        if size_of_val(&numbers[..]) < LINE_BYTES {
            self.bytes += size_of::<f64>() * numbers.capacity();
        } else {
            let open = self.open();
            let full = mem::replace(&mut self.parts[self.latest], open);
            self.full.push(full.close(id.into()));
        }
    }

    fn reject(&mut self, line: u64, reason: String) {
        self.rejected.push((line, reason));
    }
}
