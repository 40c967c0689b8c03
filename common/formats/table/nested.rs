//! Columns such as `meta.url`: members of the objects in a column of JSON Lines or Parquet.

use super::cell::Value;
use super::header::find_column;
use super::{Row, json};

pub struct NestedColumn {
    column: usize,
    /// The keys that lead from that column's object to the value, with dots between them.
    path: String,
}

impl NestedColumn {
    /// The column that a name starts with, if `header` has that and not the whole name.
    pub fn find<'a>(header: impl Iterator<Item = &'a str> + Clone, name: &str) -> Option<Self> {
        if find_column(header.clone(), name).is_some() {
            return None;
        }
        name.rmatch_indices('.').find_map(|(dot, _)| {
            Some(Self {
                column: find_column(header.clone(), &name[..dot])?,
                path: name[dot + 1..].into(),
            })
        })
    }

    #[cfg(feature = "parquet")]
    pub fn outer_column(&self) -> usize {
        self.column
    }

    /// Whether some of the rows have the member, unless none has anything in that column.
    pub fn may_be_in<'a>(&self, rows: impl Iterator<Item = &'a Row> + Clone) -> bool {
        let mut filled =
            rows.filter(|row| row.fault.is_none() && !row.typed(self.column).is_missing());
        filled.clone().next().is_none() || filled.any(|row| self.value_in(row).is_some())
    }

    /// Appends its cell, which is empty where the member is missing.
    pub fn add_to(&self, row: &mut Row) {
        let value = self.value_in(row).unwrap_or("null").to_owned();
        if let Err(error) = json::push_value(row, &value) {
            row.fault = Some(error.to_string());
        }
    }

    fn value_in<'a>(&self, row: &'a Row) -> Option<&'a str> {
        let cell = row.typed(self.column);
        matches!(cell.value, Value::Json).then(|| json::member(cell.text, &self.path))?
    }
}
