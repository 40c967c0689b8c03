//! The reducer: joins one tile.
//!
//! It holds a block of members, and streams probes past them in chunks. Members that do not fit
//! wait on disk, and so then do the probes.

use anyhow::Result;

use super::layout::TileKernel;
use super::route::{MEMBERS, PROBES};
use super::{Meeting, TileBlock, TileLayout};
use crate::measures::cosine::floors::Floors;
use crate::measures::cosine::{CosinePlan, accumulate, dense};
use crate::pairs::{Needed, PairWriter};
use crate::partition::tiles::Tile;
use crate::records::stored_vector::StoredVector;
use crate::records::{Batch, Rows, Side};
use crate::streaming::{Kind, Reader, Spool, Writer, heartbeat, task};

/// A block takes whole lines, which may hold this many records.
const RECORDS_IN_LINE: usize = 4096;

pub fn reduce(
    plan: &CosinePlan,
    mut layout: TileLayout,
    rows: &Rows,
    input: &mut Reader,
    output: &mut Writer,
) -> Result<()> {
    let tile = layout.tiles.swap_remove(task::number()?);
    // Places in a block have 32 bits.
    let room = plan.resources.data_bytes().min(u32::MAX as usize);
    let mut joiner = Joiner {
        plan,
        rows,
        tile,
        room,
        floors: Floors::new(
            plan.join.needed,
            plan.threshold(),
            room / 2 / RECORDS_IN_LINE,
        ),
        pairs: PairWriter::new(plan),
        output,
    };
    match layout.kernel {
        TileKernel::Dense(codes) => {
            let encoder = dense::Encoder::new(codes, dense::Kernel::fastest())?;
            joiner.room = room.saturating_sub(encoder.working_bytes());
            joiner.join_tile(input, &|| dense::Block::new(&encoder))?;
        }
        TileKernel::Sparse { prefix_norm } => {
            joiner.join_tile(input, &|| accumulate::Block::new(prefix_norm, room))?;
        }
    }
    joiner.pairs.finish(joiner.output)
}

struct Joiner<'a> {
    plan: &'a CosinePlan,
    rows: &'a Rows,
    tile: Tile,
    /// For members and probes together, in bytes.
    room: usize,
    floors: Floors,
    pairs: PairWriter<'a>,
    output: &'a mut Writer,
}

impl Joiner<'_> {
    fn join_tile<B: TileBlock>(
        &mut self,
        input: &mut Reader,
        empty: &impl Fn() -> B,
    ) -> Result<()> {
        let mut members = empty();
        self.settle_members(&mut members, input)?;
        if !input.peek()?.is_some_and(|line| line.is(MEMBERS)) {
            return self.probe(&members, input, PROBES, empty);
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
            if self.tile.is_on_diagonal {
                let mut later = later_members.reader()?;
                (0..taken).try_for_each(|_| later.next_line().map(drop))?;
                self.probe(&members, &mut later, MEMBERS, empty)?;
            }
            self.probe(&members, &mut probes.reader()?, PROBES, empty)?;
            members = empty();
            match self.settle_members(&mut members, &mut waiting)? {
                0 => return Ok(()),
                lines => taken += lines,
            }
        }
    }

    /// Fills an empty block, joins it with itself if the tile asks for that, and counts its lines.
    fn settle_members(
        &mut self,
        members: &mut impl TileBlock,
        input: &mut Reader,
    ) -> Result<usize> {
        let lines = self.load(members, input, MEMBERS, self.room / 5 * 4, usize::MAX)?;
        members.prepare(None);
        let lists = self.tile.members.side == Side::Left;
        self.floors.replace_from(0, members.len(), lists);
        if self.tile.is_on_diagonal {
            self.join(Meeting {
                members,
                probes: None,
            })?;
        }
        Ok(lines)
    }

    /// Takes the first line of `kind`, and more while another like the last would fit. Counts them.
    fn load(
        &self,
        block: &mut impl TileBlock,
        input: &mut Reader,
        kind: Kind<Batch>,
        bytes: usize,
        rows: usize,
    ) -> Result<usize> {
        let (mut lines, mut held_bytes, mut line_bytes) = (0, 0, 0);
        while input.peek()?.is_some_and(|line| line.is(kind)) {
            if lines > 0 && (held_bytes + line_bytes > bytes || block.len() >= rows) {
                break;
            }
            let batch = input.next_value(kind)?.expect("just peeked");
            for record in self.rows.labelled::<StoredVector>(&batch)? {
                let (label, vector) = record?;
                block.add(label, vector)?;
            }
            lines += 1;
            let grown = block.bytes() + block.len() * self.floors.record_bytes();
            (held_bytes, line_bytes) = (grown, grown - held_bytes);
            heartbeat(|| "loading vectors".into())?;
        }
        Ok(lines)
    }

    /// Joins the members with the next lines of `kind`.
    fn probe<B: TileBlock>(
        &mut self,
        members: &B,
        input: &mut Reader,
        kind: Kind<Batch>,
        empty: &impl Fn() -> B,
    ) -> Result<()> {
        loop {
            let mut probes = empty();
            if self.load(&mut probes, input, kind, self.room / 5, B::MOST_PROBES)? == 0 {
                return Ok(());
            }
            probes.prepare(Some(members));
            let lists = self.tile.probes.side == Side::Left;
            self.floors.replace_from(members.len(), probes.len(), lists);
            let probes = Some(&probes);
            self.join(Meeting { members, probes })?;
        }
    }

    fn join<B: TileBlock>(&mut self, meeting: Meeting<B>) -> Result<()> {
        let (settings, members_side) = (&self.plan.join, self.tile.members.side);
        let mut scorer = meeting.scorer(|pair, score| {
            let [one, other] = pair.map(|position| {
                let (block, place) = meeting.locate(position);
                block.label(place)
            });
            let is_in_order = match settings.is_self_join {
                true => one.row < other.row,
                false => (pair[0] < pair[1]) == (members_side == Side::Left),
            };
            match settings.needed {
                Needed::BestOfEach(_) => self.pairs.push_needed(self.output, one, other, score),
                _ if is_in_order => self.pairs.push(self.output, one, other, score),
                _ => self.pairs.push(self.output, other, one, score),
            }
        });
        B::scan(meeting, &mut self.floors, &mut scorer)?;
        self.floors.settle(&mut scorer)
    }
}
