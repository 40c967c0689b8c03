//! The jobs `distinct-SIDE`: empty each repeat, which thus keeps its row and matches nothing. The job
//! `mirror` does so too, and puts the left side's records on the right.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::repeats::{REPEATS, Repeat};
use crate::base::Resources;
use crate::base::wording::with_commas;
use crate::ingest::for_each_batch;
use crate::records::{BATCH, Batch, Record, Rows, Side};
use crate::streaming::{Pack, Reader, Writer, codec};

/// The side file that holds the [`RepeatedRows`].
pub const REPEATS_FILE: &str = "repeats.bin";

/// A bit for each row of each side.
#[derive(Serialize, Deserialize)]
pub struct RepeatedRows([serde_bytes::ByteBuf; 2]);

impl RepeatedRows {
    /// Reads the output of the job `repeats`.
    pub fn collect(resources: &Resources, rows: &Rows, lines: &mut Reader) -> Result<Self> {
        let totals = rows.totals();
        let records = totals.iter().sum();
        check_room(resources, records, 0.125, "collapsing the repeats of")?;
        let mut bits = totals.map(|total| vec![0u8; total.div_ceil(8) as usize]);
        while let Some(repeats) = lines.next_value(REPEATS)? {
            for repeat in repeats.iter() {
                let Repeat { side, row, .. } = repeat?;
                bits[side as usize][row as usize / 8] |= 1 << (row % 8);
            }
        }
        Ok(Self(bits.map(Into::into)))
    }

    pub fn load() -> Result<Self> {
        codec::load(REPEATS_FILE)
    }

    pub fn contains(&self, side: Side, row: u64) -> bool {
        let byte = self.0[side as usize].get(row as usize / 8);
        byte.is_some_and(|byte| byte >> (row % 8) & 1 == 1)
    }
}

/// Refuses `work` that holds `bytes_each` for each record, if that is over half a task's data.
pub fn check_room(resources: &Resources, records: u64, bytes_each: f64, work: &str) -> Result<()> {
    let share = records as f64 * bytes_each / (resources.data_bytes() / 2) as f64;
    ensure!(
        share <= 1.0,
        "{work} {} records needs --memory {}M or more",
        with_commas(records),
        (share * resources.memory as f64 / f64::from(1 << 20)).floor() + 1.0
    );
    Ok(())
}

pub fn map(
    rows: &Rows,
    repeated: &RepeatedRows,
    mirrors: bool,
    input: &mut Reader,
    output: &mut Writer,
) -> Result<()> {
    for_each_batch(input, output, |batch: Batch, output| {
        let mut records = Pack::default();
        let numbered = (rows.first_row(&batch)?..).zip(batch.records::<&[u8]>());
        for (row, record) in numbered {
            let Record { id, payload } = record?;
            let payload = payload.filter(|_| !repeated.contains(batch.origin.side, row));
            records.push_as(&(id, payload.map(serde_bytes::Bytes::new)));
        }
        let origin = if mirrors {
            batch.origin.mirrored()
        } else {
            batch.origin
        };
        output.emit(
            BATCH,
            &Batch {
                origin,
                records,
                ..batch
            },
        )
    })
}
