//! The job `keys`: shuffles the prefixes, and counts what each two records have in common there.
//!
//! A key is 32 bits of a member, within a bucket that other bits choose. Members that get the same key
//! only raise the counts.

use anyhow::Result;
use foldhash::HashMap;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::links::{Node, Partner, SHARED, Shared};
use super::order::Order;
use super::sets::{Nodes, SetReader, members_read};
use super::{JaccardPlan, Threshold};
use crate::records::{BATCH, Rows, Side};
use crate::streaming::sorter::{Keyed, Sorter};
use crate::streaming::{Kind, Outbox, Pack, Reader, Writer, count, heartbeat, task};

/// The bucket's number follows.
const KEYS: Kind<Pack<Keys<'static>>> = Kind::new('k');

/// The records that have a key are a *crowd* if they are more than this. Its pairs are not counted.
const MOST_COMPARED: usize = 64;
/// A crowd's leader is the earliest of this many of its records.
const MOST_HELD: usize = 1 << 16;
const KEYS_PER_BUCKET: usize = 1 << 20;
const MOST_BUCKETS: u32 = 1 << 16;
/// More counts than this would fall out of the cache.
const MOST_COUNTS: usize = 200_000;
const COUNT_BYTES: usize = 64;
/// What a key takes in the shuffle.
pub(super) const KEY_BYTES: f64 = 8.0;

type Entry = Keyed<u32, Node>;

/// A record's keys in one bucket.
#[derive(Serialize, Deserialize)]
struct Keys<'a> {
    record: Node,
    #[serde(with = "serde_bytes")]
    keys: &'a [u8],
}

/// For a planning step: about how many keys there are.
pub(super) fn expected(plan: &JaccardPlan) -> Result<f64> {
    let sides = [Side::Left, Side::Right]
        .into_iter()
        .zip(members_read(&plan.join)?);
    let keys = sides.map(|(side, members)| members as f64 * Threshold::of(plan).prefix_share(side));
    Ok(keys.sum())
}

pub fn buckets(plan: &JaccardPlan) -> Result<u32> {
    let each = KEYS_PER_BUCKET.min(plan.resources.data_bytes() / 4 / size_of::<Entry>());
    Ok(((expected(plan)? / each as f64).ceil() as u32).clamp(1, MOST_BUCKETS))
}

pub fn map(
    plan: &JaccardPlan,
    buckets: u32,
    input: &mut Reader,
    output: &mut Writer,
) -> Result<()> {
    let (reader, order, threshold) = (SetReader::load()?, Order::load()?, Threshold::of(plan));
    let (nodes, reducers) = (Nodes::new(&reader.rows), task::reducers()?);
    let buckets = buckets.next_multiple_of(reducers);
    let mut outbox = Outbox::new(
        buckets as usize,
        plan.resources.data_bytes() / 4,
        |bucket| (KEYS.key(format!("{bucket:05x}"))).routed(bucket as u32 % reducers, reducers),
    );
    // A prefix has the lowest members, so their high bits are alike.
    let in_bucket = |member: u64| {
        let bucket = ((member & 0xff_ffff) * u64::from(buckets)) >> 24;
        bucket << 32 | (member >> 24) & 0xffff_ffff
    };
    let (mut prefix, mut keys) = (Vec::new(), Vec::new());
    while let Some(batch) = input.next_value(BATCH)? {
        let side = batch.origin.side;
        for record in reader.sets(&batch)? {
            let (label, set) = record?;
            order.prefix(set, threshold.suffix(set.size(), side), &mut prefix);
            prefix
                .iter_mut()
                .for_each(|member| *member = in_bucket(*member));
            prefix.sort_unstable();
            let record = Node {
                number: nodes.of(side, label.row) as u32,
                size: set.size(),
            };
            for together in prefix.chunk_by(|a, b| a >> 32 == b >> 32) {
                keys.clear();
                keys.extend(together.iter().map(|&key| (key as u32).to_le_bytes()));
                let (keys, bucket) = (keys.as_flattened(), (together[0] >> 32) as usize);
                outbox.send_as(output, &Keys { record, keys }, [bucket])?;
            }
        }
    }
    outbox.flush(output)
}

pub fn reduce(plan: &JaccardPlan, input: &mut Reader, output: &mut Writer) -> Result<()> {
    let data_bytes = plan.resources.data_bytes();
    let mut tally = Tally {
        threshold: Threshold::of(plan),
        nodes: Nodes::new(&Rows::load()?),
        is_self_join: plan.join.is_self_join,
        counts: HashMap::default(),
        most_counts: MOST_COUNTS.min(data_bytes / 4 / COUNT_BYTES),
        outbox: Outbox::of_kind(SHARED),
        output,
    };
    while let Some(bucket) = input.peek_key()? {
        let mut sorter = Sorter::<Entry>::new(data_bytes / 3);
        while let Some(records) = input.next_value_in(&bucket, KEYS)? {
            for record in records.iter_as::<Keys>() {
                let Keys { record, keys } = record?;
                for &key in keys.as_chunks().0 {
                    sorter.push(Keyed(u32::from_le_bytes(key), record), 0)?;
                }
            }
            heartbeat(|| "sorting keys".into())?;
        }
        sorter
            .finish()
            .process_results(|entries| tally.add_bucket(entries))??;
    }
    tally.flush()?;
    tally.outbox.flush(tally.output)
}

struct Tally<'a> {
    threshold: Threshold,
    nodes: Nodes,
    is_self_join: bool,
    counts: HashMap<(Node, Partner), u32>,
    most_counts: usize,
    outbox: Outbox<'a, Shared>,
    output: &'a mut Writer,
}

impl Tally<'_> {
    fn add_bucket(&mut self, entries: impl Iterator<Item = Entry>) -> Result<()> {
        let (mut entries, mut records) = (entries.peekable(), Vec::new());
        while let Some(Keyed(key, first)) = entries.next() {
            let mut others = entries
                .peeking_take_while(|next| next.0 == key)
                .map(|next| next.1);
            let Some(second) = others.next() else {
                continue;
            };
            records.clear();
            records.extend([first, second]);
            records.extend(others.by_ref().take(MOST_HELD));
            if records.len() <= MOST_COMPARED {
                self.add_pairs(&mut records)?;
                continue;
            }
            // Any member can stand for a crowd. The earliest does so for most of its other keys too.
            let leader = records
                .iter()
                .map(|record| record.number)
                .min()
                .expect("there are many");
            count("keys of crowds", 1);
            for record in records.iter().copied().chain(others) {
                self.add(record, Partner::Crowd { leader })?;
            }
        }
        Ok(())
    }

    fn add_pairs(&mut self, records: &mut [Node]) -> Result<()> {
        records.sort_unstable();
        let on_left =
            records.partition_point(|record| self.nodes.side(record.number) == Side::Left);
        for (place, &left) in records[..on_left].iter().enumerate() {
            for &right in &records[if self.is_self_join {
                place + 1
            } else {
                on_left
            }..]
            {
                if self
                    .threshold
                    .least_shared([left.size, right.size])
                    .is_some()
                {
                    self.add(left, Partner::Record(right))?;
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn add(&mut self, record: Node, partner: Partner) -> Result<()> {
        *self.counts.entry((record, partner)).or_default() += 1;
        if self.counts.len() >= self.most_counts {
            self.flush()?;
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        for ((record, partner), keys) in self.counts.drain() {
            self.outbox.send(
                self.output,
                &Shared {
                    record,
                    partner,
                    keys,
                },
                [0],
            )?;
        }
        heartbeat(|| "counting shared keys".into())
    }
}
