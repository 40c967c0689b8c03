//! Keys pairs, repeats and records by the range of their row.

use anyhow::Result;

use super::{DETAILED_PAIRS, DetailedPair, HEADER, ITEMS, Item, Order, Pass, for_each_pair};
use crate::answer::listing::listed_in;
use crate::answer::repeats::REPEATS;
use crate::answer::{AnswerPlan, Mode, OutputFormat};
use crate::pairs::Pair;
use crate::partition::row_ranges::RowRanges;
use crate::records::Rows;
use crate::streaming::{Outbox, Reader, Writer, task};

pub fn map(
    plan: &AnswerPlan,
    rows: &Rows,
    Pass { by, print }: Pass,
    input: &mut Reader,
    output: &mut Writer,
) -> Result<()> {
    let reducers = task::reducers()?;
    if print && plan.output.format == OutputFormat::Csv {
        output.emit(HEADER.key("").routed(0, reducers), &())?;
    }
    let (side, mode) = (by.side(plan), plan.output.mode);
    let mut ranges = RowRanges::new(rows.total(side), reducers);
    if plan.join.is_self_join && mode == Mode::Pairs && by == Order::Left {
        ranges = ranges.of_earlier_rows();
    }
    let budget = plan.resources.data_bytes() / 2;
    let mut outbox = Outbox::new(ranges.count(), budget, |range| ranges.key(ITEMS, range));
    let mut send = |item: Item| outbox.send(output, &item, [ranges.of(by.row_of(&item))]);
    let bare = |pair| {
        Item::Pair(DetailedPair {
            pair,
            details: None,
        })
    };

    while let Some(line) = input.next_line()? {
        if let Some(pairs) = line.get(DETAILED_PAIRS)? {
            pairs.try_for_each(|detailed| send(Item::Pair(detailed)))?;
            continue;
        }
        for_each_pair(line, |pair| match mode {
            Mode::Unmatched if plan.join.matches_both_ways() => {
                send(Item::Mark(pair.left.row))?;
                send(Item::Mark(pair.right.row))
            }
            Mode::Unmatched => send(Item::Mark(pair.left.row)),
            Mode::Neighbors(_) if plan.join.matches_both_ways() => {
                let (left, right) = (pair.right.clone(), pair.left.clone());
                send(bare(Pair {
                    left,
                    right,
                    ..pair
                }))?;
                send(bare(pair))
            }
            _ => send(bare(pair)),
        })?;
        if by == Order::Rank {
            continue;
        }
        if let Some(repeats) = line.get(REPEATS)? {
            for repeat in repeats.iter() {
                let repeat = repeat?;
                match mode {
                    _ if repeat.side != side => {}
                    // In a self-join, a record's copy is its match.
                    Mode::Unmatched if plan.join.is_self_join => {
                        send(Item::Mark(repeat.row))?;
                        send(Item::Mark(repeat.first))?;
                    }
                    Mode::Unmatched => send(Item::Mark(repeat.row))?,
                    _ => send(Item::Mark(repeat.first))?,
                }
            }
        }
        for mut record in listed_in(line, side, plan, rows)? {
            record
                .original
                .iter_mut()
                .for_each(|kept| kept.picture = None);
            send(Item::Record(record))?;
        }
    }
    outbox.flush(output)
}
