//! Which columns of a table are the triples, and what a row holds.

use anyhow::{Result, bail, ensure};

use crate::base::wording::counted;
use crate::formats::table::{DecimalMark, Row, Table, is_number, is_unnamed};
use crate::ingest::Source;

/// Leaves room to add up any number of rows.
const LARGEST_WEIGHT: f64 = 1e280;

#[derive(Clone, Copy)]
pub struct Columns {
    id: usize,
    feature: usize,
    weight: usize,
}

impl Columns {
    /// Those that the user names, those named `id`, `feature` and `weight`, or else the first ones.
    pub fn pass_header(table: &mut Table, source: &Source) -> Result<Self> {
        let Some(first) = table.first_row().filter(|row| row.fault.is_none()) else {
            return Self::choose([None; 3], 0..3);
        };
        let width = first.width();
        // Without a header, columns are named 1, 2, 3 and so on.
        let weight_number = source.weight.as_ref().and_then(|name| name.parse().ok());
        let weight_number = weight_number.filter(|number| (1..=width).contains(number));
        let has_names = source.id.is_some() || (source.weight.is_some() && weight_number.is_none());
        let is_words = width > 2 && !is_number(first.cell(weight_number.unwrap_or(3) - 1));
        if !table.has_header.unwrap_or(is_words || has_names) {
            ensure!(
                !has_names,
                "has no header in which to find the --id or --weight column"
            );
            return Self::choose(
                [None, None, weight_number.map(|number| number - 1)],
                0..width.max(3),
            );
        }
        let column = |given: &Option<String>, usual| match given {
            Some(name) => table.column(name).map(Some),
            None => Ok(table.column(usual).ok()),
        };
        let named = [
            column(&source.id, "id")?,
            column(&None, "feature")?,
            column(&source.weight, "weight")?,
        ];
        // Parquet has a frame's index last. One with a name is the id, and one without row numbers.
        let (unnamed, index): (Vec<_>, Vec<_>) = (table.index_columns().into_iter())
            .partition(|&column| is_unnamed(first.cell(column)) && width > 3);
        let others =
            (0..width).filter(|column| !unnamed.contains(column) && !index.contains(column));
        let columns = Self::choose(named, index.iter().copied().chain(others));
        table.read(&mut Row::default())?;
        columns
    }

    /// Fills the gaps in `named` from the columns of `all` that are left, in order.
    fn choose(named: [Option<usize>; 3], all: impl Iterator<Item = usize>) -> Result<Self> {
        let mut others = all.filter(|&column| !named.contains(&Some(column)));
        let [Some(id), Some(feature), Some(weight)] =
            named.map(|column| column.or_else(|| others.next()))
        else {
            bail!("has fewer than the three columns id, feature and weight");
        };
        ensure!(
            named[2].is_some() || others.next().is_none(),
            "has more than three columns, so name the weight with --weight COLUMN \
             (or give its number, if there is no header)"
        );
        Ok(Self {
            id,
            feature,
            weight,
        })
    }
}

/// `fields` is the length of the first good row, which the others must share.
pub fn parse<'a>(
    row: &'a Row,
    Columns {
        id,
        feature,
        weight,
    }: Columns,
    fields: &mut Option<usize>,
    mark: DecimalMark,
) -> Result<(&'a str, &'a str, f64), String> {
    if let Some(fault) = &row.fault {
        return Err(fault.clone());
    }
    if row.fields() < 3 || fields.is_some_and(|fields| row.width() > fields) {
        let expected = fields.unwrap_or(3);
        return Err(format!(
            "the row has {}, not {expected}; triples are id, feature and weight",
            counted(row.fields(), "field")
        ));
    }
    let (id, feature) = (row.cell(id).trim(), row.cell(feature).trim());
    match row.typed(weight).number(mark) {
        _ if id.is_empty() => Err("the id is empty".into()),
        _ if feature.is_empty() => Err("the feature is empty".into()),
        Ok(weight) if weight.abs() <= LARGEST_WEIGHT => {
            fields.get_or_insert(row.fields());
            Ok((id, feature, weight))
        }
        Ok(weight) => Err(format!(
            "the weight is {weight:e}, not a finite number below {LARGEST_WEIGHT:e}"
        )),
        Err(reason) => Err(format!("the weight {reason}")),
    }
}
