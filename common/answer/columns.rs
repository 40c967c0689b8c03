//! The names and types of the answer's columns.

use super::{AnswerPlan, Mode, OutputFormat};
use crate::records::{Rows, Side};

pub struct Column {
    pub name: String,
    #[cfg_attr(not(feature = "parquet"), allow(dead_code))]
    pub holds: ColumnType,
}

#[derive(Clone, Copy)]
pub enum ColumnType {
    Integer,
    Score,
    Text,
}

pub fn of(plan: &AnswerPlan, rows: &Rows) -> Vec<Column> {
    use ColumnType::{Integer, Score, Text};

    let (settings, other) = (&plan.output, plan.join.right_side());
    let ids_of = |sides: &[Side]| match sides.iter().any(|&side| rows.has_text_ids(side)) {
        true => Text,
        false => Integer,
    };
    let id = ("id", ids_of(&[Side::Left]));
    let mut own = match settings.mode {
        Mode::Groups { .. } => vec![
            id,
            ("group", ids_of(&[Side::Left, other])),
            ("size", Integer),
        ],
        Mode::Unique if settings.show => vec![],
        Mode::Unique | Mode::Unmatched => vec![id],
        _ => vec![
            ("left", id.1),
            ("right", ids_of(&[other])),
            ("score", Score),
        ],
    };
    if matches!(settings.mode, Mode::Groups { .. }) && plan.has_known() {
        own.push(("kind", Text));
    }
    if settings.mode.lists_pairs() && settings.distinct {
        own.extend([("left_count", Integer), ("right_count", Integer)]);
    }
    let own = own
        .into_iter()
        .map(|(name, holds)| (name.to_owned(), holds));
    let shown = shown_names(plan, rows).into_iter().map(|name| (name, Text));
    let mut columns = Vec::from_iter(own.chain(shown).map(|(name, holds)| Column { name, holds }));
    let is_table = settings.mode.copies_rows(settings.show);
    if !is_table || matches!(settings.format, OutputFormat::Jsonl | OutputFormat::Parquet) {
        tell_apart(&mut columns);
    }
    columns
}

fn shown_names(plan: &AnswerPlan, rows: &Rows) -> Vec<String> {
    let of_side = |side: Side| {
        let names = original_names(plan, rows, side).into_iter();
        names.map(move |name| format!("{}_{name}", side.name()))
    };
    match &plan.output {
        settings if !settings.show => Vec::new(),
        settings if settings.shows_both_rows() => {
            of_side(Side::Left).chain(of_side(Side::Right)).collect()
        }
        settings if settings.mode.lists_pairs() => vec!["left_text".into(), "right_text".into()],
        _ => original_names(plan, rows, Side::Left),
    }
}

/// A table of histograms may come without a header.
pub fn original_names(plan: &AnswerPlan, rows: &Rows, side: Side) -> Vec<String> {
    match (
        rows.header(side).unwrap_or(&[]),
        plan.input.payload.histogram_bins(),
    ) {
        ([], Some(bins)) => (1..=bins + 1).map(|column| column.to_string()).collect(),
        (header, _) => header.to_vec(),
    }
}

/// Numbers a name that an earlier column has: a table's own `id` becomes `id_2`.
fn tell_apart(columns: &mut [Column]) {
    let mut taken = foldhash::HashSet::default();
    for Column { name: own, .. } in columns {
        let numbered = (2..).map(|number| format!("{own}_{number}"));
        let mut names = [own.clone()].into_iter().chain(numbered);
        let free = names.find(|name| taken.insert(name.clone()));
        drop(names);
        *own = free.expect("the numbers never end");
    }
}
