//! The mapper: sends each batch, whole and as it is, to the tiles that it is part of; or else each vector
//! to the bucket of its value.

use anyhow::Result;
use serde_bytes::{ByteBuf, Bytes};

use super::TileLayout;
use crate::base::Resources;
use crate::base::sample::mix;
use crate::ingest::text::weigh::value_of;
use crate::partition::tiles::place_of;
use crate::records::stored_vector::StoredVector;
use crate::records::{BATCH, Batch, Label, Rows};
use crate::streaming::{Kind, Outbox, Pack, Reader, Writer, count};

pub(super) const MEMBERS: Kind<Batch> = Kind::new('a');
pub(super) const PROBES: Kind<Batch> = Kind::new('b');
/// The bucket follows, and then 0 for members or 1 for probes.
pub(super) const BUCKETED: Kind<Pack<(Label, ByteBuf)>> = Kind::new('m');
const _: () = assert!(MEMBERS.sorts_before(PROBES));

/// How the keys of a tile's members and of its probes start, unless this key is no tile's. A job without
/// this mapper has one tile, whose members are the records among the lines of other kinds.
pub(super) fn key_starts(first_key: &str) -> Option<[String; 2]> {
    if let Some(rest) = BUCKETED.rest_of(first_key) {
        return Some([0, 1].map(|role| BUCKETED.key(format!("{rest:.5}{role}")).into_text()));
    }
    let members = if BATCH.has_key(first_key) {
        BATCH
    } else {
        MEMBERS
    };
    (members.has_key(first_key) || PROBES.has_key(first_key))
        .then(|| [members, PROBES].map(|kind| kind.key("").into_text()))
}

pub fn map(
    resources: &Resources,
    layout: &TileLayout,
    rows: &Rows,
    input: &mut Reader,
    output: &mut Writer,
) -> Result<()> {
    let reducers = layout.tiles.len() as u32;
    if let Some(buckets) = layout.buckets {
        let mut outbox = Outbox::new(2 * buckets as usize, resources.data_bytes() / 2, |slot| {
            let (bucket, role) = (slot as u32 / 2, slot % 2);
            (BUCKETED.key(format!("{bucket:05x}{role}"))).routed(bucket % reducers, reducers)
        });
        while let Some(batch) = input.next_value(BATCH)? {
            let role = usize::from(batch.origin.side != layout.tiles[0].members.side);
            for record in rows.labelled::<StoredVector>(&batch)? {
                let (label, vector) = record?;
                let bucket = mix(value_of(vector)) % u64::from(buckets);
                outbox.send_as(
                    output,
                    &(label, Bytes::new(vector.bytes())),
                    [2 * bucket as usize + role],
                )?;
            }
        }
        return outbox.flush(output);
    }
    let mut copies = 0;
    while let Some(line) = input.next_line()? {
        let Some(batch) = line.get(BATCH)? else {
            continue;
        };
        let (side, place) = (batch.origin.side, place_of(rows.first_row(&batch)?));
        let mut sent = 0;
        for (reducer, tile) in (0..).zip(&layout.tiles) {
            for (kind, places) in [(MEMBERS, &tile.members), (PROBES, &tile.probes)] {
                if places.contains(side, place) {
                    output.forward_as(kind.key("").routed(reducer, reducers), BATCH, line)?;
                    sent += 1;
                }
            }
        }
        copies += (sent - 1) * batch.records.len() as u64;
    }
    count("copies", copies);
    Ok(())
}
