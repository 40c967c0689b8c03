//! The jobs `distinct-SIDE`: empty each repeat, which thus keeps its row and matches nothing. The job
//! `mirror` does so too, and puts the left side's records on the right.

use anyhow::{Result, ensure};

use super::marks::RepeatedRows;
use crate::base::Resources;
use crate::base::wording::with_commas;
use crate::ingest::for_each_batch;
use crate::records::{BATCH, Batch, Record, Rows};
use crate::streaming::{Pack, Reader, Writer};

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
