//! The job `groups`, for `--groups` and `--unique`: the chain's one sequential step.
//!
//! Its one reducer gets the records, which wait on disk, then the repeats, then the pairs in order.
//! For photos, the jobs `candidates` and `confirm` come first, and its pairs are those they confirm.

pub mod candidates;
pub mod confirm;
mod forest;
mod known;

use anyhow::{Result, ensure};

use self::forest::Forest;
pub(super) use self::forest::Groups;
use self::known::{KNOWN_MATCHES, KnownGroups};
use super::Mode;
use super::distinct::check_room;
use super::listing::{Listed, listed_in};
use super::print::Printer;
use super::repeats::{REPEATS, Repeat};
use super::shards::DroppedWriter;
use super::sort::for_each_pair;
use crate::answer::AnswerPlan;
use crate::base::Resources;
use crate::base::wording::with_commas;
use crate::pairs::Pair;
use crate::partition::row_ranges::RowRanges;
use crate::records::{Label, Rows, Side};
use crate::streaming::sorter::{Keyed, Sorted, Sorter};
use crate::streaming::{Kind, Line, Outbox, Pack, Reader, Spool, Writer, count, heartbeat};

pub const GROUPS_COUNTER: &str = "groups";
/// Counts the pairs of photos that turned out to be different pictures.
pub const UNCONFIRMED_COUNTER: &str = "unconfirmed pairs";
/// The number of the first row follows.
const RECORDS: Kind<Vec<Listed>> = Kind::new('C');
/// The range of the first rows follows.
pub(super) const MATCHES: Kind<Pack<Match>> = Kind::new('N');
/// Each is a photo that is kept, and a copy of it.
const COPIES: Kind<Pack<Match>> = Kind::new('Y');
const _: () = assert!(KNOWN_MATCHES.sorts_before(MATCHES));
const _: () = assert!(RECORDS.sorts_before(REPEATS) && REPEATS.sorts_before(MATCHES));

/// Two rows.
pub(super) type Match = [u32; 2];

/// Refuses more records than the reducer could hold.
pub fn check_size(plan: &AnswerPlan, records: u64) -> Result<()> {
    let most = u64::from(u32::MAX);
    ensure!(
        records <= most,
        "groups take up to {} records",
        with_commas(most)
    );
    let for_photos = plan
        .input
        .photos()
        .map_or(0.0, |_| candidates::BYTES_PER_RECORD);
    let for_known = if plan.has_known() {
        known::BYTES_PER_RECORD
    } else {
        0.0
    };
    check_room(
        &plan.resources,
        records,
        forest::BYTES_PER_RECORD + for_photos + for_known,
        "grouping",
    )
}

/// How many records take part. The report does without groups where there can be none.
fn grouped_records(plan: &AnswerPlan, rows: &Rows) -> u64 {
    let total = rows.total(Side::Left);
    if plan.output.has_groups(&plan.join) && check_size(plan, total).is_ok() {
        total
    } else {
        0
    }
}

/// Keys lines for [`form`].
pub(super) struct Sender<'a> {
    plan: &'a AnswerPlan,
    rows: &'a Rows,
    records: u64,
    ranges: RowRanges,
    outbox: Outbox<'a, Match>,
    known_ranges: RowRanges,
    known: Outbox<'a, (Label, u32)>,
}

impl<'a> Sender<'a> {
    pub fn new(plan: &'a AnswerPlan, rows: &'a Rows) -> Self {
        let records = grouped_records(plan, rows);
        let ranges = RowRanges::new(records, 1);
        let key = move |range| ranges.key(MATCHES, range);
        let budget = plan.resources.data_bytes() / 3;
        let outbox = Outbox::new(ranges.count(), budget, key);
        let known_ranges = RowRanges::new(rows.first_mirrored().unwrap_or(0), 1);
        let known_key = move |range| known_ranges.key(KNOWN_MATCHES, range);
        Self {
            plan,
            rows,
            records,
            ranges,
            outbox,
            known_ranges,
            known: Outbox::new(known_ranges.count(), budget, known_key),
        }
    }

    pub fn send(&mut self, line: Line, output: &mut Writer) -> Result<()> {
        if self.records == 0 {
            return Ok(());
        }
        if line.is(REPEATS) {
            output.forward(line)?;
        }
        let mut send = |rows: Match, output: &mut Writer| {
            self.outbox
                .send(output, &rows, [self.ranges.of(rows[0].into())])
        };
        if self.plan.input.photos().is_none() {
            for_each_pair(line, |Pair { left, right, .. }| {
                match self.rows.unmirrored(self.plan.join.right_side(), right.row) {
                    (Side::Left, later) => send([left.row as u32, later as u32], output),
                    (Side::Right, row) => {
                        let range = self.known_ranges.of(row);
                        self.known.send(output, &(right, left.row as u32), [range])
                    }
                }
            })?;
        } else if let Some(copies) = line.get(COPIES)? {
            copies.try_for_each(|rows| send(rows, output))?;
        }
        let records = listed_in(line, Side::Left, self.plan, self.rows)?;
        match records.first() {
            Some(first) => output.emit(RECORDS.key(format!("{:08x}", first.label.row)), &records),
            None => Ok(()),
        }
    }

    pub fn finish(mut self, output: &mut Writer) -> Result<()> {
        self.known.flush(output)?;
        self.outbox.flush(output)
    }
}

