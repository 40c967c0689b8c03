//! Sorts a range's items, and goes through them row by row.

use anyhow::Result;

use super::partners::{Partners, Shown};
use super::{
    DETAILED_PAIRS, DetailedPair, Details, HEADER, ITEMS, Item, Order, PARTNERS, Pass, WORST_SCORE,
};
use crate::answer::listing::Listed;
use crate::answer::print::Printer;
use crate::answer::{AnswerPlan, Mode};
use crate::pairs::Pair;
use crate::records::Rows;
use crate::streaming::sorter::{Keyed, Sorted, Sorter};
use crate::streaming::{Outbox, Reader, Writer};

type Placed = Keyed<[u64; 3], Item>;

pub fn reduce(
    plan: &AnswerPlan,
    rows: &Rows,
    pass: Pass,
    input: &mut Reader,
    output: &mut Writer,
) -> Result<()> {
    let mut printer = Printer::new(plan, rows);
    let mut outbox = Outbox::of_kind(DETAILED_PAIRS);
    let (mut partners, scale) = (Partners::default(), plan.join.scoring.scale);
    let mut worst = scale.perfect();
    while let Some(key) = input.peek_key()? {
        if PARTNERS.has_key(&key) {
            for item in input.next_value(PARTNERS)?.expect("just peeked").iter() {
                partners.add(item?);
            }
            continue;
        }
        if HEADER.has_key(&key) {
            while input.next_in(&key)?.is_some() {}
            printer.header(output)?;
            continue;
        }
        let items = sorted(plan, pass.by, &key, input)?;
        if plan.output.mode == Mode::Unmatched {
            print_unmarked(items, &mut printer, output)?;
        } else if pass.print {
            for_each_listed(
                plan,
                pass.by,
                items,
                |DetailedPair { pair, details }, own| {
                    let carried = |end: usize| {
                        details
                            .as_ref()
                            .map_or_else(Shown::default, |both| both[end].shown())
                    };
                    let shown = match (pass.by, pass.broadcast) {
                        (_, true) if plan.join.is_self_join => {
                            [pair.left.row, pair.right.row].map(|row| partners.get(row))
                        }
                        (_, true) => [own.shown(), partners.get(pair.right.row)],
                        (Order::Rank, _) => [carried(0), carried(1)],
                        _ => [own.shown(), carried(1)],
                    };
                    print_pair(plan, &pair, shown, &mut printer)?.end(output)
                },
            )?;
        } else {
            for_each_listed(plan, pass.by, items, |mut detailed, own| {
                worst = scale.worse(worst, detailed.pair.score);
                if plan.output.has_details() && pass.by != Order::Rank {
                    let end = usize::from(pass.by == Order::Right);
                    detailed.details.get_or_insert_default()[end] = own.clone();
                }
                outbox.send(output, &detailed, [0])
            })?;
        }
    }
    if pass.print {
        printer.finish();
    } else {
        output.emit(WORST_SCORE, &worst)?;
    }
    outbox.flush(output)
}

/// Within a row come its marks, then its record, then its pairs.
fn sorted(plan: &AnswerPlan, by: Order, key: &str, input: &mut Reader) -> Result<Sorted<Placed>> {
    const PAIRS_FROM: u64 = 2;
    let scale = plan.join.scoring.scale;
    let is_ranked = matches!(plan.output.mode, Mode::Neighbors(_)) && by == Order::Left;
    let mut sorter = Sorter::new(plan.resources.data_bytes() / 2);
    while let Some(line) = input.next_in(key)? {
        for item in line.decode(ITEMS)?.iter() {
            let item = item?;
            let row = by.row_of(&item);
            let (place, heap_bytes) = match &item {
                Item::Mark(_) => ([row, 0, 0], 0),
                Item::Record(record) => ([row, 1, 0], record.heap_bytes()),
                Item::Pair(detailed @ DetailedPair { pair, .. }) => {
                    let (left, right) = (pair.left.row, pair.right.row);
                    let place = match by {
                        Order::Rank => [scale.rank(pair.score), left, right],
                        _ if is_ranked => [row, PAIRS_FROM + scale.rank(pair.score), right],
                        Order::Left => [row, PAIRS_FROM, right],
                        Order::Right => [row, PAIRS_FROM, left],
                    };
                    (place, detailed.heap_bytes())
                }
            };
            sorter.push(Keyed(place, item), heap_bytes)?;
        }
    }
    Ok(sorter.finish())
}

/// Visits the pairs that stay in the answer, each with the details of the row it was sorted by.
fn for_each_listed(
    plan: &AnswerPlan,
    by: Order,
    items: Sorted<Placed>,
    mut visit: impl FnMut(DetailedPair, &Details) -> Result<()>,
) -> Result<()> {
    let places = match (plan.output.mode, by) {
        (Mode::Top(count), Order::Rank) | (Mode::Neighbors(count), Order::Left) => count,
        _ => u64::MAX,
    };
    let (mut row, mut details, mut taken) = (0, Details::default(), 0);
    for item in items {
        let Keyed(_, item) = item?;
        if by.row_of(&item) != row {
            (row, details, taken) = (by.row_of(&item), Details::default(), 0);
        }
        match item {
            Item::Mark(_) => details.repeats += 1,
            Item::Record(Listed { original, .. }) => {
                details.text = original.map(|original| original.text).unwrap_or_default();
            }
            Item::Pair(_) if taken == places => {}
            Item::Pair(detailed) => {
                taken += 1;
                visit(detailed, &details)?;
            }
        }
    }
    Ok(())
}

fn print_pair<'p>(
    plan: &AnswerPlan,
    pair: &Pair,
    [left, right]: [Shown; 2],
    printer: &'p mut Printer,
) -> Result<&'p mut Printer> {
    printer.id(&pair.left).id(&pair.right).score(pair.score);
    if plan.output.distinct {
        printer.number(1 + left.repeats).number(1 + right.repeats);
    }
    if plan.output.shows_both_rows() {
        printer.both_rows([
            serde_json::from_str(left.text)?,
            serde_json::from_str(right.text)?,
        ]);
    } else if plan.output.show {
        printer.text(left.text).text(right.text);
    }
    Ok(printer)
}

fn print_unmarked(items: Sorted<Placed>, printer: &mut Printer, output: &mut Writer) -> Result<()> {
    let mut marked = None;
    for item in items {
        match item?.1 {
            Item::Mark(row) => marked = Some(row),
            Item::Record(record) if marked != Some(record.label.row) => {
                printer
                    .id(&record.label)
                    .texts(record.cells())
                    .end(output)?;
            }
            _ => {}
        }
    }
    Ok(())
}

impl Details {
    fn shown(&self) -> Shown<'_> {
        let (repeats, text) = (self.repeats, &*self.text);
        Shown { repeats, text }
    }
}

impl DetailedPair {
    fn heap_bytes(&self) -> usize {
        let details = self.details.iter().flat_map(|both| both.iter());
        let texts: usize = details.map(|details| details.text.len() + 64).sum();
        self.pair.left.heap_bytes() + self.pair.right.heap_bytes() + texts
    }
}
