//! The mapper: sends each batch, whole and as it is, to the tiles that it is part of.

use anyhow::Result;

use super::TileLayout;
use crate::partition::tiles::place_of;
use crate::records::{BATCH, Batch, Rows};
use crate::streaming::{Kind, Reader, Writer, count};

pub(super) const MEMBERS: Kind<Batch> = Kind::new('a');
pub(super) const PROBES: Kind<Batch> = Kind::new('b');
const _: () = assert!(MEMBERS.sorts_before(PROBES));

pub fn map(
    layout: &TileLayout,
    rows: &Rows,
    input: &mut Reader,
    output: &mut Writer,
) -> Result<()> {
    let reducers = layout.tiles.len() as u32;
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
