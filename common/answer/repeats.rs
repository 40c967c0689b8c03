//! The job `repeats`: finds the records that equal an earlier one of their side.
//!
//! Only fingerprints are shuffled. Rows have no numbers yet, so each mapper also tells every
//! reducer how far it saw into each split, which is enough to number them.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use foldhash::HashMap;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::answer::AnswerPlan;
use crate::base::Resources;
use crate::ingest::SPLIT_SUMMARY;
use crate::partition::row_ranges::RowRanges;
use crate::records::{BATCH, Batch, ORIGINALS, Origin, Original, Side};
use crate::streaming::sorter::Sorter;
use crate::streaming::{Kind, Outbox, Pack, Reader, Writer, codec, count, task};

pub const REPEATS: Kind<Pack<Repeat>> = Kind::new('E');
pub const REPEATS_COUNTER: &str = "repeats";
const EXTENTS: Kind<Extents> = Kind::new('A');
const FINGERPRINTS: Kind<Pack<Fingerprinted>> = Kind::new('G');
const _: () = assert!(EXTENTS.sorts_before(FINGERPRINTS) && EXTENTS.sorts_before(SPLIT_SUMMARY));

const SECONDS_PER_RECORD: f64 = 0.4e-6;

#[derive(Serialize, Deserialize)]
pub struct Repeat {
    pub side: Side,
    pub row: u64,
    /// The earliest row that it equals.
    pub first: u64,
}

/// How many records each split has, at least.
type Extents = BTreeMap<Origin, u64>;

#[derive(Serialize, Deserialize)]
struct Fingerprinted {
    fingerprint: u128,
    /// The [`split_code`] of the record's split.
    split: u64,
    /// The record's number there.
    number: u64,
}

pub fn reducers(resources: &Resources, records: u64) -> u32 {
    resources.reducers_for(records as f64 * SECONDS_PER_RECORD)
}

pub fn map(plan: &AnswerPlan, input: &mut Reader, output: &mut Writer) -> Result<()> {
    let reducers = task::reducers()?;
    // A fingerprint's high bits serve as the row that the ranges cut.
    let ranges = RowRanges::new(1 << 32, reducers);
    let budget = plan.resources.data_bytes() / 2;
    let mut outbox = Outbox::new(ranges.count(), budget, |range| {
        ranges.key(FINGERPRINTS, range)
    });
    let mut extents = Extents::new();
    // Photos with equal histograms may differ, as a mirror image does.
    let compared = plan.input.photos().map_or(BATCH, |_| ORIGINALS);
    while let Some(line) = input.next_line()? {
        if line.is(SPLIT_SUMMARY) {
            output.forward(line)?;
        } else if let Some(batch) = line.get(compared)?
            // Which known records are equal makes no difference.
            && !(plan.has_known() && batch.origin.side == Side::Right)
        {
            let split = split_code(&batch.origin);
            for (number, fingerprint) in (batch.first..).zip(fingerprints(plan, &batch)?) {
                if let Some(fingerprint) = fingerprint {
                    let range = ranges.of((fingerprint >> 96) as u64);
                    outbox.send(
                        output,
                        &Fingerprinted {
                            fingerprint,
                            split,
                            number,
                        },
                        [range],
                    )?;
                }
            }
            let end = batch.first + batch.records.len() as u64;
            extend(&mut extents, batch.origin, end);
        }
    }
    for reducer in 0..reducers {
        output.emit(EXTENTS.key("").routed(reducer, reducers), &extents)?;
    }
    outbox.flush(output)
}

pub fn reduce(resources: &Resources, input: &mut Reader, output: &mut Writer) -> Result<()> {
    let mut extents = Extents::new();
    while input.peek()?.is_some_and(|line| line.is(EXTENTS)) {
        for (origin, end) in input.next_value(EXTENTS)?.expect("just peeked") {
            extend(&mut extents, origin, end);
        }
    }
    let (mut starts, mut totals) = (HashMap::default(), [0; 2]);
    for (origin, records) in extents {
        let total = &mut totals[origin.side as usize];
        starts.insert(split_code(&origin), (origin.side, *total));
        *total += records;
    }

    let mut outbox = Outbox::of_kind(REPEATS);
    let mut repeats = 0;
    while let Some(key) = input.peek_key()? {
        let mut sorter = Sorter::new(resources.data_bytes() / 2);
        while let Some(line) = input.next_in(&key)? {
            let Some(records) = line.get(FINGERPRINTS)? else {
                output.forward(line)?;
                continue;
            };
            for record in records.iter() {
                let Fingerprinted {
                    fingerprint,
                    split,
                    number,
                } = record?;
                let &(side, start) = starts.get(&split).context("a split was never counted")?;
                sorter.push((fingerprint, side, start + number), 0)?;
            }
        }
        let mut earliest = None;
        for record in sorter.finish() {
            let (fingerprint, side, row) = record?;
            match earliest {
                Some((kind, first)) if kind == (fingerprint, side) => {
                    repeats += 1;
                    outbox.send(output, &Repeat { side, row, first }, [0])?;
                }
                _ => earliest = Some(((fingerprint, side), row)),
            }
        }
    }
    count(REPEATS_COUNTER, repeats);
    outbox.flush(output)
}

fn extend(extents: &mut Extents, origin: Origin, end: u64) {
    let known = extents.entry(origin).or_default();
    *known = end.max(*known);
}

fn split_code(origin: &Origin) -> u64 {
    xxh3_64(&codec::encode(origin))
}

/// One for each record of the batch, unless it is empty.
fn fingerprints(plan: &AnswerPlan, batch: &Batch) -> Result<Vec<Option<u128>>> {
    if plan.input.photos().is_some() {
        let photos = batch.records::<Original>();
        return photos
            .map_ok(|photo| Some(photo.payload?.picture?.fingerprint))
            .collect();
    }
    let mut scratch = Vec::new();
    let mut of_payload = |bytes| plan.input.payload.fingerprint(bytes, &mut scratch);
    let records = batch.records::<&[u8]>();
    records
        .map_ok(|record| record.payload.map(&mut of_payload))
        .collect()
}
