//! The second job's reducer: the shuffle has sorted the records by their first rows, and they
//! become batches. Each run of positions counts as a split, so that the reducers can share them.

use std::collections::BTreeMap;

use anyhow::Result;
use compact_str::CompactString;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::parts::Position;
use crate::base::Resources;
use crate::base::sample::mix;
use crate::ingest::ids::IdCounter;
use crate::ingest::measurements::Binning;
use crate::ingest::{IngestPlan, RecordSink};
use crate::records::{Origin, Side};
use crate::streaming::sorter::{Keyed, Sorter};
use crate::streaming::{Kind, LINE_BYTES, Pack, Reader, Writer};

/// Records of one run, in order. The first one's position follows, which starts with the run's name.
const GATHERED: Kind<Pack<Gathered>> = Kind::new('n');
const RUN_NAME_BYTES: usize = 8 + 12 + 9;
/// A run has the numbers that agree in all but this many bits.
const RUN_BITS: u32 = 12;

/// One id's record.
#[derive(Serialize, Deserialize)]
pub struct Gathered {
    pub id: CompactString,
    /// Of its first part.
    pub position: Position,
    pub observations: u64,
    /// `None` for an empty record. An error ends the run.
    pub payload: Result<Option<ByteBuf>, String>,
    pub binning: Option<Binning>,
}

/// Packs a reducer's records for the second job, since a line for each id would swamp the shuffle.
pub(super) struct Packer {
    waiting: Sorter<Keyed<Position, Gathered>>,
    /// Of the second job.
    reducers: u32,
}

impl Packer {
    pub fn new(resources: &Resources, reducers: u32) -> Self {
        Self {
            waiting: Sorter::new(resources.data_bytes() / 8),
            reducers,
        }
    }

    pub fn add(&mut self, record: Gathered, output: &mut Writer) -> Result<()> {
        let payload = record.payload.as_ref().ok().and_then(Option::as_ref);
        let bytes = record.id.len() + payload.map_or(0, |payload| payload.len());
        if bytes < LINE_BYTES {
            return self.waiting.push(Keyed(record.position, record), bytes);
        }
        let mut pack = Pack::default();
        pack.push(&record);
        write(record.position, &pack, self.reducers, output)
    }

    pub fn finish(self, output: &mut Writer) -> Result<()> {
        let mut records = self.waiting.finish().peekable();
        let run_of = |at: Position| (at.file, at.split, at.number >> RUN_BITS);
        while let Some(Keyed(first, record)) = records.next().transpose()? {
            let mut pack = Pack::default();
            pack.push(&record);
            while let Some(next) = records.next_if(|next| {
                !pack.is_full()
                    && next
                        .as_ref()
                        .is_ok_and(|next| run_of(next.0) == run_of(first))
            }) {
                pack.push(&next?.1);
            }
            write(first, &pack, self.reducers, output)?;
        }
        Ok(())
    }
}

fn write(first: Position, pack: &Pack<Gathered>, reducers: u32, output: &mut Writer) -> Result<()> {
    let Position {
        file,
        split,
        number,
    } = first;
    let turn = (mix(mix(file as u64) ^ split) >> 1) + (number >> RUN_BITS);
    let key = GATHERED.key(format!("{file:08x}{split:012x}{number:012x}"));
    output.emit(
        key.routed((turn % u64::from(reducers)) as u32, reducers),
        pack,
    )
}

/// The records of one run, in order.
pub struct Run<'a> {
    input: &'a mut Reader,
    name: &'a str,
    /// The packs of different reducers interleave, but each starts after the one before.
    waiting: BTreeMap<Position, Gathered>,
    /// Where the latest pack starts.
    due: Option<Position>,
}

impl Run<'_> {
    pub fn next_record(&mut self) -> Result<Option<Gathered>> {
        while (self.waiting.keys().next()).is_none_or(|&first| Some(first) > self.due)
            && let Some(key) = self.input.peek_key()?
            && GATHERED
                .rest_of(&key)
                .is_some_and(|rest| rest.starts_with(self.name))
        {
            self.due = None;
            let pack = self.input.next_value(GATHERED)?.expect("just peeked");
            pack.try_for_each(|record| {
                self.due.get_or_insert(record.position);
                self.waiting.insert(record.position, record);
                Ok(())
            })?;
        }
        Ok(self.waiting.pop_first().map(|(_, record)| record))
    }
}

/// Lets `write` put each run's records in a sink, until that has failed.
pub fn reduce<T: Serialize>(
    plan: &IngestPlan,
    side: Side,
    input: &mut Reader,
    output: &mut Writer,
    mut write: impl FnMut(&mut Run, &mut RecordSink<T>) -> Result<()>,
) -> Result<()> {
    while let Some(key) = input.peek_key()? {
        let Some(name) = GATHERED
            .rest_of(&key)
            .and_then(|rest| rest.get(..RUN_NAME_BYTES))
        else {
            output.forward(input.next_line()?.expect("just peeked"))?;
            continue;
        };
        let origin = Origin {
            side,
            file: name.into(),
            start: 0,
        };
        let mut sink = RecordSink::new(
            output,
            origin,
            &plan.input,
            IdCounter::new(true, &plan.resources),
        );
        let mut run = Run {
            input,
            name,
            waiting: BTreeMap::new(),
            due: None,
        };
        write(&mut run, &mut sink)?;
        while run.next_record()?.is_some() {}
        sink.finish()?;
    }
    Ok(())
}