pub fn map(plan: &AnswerPlan, rows: &Rows, input: &mut Reader, output: &mut Writer) -> Result<()> {
    // Hadoop ignores what a reducer without input writes, such as a header.
    output.emit(RECORDS, &Vec::new())?;
    let mut sender = Sender::new(plan, rows);
    while let Some(line) = input.next_line()? {
        sender.send(line, output)?;
    }
    sender.finish(output)
}

pub fn reduce(
    plan: &AnswerPlan,
    rows: &Rows,
    input: &mut Reader,
    output: &mut Writer,
) -> Result<()> {
    let Formed {
        groups,
        mut known,
        mut records,
    } = form(plan, rows, input)?;
    let mut next_known = known.names()?;
    let leads_new_group = |row| groups.leader(row) == row && known.place(row).is_none();
    if plan.output.shards.is_some() {
        let is_kept = |row| leads_new_group(row) && !rows.was_skipped(Side::Left, row);
        let mut dropped = DroppedWriter::new(plan);
        while let Some(listed) = records.next_value(RECORDS)? {
            heartbeat(|| "listing the records".into())?;
            for record in listed {
                dropped.add(is_kept(record.label.row), record, output)?;
            }
        }
        return dropped.finish(output);
    }
    let mut printer = Printer::new(plan, rows);
    printer.header(output)?;
    let mut members = Sorter::new(plan.resources.data_bytes() / 4);
    while let Some(listed) = records.next_value(RECORDS)? {
        heartbeat(|| "listing the records".into())?;
        for record in listed {
            let (row, leader) = (record.label.row, groups.leader(record.label.row));
            match plan.output.mode {
                Mode::Unique if !leads_new_group(row) => {}
                Mode::Unique if plan.output.show => match record.json() {
                    Some(line) => printer.whole_line(line, output)?,
                    None => printer.texts(record.cells()).end(output)?,
                },
                Mode::Unique => printer.id(&record.label).end(output)?,
                _ if groups.size(row) == 0 => {}
                _ => {
                    let heap_bytes = record.heap_bytes();
                    // Known groups come first, as their first records would.
                    let place = known.place(leader).unwrap_or(u32::MAX);
                    members.push(
                        Keyed((place, leader, leader != row, row), record),
                        heap_bytes,
                    )?;
                }
            }
        }
    }

    let (mut name, mut named) = (Label::default(), 0);
    for member in members.finish() {
        let Keyed((_, leader, is_follower, _), record) = member?;
        let is_known = known.place(leader).is_some();
        if !is_follower {
            name = if is_known {
                next_known()?
            } else {
                record.label.clone()
            };
            named += 1;
        }
        printer
            .id(&record.label)
            .id(&name)
            .number(groups.size(leader));
        if plan.has_known() {
            printer.text(if is_known { "known" } else { "new" });
        }
        printer.texts(record.cells()).end(output)?;
    }
    if named > 0 {
        count(GROUPS_COUNTER, named);
    }
    printer.finish();
    Ok(())
}

pub(super) struct Formed {
    pub groups: Groups,
    known: KnownGroups,
    /// The lines that list the records.
    records: Reader,
}

/// Reads what a [`Sender`] wrote, and stops at any other key.
pub(super) fn form(plan: &AnswerPlan, rows: &Rows, input: &mut Reader) -> Result<Formed> {
    let transitive = plan.output.mode == Mode::Groups { transitive: true };
    let mut forest = Forest::new(grouped_records(plan, rows) as u32, transitive);
    let mut known = KnownGroups::new(if plan.has_known() {
        rows.total(Side::Left) as usize
    } else {
        0
    })?;
    let mut records = Spool::new()?;
    while let Some(key) = input.peek_key()? {
        heartbeat(|| "forming groups".into())?;
        if KNOWN_MATCHES.has_key(&key) {
            known.add_range(&plan.resources, &key, input, &mut forest)?;
        } else if RECORDS.has_key(&key) {
            while let Some(line) = input.next_in(&key)? {
                records.writer.forward(line)?;
            }
        } else if REPEATS.has_key(&key) {
            while let Some(line) = input.next_in(&key)? {
                for repeat in line.decode(REPEATS)?.iter() {
                    let Repeat { row, first, .. } = repeat?;
                    forest.add_repeat(row as u32, first as u32);
                }
            }
        } else if MATCHES.has_key(&key) {
            for ordered in sorted_matches(&plan.resources, &key, input)? {
                let both @ [earlier, later] = ordered?;
                match both.iter().any(|&row| known.place(row.into()).is_some()) {
                    true => both.into_iter().for_each(|row| forest.mark_matched(row)),
                    false => forest.add_match(earlier, later),
                }
            }
        } else {
            break;
        }
    }
    Ok(Formed {
        groups: forest.finish(),
        known,
        records: records.reader()?,
    })
}

fn sorted_matches(resources: &Resources, key: &str, input: &mut Reader) -> Result<Sorted<Match>> {
    let mut matches = Sorter::new(resources.data_bytes() / 4);
    while let Some(line) = input.next_in(key)? {
        heartbeat(|| "sorting the pairs".into())?;
        line.decode(MATCHES)?
            .try_for_each(|rows| matches.push(rows, 0))?;
    }
    Ok(matches.finish())
}
