//! Records whose rows may be anywhere in the input: measurements and triples.
//!
//! Two jobs make them. In the first, mappers send each id's [`parts`] to one reducer, which adds them
//! up. The second puts the records in the [`order`] of their first rows.

pub mod order;
pub mod parts;

use anyhow::Result;
use compact_str::CompactString;

use self::order::{Gathered, Packer};
use self::parts::{PARTS, Position};
use super::IngestPlan;
use crate::base::Resources;
use crate::records::Side;
use crate::streaming::sorter::{Keyed, Sorter};
use crate::streaming::{Reader, Writer, heartbeat, task};

const SECONDS_PER_BYTE: f64 = 1e-8;
/// A guess at what comes through a pipe.
const PIPE_BYTES: u64 = 16 << 20;

/// Makes one record at a time.
pub(super) trait Gatherer {
    fn add(&mut self, part: &[u8]);

    fn finish(&mut self, id: CompactString, position: Position) -> Gathered;
}

/// For each job that shuffles a side's rows.
pub fn reducers(plan: &IngestPlan, side: Side) -> Result<u32> {
    let source = plan.input.side(side)?;
    let bytes = |size: &Option<u64>| size.unwrap_or(PIPE_BYTES);
    let bytes: u64 = source.sizes.iter().map(bytes).sum();
    Ok(plan.resources.reducers_for(bytes as f64 * SECONDS_PER_BYTE))
}

/// The first job's reducer. Parts are added in the order of their rows, so no split or budget changes a
/// sum's bits.
pub(super) fn reduce(
    resources: &Resources,
    mut gatherer: impl Gatherer,
    input: &mut Reader,
    output: &mut Writer,
) -> Result<()> {
    let mut packer = Packer::new(resources, task::reducers()?);
    while let Some(key) = input.peek_key()? {
        let mut sorter = Sorter::new(resources.data_bytes() / 4);
        while let Some(line) = input.next_in(&key)? {
            match line.get(PARTS)? {
                Some(parts) => parts.try_for_each(|part| {
                    let bytes = part.id.len() + part.rows.len() + 32;
                    sorter.push(Keyed((part.id, part.position), part.rows), bytes)
                })?,
                None => output.forward(line)?,
            }
        }
        let mut parts = sorter.finish().peekable();
        while let Some(Keyed((id, first), rows)) = parts.next().transpose()? {
            gatherer.add(&rows);
            let has_id = |next: &Result<Keyed<(CompactString, Position), _>>| {
                next.as_ref().is_ok_and(|Keyed((other, _), _)| *other == id)
            };
            while let Some(Keyed(_, rows)) = parts.next_if(has_id).transpose()? {
                gatherer.add(&rows);
                heartbeat(|| "gathering".into())?;
            }
            packer.add(gatherer.finish(id, first), output)?;
        }
        heartbeat(|| "gathering".into())?;
    }
    packer.finish(output)
}
