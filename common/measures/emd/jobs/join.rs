//! Job 3's reducer: block by block, joins the members with each other and with their probes.

use anyhow::{Result, ensure};
use serde_bytes::{ByteBuf, Bytes};

use super::{Context, Pass};
use crate::base::wording::with_commas;
use crate::measures::emd::cells::CellLayout;
use crate::measures::emd::index::Block;
use crate::measures::emd::metric_space::{Keys, MetricSpace, Refine};
use crate::measures::emd::routes::{ROUTED, Role, Routed, Routes, Tag, receives};
use crate::measures::emd::settings::Bound;
use crate::pairs::{PAIRS, PairWriter};
use crate::records::Side;
use crate::streaming::{Outbox, Reader, Writer, count, heartbeat};

pub fn reduce<S: MetricSpace>(
    context: &Context<S>,
    layout: &CellLayout<S::Keys>,
    pass: Pass,
    input: &mut Reader,
    output: &mut Writer,
) -> Result<()> {
    let space = &context.space;
    let (mut members, mut probes) = (
        Block::new(space, &layout.keys),
        Block::new(space, &layout.keys),
    );
    let mut joiner = Joiner {
        context,
        layout,
        pass,
        searched: Outbox::of_kind(ROUTED),
        refiner: space.refiner(&context.plan.measure.bounds, layout.threshold),
        pairs: PairWriter::new(&context.plan),
        output,
    };
    let mut current = None;
    while let Some(key) = input.peek_key()? {
        if !ROUTED.has_key(&key) {
            let line = input.next_line()?.expect("just peeked");
            match line.get(PAIRS)? {
                Some(pairs) => joiner.pairs.forward(joiner.output, &pairs)?,
                None => joiner.output.forward(line)?,
            }
            continue;
        }
        let (block, role) = Routes::parse_key(&key)?;
        ensure!(current <= Some(block), "the join's input is not sorted");
        // A hashed shard of a tiny cell may have no members.
        if current.replace(block) != Some(block) {
            members.clear();
            members.index();
        }
        let mut probe_bytes = 0;
        while let Some(records) = input.next_value_in(&key, ROUTED)? {
            for routed in records.iter_as::<Routed<&Bytes>>() {
                let Routed { tag, packed } = routed?;
                if role == Role::Member {
                    members.push(tag, packed);
                    continue;
                }
                probe_bytes += tag.label.heap_bytes() + packed.len();
                probes.push(tag, packed);
                if context.room.is_chunk(probes.len(), probe_bytes) {
                    joiner.receive(&members, &mut probes)?;
                    probe_bytes = 0;
                }
            }
        }
        match role {
            Role::Member => joiner.settle(&mut members)?,
            Role::Probe => joiner.receive(&members, &mut probes)?,
        }
    }
    joiner.finish()
}

pub(super) struct Joiner<'a, S: MetricSpace> {
    pub context: &'a Context<S>,
    pub layout: &'a CellLayout<S::Keys>,
    pub pass: Pass,
    pub refiner: S::Refiner<'a>,
    pub pairs: PairWriter<'a>,
    /// The records, on their way from the near pass to the far one.
    pub searched: Outbox<'a, Routed<ByteBuf>>,
    pub output: &'a mut Writer,
}

impl<S: MetricSpace> Joiner<'_, S> {
    /// Indexes a block's members, and joins them with each other.
    fn settle(&mut self, members: &mut Block<S, Tag>) -> Result<()> {
        members.index();
        match (self.pass, self.context.plan.join.is_self_join) {
            (Pass::Pairs, true) => {
                let records = members.len() as u64;
                count("candidates", records * records.saturating_sub(1) / 2);
                self.join(members, None)
            }
            (Pass::Near, true) => self.seek_nearest(members, members),
            (Pass::Near, false) => members
                .records()
                .try_for_each(|(tag, packed)| self.pass_on(tag, packed)),
            _ => Ok(()),
        }
    }

    /// Joins a chunk of probes with the members, and empties it.
    fn receive(&mut self, members: &Block<S, Tag>, probes: &mut Block<S, Tag>) -> Result<()> {
        probes.index();
        count("candidates", members.len() as u64 * probes.len() as u64);
        match self.pass {
            Pass::Pairs => self.join(members, Some(probes))?,
            Pass::Near | Pass::Far => self.seek_nearest(members, probes)?,
        }
        probes.clear();
        Ok(())
    }

    fn join(&mut self, members: &Block<S, Tag>, probes: Option<&Block<S, Tag>>) -> Result<()> {
        let radius = self
            .layout
            .keys
            .radius_under(&self.context.plan.measure.bounds);
        members.for_each_candidate(probes, radius, |probe, member| {
            // The probe came for another shard of this block. This pair meets in the probe's own block.
            if probes.is_some()
                && !member
                    .tag
                    .shard
                    .is_some_and(|target| receives(target, probe.tag.shard))
            {
                return Ok(());
            }
            let probe_is_left = match probe.tag.shard {
                Some(_) => probe.tag.label.row < member.tag.label.row,
                None => self.layout.member_side == Side::Right,
            };
            let (left, right) = if probe_is_left {
                (probe, member)
            } else {
                (member, probe)
            };
            if let Some(distance) = self.refiner.matches(left.record, right.record) {
                self.pairs
                    .push(self.output, &left.tag.label, &right.tag.label, distance)?;
                if let Some(tighter) = self.pairs.distance_to_beat() {
                    self.refiner
                        .set_threshold(tighter.min(self.layout.threshold));
                }
            }
            let funnel = self.refiner.funnel();
            if funnel.offered.is_multiple_of(64) {
                heartbeat(|| format!("{} pairs found", with_commas(funnel.matched)))?;
            }
            Ok(())
        })?;
        heartbeat(|| "joining".into())
    }

    fn finish(mut self) -> Result<()> {
        let funnel = *self.refiner.funnel();
        for bound in &self.context.plan.measure.bounds {
            match bound {
                Bound::Dual => count("left after dual", funnel.offered),
                Bound::Mass => count("left after mass", funnel.after_mass),
                Bound::Projection => count("left after projection", funnel.after_projection),
                Bound::Reduction => count("left after reduction", funnel.after_reduction),
                Bound::Independent => count("left after independent", funnel.after_independent),
            }
        }
        count("solves", funnel.after_independent);
        count("solves finished", funnel.solved);
        self.searched.flush(self.output)?;
        self.pairs.finish(self.output)
    }
}
