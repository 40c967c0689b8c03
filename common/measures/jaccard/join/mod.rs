//! The join's reducer: task by task, holds a block of members and streams probes past them.
//!
//! Members that do not fit wait on disk for another pass, and so then do the probes.

mod block;
mod matcher;
mod overlap;
mod search;

use anyhow::Result;

use self::block::Block;
use self::matcher::{Fate, Matcher};
use self::search::Probe;
use super::layout::Layout;
use super::order::Order;
use super::route::{ROUTED, Role, Routed, parse_key};
use super::{JaccardPlan, Threshold, member_side};
use crate::streaming::{Pack, Reader, Shelf, Writer, count};

type Sets = Pack<Routed<'static>>;

pub fn reduce(plan: &JaccardPlan, input: &mut Reader, output: &mut Writer) -> Result<()> {
    let (layout, order) = (Layout::load()?, Order::load()?);
    let mut joiner = Joiner {
        plan,
        order: &order,
        matcher: Matcher::new(plan, output),
    };
    while let Some(key) = input.peek_key()? {
        let (task, _) = parse_key(&key)?;
        joiner.join_task(
            layout.tasks[task].tile.is_on_diagonal,
            &mut |role| match input.peek_key()? {
                Some(key) if parse_key(&key)? == (task, role) => input.next_value(ROUTED),
                _ => Ok(None),
            },
        )?;
    }
    joiner.matcher.finish()
}

/// Gives the next sets in a role. The members come first.
type Source<'a> = &'a mut dyn FnMut(Role) -> Result<Option<Sets>>;

struct Joiner<'a> {
    plan: &'a JaccardPlan,
    order: &'a Order,
    matcher: Matcher<'a>,
}

impl Joiner<'_> {
    fn join_task(&mut self, is_on_diagonal: bool, source: Source) -> Result<()> {
        let mut waiting = self.pass(is_on_diagonal, source)?;
        while let Some(Waiting {
            mut members,
            mut probes,
        }) = waiting
        {
            count("further passes", 1);
            let mut readers = [members.reader()?, probes.reader()?];
            waiting = self.pass(is_on_diagonal, &mut |role| {
                readers[role as usize].next_value(ROUTED)
            })?;
        }
        Ok(())
    }

    /// Joins the first members with all else, and returns what is left to join.
    fn pass(&mut self, is_on_diagonal: bool, source: Source) -> Result<Option<Waiting>> {
        let mut block = Block::new(Threshold::of(self.plan), self.order, member_side(self.plan));
        // Places in a block have 32 bits.
        let room = (self.plan.resources.data_bytes() / 4 * 3).min(u32::MAX as usize);
        while block.bytes() < room
            && let Some(sets) = source(Role::Member)?
        {
            sets.iter_as()
                .try_for_each(|set| set.map(|set| block.push(set)))?;
        }
        self.settle(&mut block, is_on_diagonal)?;

        let mut waiting = None;
        while let Some(sets) = source(Role::Member)? {
            for set in sets.iter_as::<Routed>() {
                let mut set = set?;
                let fate = match is_on_diagonal {
                    true => self.probe(&block, &set)?,
                    false => Fate::so_far(false),
                };
                if fate != Fate::Done {
                    set.is_dropped = fate == Fate::Dropped;
                    Waiting::in_slot(&mut waiting)?.members.add(&set)?;
                }
            }
        }
        while let Some(sets) = source(Role::Probe)? {
            for set in sets.iter_as::<Routed>() {
                let set = set?;
                self.probe(&block, &set)?;
                waiting
                    .iter_mut()
                    .try_for_each(|waiting| waiting.probes.add(&set))?;
            }
        }
        // Each record seeks its own matches, among the later members too.
        if let Some(waiting) = waiting
            .as_mut()
            .filter(|_| is_on_diagonal && self.seeks_each())
        {
            for member in &block.members {
                waiting.probes.add(&Routed {
                    cluster: member.cluster,
                    label: member.label.clone(),
                    is_dropped: false,
                    set: block.set(member),
                })?;
            }
        }
        Ok(waiting)
    }

    fn seeks_each(&self) -> bool {
        self.plan.join.pairs_of_each().is_some()
    }

    /// Lists a block's members, and joins them with each other if the tile asks for that.
    fn settle(&mut self, block: &mut Block, is_on_diagonal: bool) -> Result<()> {
        block.prepare();
        self.matcher.fates.clear();
        let seeks_earlier = is_on_diagonal && !self.seeks_each();
        for group in 0..block.groups.len() {
            let members = block.groups[group].members.clone();
            for member in members.clone() {
                let fate = match seeks_earlier {
                    true => self.probe_member(block, group, member)?,
                    false => Fate::so_far(false),
                };
                self.matcher.fates.push(fate);
                if fate != Fate::Done {
                    block.list(group, member);
                }
            }
            for member in members.filter(|_| is_on_diagonal && !seeks_earlier) {
                self.probe_member(block, group, member)?;
            }
        }
        Ok(())
    }

    fn probe_member(&mut self, block: &Block, group: usize, member: usize) -> Result<Fate> {
        let member = &block.members[member];
        let probe = Probe {
            set: block.set(member),
            member: Some(member),
        };
        let fate = Fate::so_far(member.is_dropped);
        (self.matcher).add(block, &block.groups[group], &member.label, probe, fate)
    }

    fn probe(&mut self, block: &Block, routed: &Routed) -> Result<Fate> {
        let (set, fate) = (routed.set, Fate::so_far(routed.is_dropped));
        match block.group_of(routed.cluster) {
            Some(group) => (self.matcher).add(
                block,
                group,
                &routed.label,
                Probe { set, member: None },
                fate,
            ),
            None => Ok(fate),
        }
    }
}

/// The sets of the next pass.
struct Waiting {
    members: Shelf<Routed<'static>>,
    probes: Shelf<Routed<'static>>,
}

impl Waiting {
    /// Most tasks take one pass, and need no files.
    fn in_slot(slot: &mut Option<Self>) -> Result<&mut Self> {
        Ok(match slot {
            Some(waiting) => waiting,
            none => none.insert(Self {
                members: Shelf::new(ROUTED)?,
                probes: Shelf::new(ROUTED)?,
            }),
        })
    }
}
