//! Keys pairs, repeats and records by the range of their row.

use anyhow::Result;

use super::{
    DETAILED_PAIRS, DetailedPair, HEADER, ITEMS, Item, Order, PARTNERS, Pass, for_each_pair,
};
use crate::answer::listing::listed_in;
use crate::answer::repeats::REPEATS;
use crate::answer::{AnswerPlan, Mode, OutputFormat};
use crate::partition::row_ranges::RowRanges;
use crate::records::{Rows, Side};
use crate::streaming::{Outbox, Reader, Writer, task};

pub fn map(
    plan: &AnswerPlan,
    rows: &Rows,
    Pass {
        by,
        print,
        broadcast,
    }: Pass,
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
    let mut partners = Outbox::new(reducers as usize, budget / 2, |reducer| {
        PARTNERS.key("").routed(reducer as u32, reducers)
    });
    let right_side = plan.join.right_side();
    // An item is about a record of `of`, or else a pair.
    let mut send = |of: Option<Side>, item: Item| match of {
        Some(of) if broadcast && of == right_side => {
            partners.send(output, &item, 0..reducers as usize)
        }
        Some(of) if of != side => Ok(()),
        _ => outbox.send(output, &item, [ranges.of(by.row_of(&item))]),
    };
    let bare = |pair| {
        Item::Pair(DetailedPair {
            pair,
            details: None,
        })
    };

    while let Some(line) = input.next_line()? {
        if let Some(pairs) = line.get(DETAILED_PAIRS)? {
            pairs.try_for_each(|detailed| send(None, Item::Pair(detailed)))?;
            continue;
        }
        for_each_pair(line, |pair| match mode {
            Mode::Unmatched if plan.join.matches_both_ways() => {
                send(None, Item::Mark(pair.left.row))?;
                send(None, Item::Mark(pair.right.row))
            }
            Mode::Unmatched => send(None, Item::Mark(pair.left.row)),
            _ => send(None, bare(pair)),
        })?;
        if by == Order::Rank {
            continue;
        }
        if let Some(repeats) = line.get(REPEATS)? {
            for repeat in repeats.iter() {
                let repeat = repeat?;
                match mode {
                    // In a self-join, a record's copy is its match.
                    Mode::Unmatched if plan.join.is_self_join => {
                        send(Some(repeat.side), Item::Mark(repeat.row))?;
                        send(Some(repeat.side), Item::Mark(repeat.first))?;
                    }
                    Mode::Unmatched => send(Some(repeat.side), Item::Mark(repeat.row))?,
                    _ => send(Some(repeat.side), Item::Mark(repeat.first))?,
                }
            }
        }
        let sides = [
            Some(side),
            (broadcast && right_side != side).then_some(right_side),
        ];
        for side in sides.into_iter().flatten() {
            for record in listed_in(line, side, plan, rows)? {
                send(Some(side), Item::Record(record))?;
            }
        }
    }
    partners.flush(output)?;
    outbox.flush(output)
}
