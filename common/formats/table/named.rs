//! A table whose columns are chosen by name.

use anyhow::{Result, bail};
use itertools::Itertools;

use super::header::{find_column, find_header, usual};
use super::nested::NestedColumn;
use super::{Cell, DecimalMark, Portion, Row, Table, TableFormat, TableOptions, is_unnamed};
use crate::base::wording::{counted, quoted, quoted_list};
use crate::formats::file::InputFile;

pub struct NamedTable {
    table: Table,
    /// The file's own columns, and then the nested ones.
    header: Vec<String>,
    nested: Vec<NestedColumn>,
    /// The header's cells, with any empty ones at its end.
    fields: usize,
}

impl NamedTable {
    /// Finds the header that has `columns`, or else the likeliest one. Without a header, columns
    /// are named 1, 2, 3 and so on. Unless `whole_rows` is set, other columns may be left out.
    pub fn open(
        file: InputFile,
        format: TableFormat,
        options: &TableOptions,
        columns: &[String],
        whole_rows: bool,
    ) -> Result<Self> {
        let named = if options.header == Some(false) {
            &[]
        } else {
            columns
        };
        let mut table = Table::open_with_columns(file, format, options, named, !whole_rows)?;
        if table.has_header == Some(false) {
            let fields = usual(table.head.make_contiguous(), Row::fields);
            let header = (1..=fields).map(|column| column.to_string()).collect();
            return Ok(Self {
                table,
                header,
                nested: Vec::new(),
                fields,
            });
        }
        match find_header(table.head.make_contiguous(), columns).filter(|_| !columns.is_empty()) {
            Some(titles) => drop(table.head.drain(..titles)),
            None => table.pass_titles(),
        }
        let row = table.head.pop_front().unwrap_or_default();
        if let Some(fault) = &row.fault {
            bail!("has a bad header on line {}: {fault}", row.line);
        }
        let mut header: Vec<String> = row
            .cells()
            .take(row.width())
            .map(|name| name.trim().to_owned())
            .collect();
        let (mut nested, has_objects) = (
            Vec::new(),
            matches!(format, TableFormat::JsonLines | TableFormat::Parquet),
        );
        for name in columns
            .iter()
            .map(|name| name.trim())
            .unique()
            .filter(|_| has_objects)
        {
            let found = NestedColumn::find(row.cells(), name);
            if let Some(column) = found.filter(|column| column.may_be_in(table.head.iter())) {
                header.resize(row.fields() + nested.len(), String::new());
                header.push(name.into());
                nested.push(column);
            }
        }
        Ok(Self {
            table,
            header,
            nested,
            fields: row.fields(),
        })
    }

    /// Empty if the file is.
    pub fn header(&self) -> &[String] {
        &self.header
    }

    /// Likewise, without the nested columns that were asked for.
    pub fn own_header(&self) -> &[String] {
        &self.header[..self.header.len() - self.nested.len()]
    }

    pub fn passed_lines(&self) -> u64 {
        self.table.passed_lines()
    }

    pub fn move_to(&mut self, portion: Portion) -> Result<()> {
        self.table.move_to(portion)
    }

    pub fn decimal_mark(&self) -> DecimalMark {
        self.table.decimal_mark
    }

    /// The column's index in a row. The error lists the columns there are.
    pub fn column(&self, name: &str) -> Result<usize> {
        column_in(&self.header, name)
    }

    /// Whether the column has no name, or is the index of a saved pandas frame.
    pub fn is_index(&self, column: usize) -> bool {
        is_unnamed(&self.header[column]) || self.table.rest.index_columns().contains(&column)
    }

    /// The column's cells in the first rows, but for missing ones.
    pub fn first_cells(&self, column: usize) -> impl Iterator<Item = Cell<'_>> {
        let rows = self.table.head.iter().filter(|row| row.fault.is_none());
        rows.map(move |row| row.typed(column))
            .filter(|cell| !cell.is_missing())
    }

    /// Whether the column's first cells are lists of numbers, such as embeddings.
    pub fn holds_lists_of_numbers(&self, column: usize) -> bool {
        let mut cells = self.first_cells(column).peekable();
        cells.peek().is_some() && cells.all(Cell::is_list_of_numbers)
    }

    /// The commonest length among the column's first lists; of several, the greatest.
    pub fn usual_list_length(&self, column: usize) -> Option<usize> {
        let rows = self.table.head.iter().filter(|row| row.fault.is_none());
        let lengths = rows.filter_map(|row| Some(row.typed(column).numbers()?.count()));
        let counts = lengths.filter(|&length| length > 0).counts().into_iter();
        Some(counts.max_by_key(|&(length, rows)| (rows, length))?.0)
    }

    pub fn describe_columns(&self) -> String {
        describe(&self.header)
    }

    /// Reads the next record; false at the end. One that does not fit the header has a fault.
    pub fn read(&mut self, row: &mut Row) -> Result<bool> {
        if !self.table.read(row)? {
            return Ok(false);
        }
        let expected = self.own_header().len();
        if row.fault.is_none() && (row.fields() < expected || row.width() > self.fields) {
            row.fault = Some(format!(
                "the row has {}, but the table has {}",
                counted(row.fields(), "field"),
                counted(expected, "column")
            ));
        }
        self.nested.iter().for_each(|column| column.add_to(row));
        Ok(true)
    }
}

pub(super) fn column_in(header: &[String], name: &str) -> Result<usize> {
    let Some(column) = find_column(header.iter().map(String::as_str), name.trim()) else {
        bail!("has no column {}; {}", quoted(name), describe(header));
    };
    if header[column + 1..].contains(&header[column]) {
        bail!("has two columns named {}; rename one", quoted(name));
    }
    Ok(column)
}

fn describe(header: &[String]) -> String {
    match header {
        [] => "it is empty".into(),
        [only] => format!(
            "its one column is {} (or use --no-header, if that is a record)",
            quoted(only)
        ),
        _ => format!("its columns are {}", quoted_list(header)),
    }
}
