//! The reducer: joins one tile.
//!
//! It holds a block of members, and streams probes past them in chunks. Members that do not fit
//! wait on disk, and so then do the probes.

use anyhow::Result;

use super::TileLayout;
use super::route::{MEMBERS, PROBES};
use crate::base::wording::with_commas;
use crate::measures::cosine::CosinePlan;
use crate::measures::cosine::dense::{Block, Counters, Encoder, Found, Kernel};
use crate::pairs::PairWriter;
use crate::records::stored_vector::StoredVector;
use crate::records::{Batch, Label, Rows, Side};
use crate::streaming::{Kind, Reader, Spool, Writer, count, heartbeat, task};

/// Larger chunks of probes are no faster.
const MOST_CHUNK_ROWS: usize = 8192;

pub fn reduce(
    plan: &CosinePlan,
    mut layout: TileLayout,
    rows: &Rows,
    input: &mut Reader,
    output: &mut Writer,
) -> Result<()> {
    let tile = layout.tiles.swap_remove(task::number()?);
    let encoder = Encoder::new(layout.codes, Kernel::fastest())?;
    let room = plan
        .resources
        .data_bytes()
        .saturating_sub(encoder.working_bytes());
    let mut joiner = Joiner {
        encoder: &encoder,
        rows,
        room,
        pairs: PairWriter::new(plan),
        members_side: (!plan.join.is_self_join).then_some(tile.members.side),
        output,
    };

    let mut members = joiner.load_members(input)?;
    if tile.is_on_diagonal {
        joiner.join(&mut members, None)?;
    }
    if !input.peek()?.is_some_and(|line| line.is(MEMBERS)) {
        joiner.probe(&mut members, input, PROBES)?;
        return joiner.finish();
    }

    let (mut later_members, mut probes) = (Spool::new()?, Spool::new()?);
    while let Some(line) = input.next_line()? {
        let spool = if line.is(MEMBERS) {
            &mut later_members
        } else {
            &mut probes
        };
        spool.writer.forward(line)?;
        heartbeat(|| "setting vectors aside".into())?;
    }
    let mut waiting = later_members.reader()?;
    // The lines of `later_members` that have been members.
    let mut taken = 0;
    loop {
        if tile.is_on_diagonal {
            let mut later = later_members.reader()?;
            (0..taken).try_for_each(|_| later.next_line().map(drop))?;
            joiner.probe(&mut members, &mut later, MEMBERS)?;
        }
        joiner.probe(&mut members, &mut probes.reader()?, PROBES)?;
        drop(members);
        members = joiner.load_members(&mut waiting)?;
        if members.lines == 0 {
            return joiner.finish();
        }
        taken += members.lines;
        if tile.is_on_diagonal {
            joiner.join(&mut members, None)?;
        }
    }
}

/// A block, with the label of each of its rows.
struct Held<'a> {
    block: Block<'a>,
    labels: Vec<Label>,
    lines: usize,
}

struct Joiner<'a> {
    encoder: &'a Encoder,
    rows: &'a Rows,
    /// For members and probes together, in bytes.
    room: usize,
    pairs: PairWriter<'a>,
    /// `None` in a self-join.
    members_side: Option<Side>,
    output: &'a mut Writer,
}

impl<'a> Joiner<'a> {
    fn load_members(&self, input: &mut Reader) -> Result<Held<'a>> {
        self.load(input, MEMBERS, self.room / 8 * 7, usize::MAX)
    }

    /// Takes lines of `kind` until either limit is reached, but always the first.
    fn load(
        &self,
        input: &mut Reader,
        kind: Kind<Batch>,
        bytes: usize,
        rows: usize,
    ) -> Result<Held<'a>> {
        let (mut block, mut labels, mut lines) = (Block::new(self.encoder), Vec::new(), 0);
        let (mut label_bytes, mut buffer) = (0, Vec::new());
        while (lines == 0 || block.bytes() + label_bytes < bytes && block.len() < rows)
            && input.peek()?.is_some_and(|line| line.is(kind))
        {
            let batch = input.next_value(kind)?.expect("just peeked");
            for record in self.rows.labelled::<StoredVector>(&batch)? {
                let (label, vector) = record?;
                block.push(vector.to_row(self.encoder.dimensions(), &mut buffer))?;
                // A growing list reserves up to twice what it holds.
                label_bytes += 2 * size_of::<Label>() + label.heap_bytes();
                labels.push(label);
            }
            lines += 1;
            heartbeat(|| "loading vectors".into())?;
        }
        Ok(Held {
            block,
            labels,
            lines,
        })
    }

    /// Joins the members with the next lines of `kind`.
    fn probe(
        &mut self,
        members: &mut Held<'a>,
        input: &mut Reader,
        kind: Kind<Batch>,
    ) -> Result<()> {
        loop {
            let mut probes = self.load(input, kind, self.room / 8, MOST_CHUNK_ROWS)?;
            if probes.lines == 0 {
                return Ok(());
            }
            self.join(members, Some(&mut probes))?;
        }
    }

    /// Without `probes`, the members meet each other.
    fn join(&mut self, members: &mut Held<'a>, probes: Option<&mut Held<'a>>) -> Result<()> {
        let (probes, probe_labels) = match probes {
            Some(probes) => (Some(&mut probes.block), &probes.labels),
            None => (None, &members.labels),
        };
        let found = |Found { left, right, score }| {
            let (member, probe) = (&members.labels[left], &probe_labels[right]);
            match self
                .members_side
                .map_or(member.row < probe.row, |side| side == Side::Left)
            {
                true => self.pairs.push(self.output, member, probe, score),
                false => self.pairs.push(self.output, probe, member, score),
            }
        };
        let progress =
            |done: &Counters| heartbeat(|| format!("{} pairs compared", with_commas(done.covered)));
        let done = match probes {
            Some(probes) => members.block.join(probes, found, progress)?,
            None => members.block.join_within(found, progress)?,
        };
        count("candidates", done.scanned);
        count("left after heads", done.left_by_head);
        count("left after all dimensions", done.left_by_whole);
        count("multiply-adds", done.multiply_adds);
        Ok(())
    }

    fn finish(mut self) -> Result<()> {
        self.pairs.finish(self.output)
    }
}
