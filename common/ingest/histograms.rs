//! Tables of `id,mass,mass,...`, MELODY-JOIN's space-separated files among them.

use anyhow::{Result, bail};
use itertools::Itertools;

use super::bin_order;
use crate::base::wording::counted;
use crate::formats::table::{Cell, DecimalMark, Row, Table, is_number, is_unnamed};

/// Counts often fall from the first bin on, so it takes more of them to raise a doubt.
const FEWEST_FALLING_NAMES: usize = 6;
const FEWEST_RISING_NAMES: usize = 3;

pub struct HistogramRow<'a> {
    pub row: &'a Row,
    pub id: &'a str,
    /// As many numbers as there are bins, or why the row is a bad record.
    pub masses: Result<&'a [f64], String>,
    other_columns: &'a [usize],
}

impl HistogramRow<'_> {
    /// The id and then the masses as typed, without any index.
    pub fn shown_in_pair(&self) -> impl Iterator<Item = String> {
        let cells = self.row.shown_cells().take(self.row.width()).enumerate();
        let masses = cells.filter(|(column, _)| !self.other_columns.contains(column));
        let id = [self.id].into_iter().map(String::from);
        id.chain(masses.map(|(_, cell)| cell.into()))
    }
}

pub struct HistogramTable {
    pub table: Table,
    header: Option<Row>,
    /// Several for an index of several levels.
    id_columns: Vec<usize>,
    /// The id's columns and any index.
    other_columns: Vec<usize>,
    bins: usize,
    /// For each bin, its place among this table's masses, unless they are in order.
    places: Option<Vec<usize>>,
    row: Row,
    id: String,
    counts: Vec<u32>,
    masses: Vec<f64>,
}

impl HistogramTable {
    pub fn new(mut table: Table, bins: usize, id: Option<&str>) -> Result<Self> {
        let has_header = match (table.has_header, table.first_row()) {
            (Some(stated), _) => stated,
            (None, Some(first)) => id.is_some() || is_header(first)?,
            (None, None) => false,
        };
        let (mut id_columns, mut other_columns, mut header) = (vec![0], Vec::new(), None);
        if has_header && table.first_row().is_some() {
            id_columns = find_ids(&table, bins, id)?;
            other_columns = table.index_columns();
            table.read(header.insert(Row::default()))?;
        } else if id.is_some() && table.first_row().is_some() {
            bail!("has no header in which to find the --id column");
        }
        other_columns.extend(&id_columns);
        Ok(Self {
            table,
            header,
            id_columns,
            other_columns: other_columns.into_iter().unique().collect(),
            bins,
            places: None,
            row: Row::default(),
            id: String::new(),
            counts: Vec::new(),
            masses: Vec::new(),
        })
    }

    pub fn header(&self) -> Option<&Row> {
        self.header.as_ref()
    }

    /// The header's names of the masses, if there is one for each bin.
    pub fn bin_names(&self) -> Option<Vec<String>> {
        let header = self.header.as_ref()?;
        let columns = (0..header.width()).filter(|column| !self.other_columns.contains(column));
        let names = columns.map(|column| header.cell(column).trim().to_owned());
        Some(names.collect_vec()).filter(|names| names.len() == self.bins)
    }

    /// Gives the masses in the order of `first`, the names of the bins in another table.
    pub fn match_bins(&mut self, first: &[String]) -> Result<()> {
        if let Some(names) = self.bin_names() {
            let places = bin_order::places(first, &names)?;
            self.places = Some(places).filter(|places| !places.is_sorted());
        }
        Ok(())
    }

    pub fn read(&mut self) -> Result<Option<HistogramRow<'_>>> {
        if !self.table.read(&mut self.row)? {
            return Ok(None);
        }
        let parsed = self
            .row
            .fault
            .clone()
            .map_or_else(|| self.parse_masses(), Err);
        self.id.clear();
        for (level, &column) in self.id_columns.iter().enumerate() {
            let separator = if level == 0 { "" } else { "," };
            self.id.extend([separator, &self.row.typed(column).shown()]);
        }
        Ok(Some(HistogramRow {
            row: &self.row,
            id: &self.id,
            other_columns: &self.other_columns,
            masses: parsed.map(|()| self.masses.as_slice()),
        }))
    }

    fn parse_masses(&mut self) -> Result<(), String> {
        let Self {
            row,
            masses,
            other_columns,
            ..
        } = self;
        masses.clear();
        let columns = (0..row.width()).filter(|column| !other_columns.contains(column));
        let cells = columns.map(|column| row.typed(column));
        if *other_columns == [0] && row.counts_after_first(&mut self.counts) {
            masses.extend(self.counts.iter().copied().map(f64::from));
        } else if let Some(list) = cells.clone().exactly_one().ok().and_then(Cell::numbers) {
            fill(masses, list)?;
        } else {
            fill(
                masses,
                cells.map(|cell| cell.number(self.table.decimal_mark)),
            )?;
        }
        if masses.len() != self.bins {
            let is_one_short = masses.len() + 1 == self.bins && self.id_columns == [0];
            let hint = if is_one_short {
                " (the first column is the id)"
            } else {
                ""
            };
            let (found, bins) = (counted(masses.len(), "mass"), counted(self.bins, "bin"));
            return Err(format!("the row has {found}, for {bins}{hint}"));
        }
        if let Some(places) = &self.places {
            *masses = places.iter().map(|&place| masses[place]).collect();
        }
        Ok(())
    }
}

/// The column that the user names, a named index, the column `id`, or else the first.
fn find_ids(table: &Table, bins: usize, id: Option<&str>) -> Result<Vec<usize>> {
    if let Some(name) = id {
        return Ok(vec![table.column(name)?]);
    }
    let header = table.first_row().expect("the caller found one");
    let index = table.index_columns();
    let is_named = index.iter().any(|&column| !is_unnamed(header.cell(column)));
    Ok(match table.column("id") {
        _ if is_named => index,
        Ok(column) => vec![column],
        // Every other column is needed for the masses: one for each bin, or one list.
        Err(_) if !index.is_empty() && [bins, 1].contains(&(header.width() - index.len())) => index,
        Err(_) => vec![0],
    })
}

fn fill(
    masses: &mut Vec<f64>,
    numbers: impl Iterator<Item = Result<f64, String>>,
) -> Result<(), String> {
    for number in numbers {
        masses.push(number.map_err(|reason| format!("mass {} {reason}", masses.len() + 1))?);
    }
    Ok(())
}

/// A first row with some numbers and some words is no header, and so becomes a bad record.
fn is_header(first: &Row) -> Result<bool> {
    let id = first.cell(0).trim();
    let masses = first.cells().take(first.width()).skip(1);
    if first.fault.is_some() || first.typed(1).numbers().is_some() {
        return Ok(false);
    }
    if is_unnamed(id) || id.eq_ignore_ascii_case("id") || !masses.clone().any(is_number) {
        return Ok(true);
    }
    let parse = |cell: &str| DecimalMark::PointOrComma.parse(cell.as_bytes());
    let numbers: Vec<f64> = masses.map(parse).try_collect().unwrap_or_default();
    let way = if numbers.len() >= FEWEST_RISING_NAMES && numbers.is_sorted_by(|a, b| a < b) {
        "rising"
    } else if numbers.len() >= FEWEST_FALLING_NAMES && numbers.is_sorted_by(|a, b| a > b) {
        "falling"
    } else {
        return Ok(false);
    };
    bail!(
        "starts with {way} numbers on line {}, which may be the bins' names or a histogram; \
         say which with --header or --no-header",
        first.line
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::file::InputFile;
    use crate::formats::table::{TableFormat, TableOptions};

    fn read_as(format: TableFormat, text: &str, header: Option<bool>) -> Result<Vec<String>> {
        let options = TableOptions {
            header,
            ..TableOptions::default()
        };
        let table = Table::open(InputFile::from_bytes(text), format, &options)?;
        let mut table = HistogramTable::new(table, 3, None)?;
        let mut rows = Vec::new();
        while let Some(HistogramRow {
            row, id, masses, ..
        }) = table.read()?
        {
            rows.push(match masses {
                Ok(masses) => format!("{id} {masses:?}"),
                Err(reason) => format!("{}: {reason}", row.line),
            });
        }
        Ok(rows)
    }

    fn read(text: &str) -> Vec<String> {
        read_as(TableFormat::Delimited, text, None).unwrap()
    }

    const CLEAN: [&str; 2] = ["007 [1.5, 0.0, 2.0]", "1E5 [0.0, 30.0, 0.25]"];

    #[test]
    fn saved_forms_give_the_clean_histograms() {
        for text in [
            "007,1.5,0,2\n1E5,0,30,0.25\n",
            "name,a,b,c\n007,1.5,0,2\n1E5,0,30,0.25\n",
            "ID,0,1,2\n007,1.5,0,2\n1E5,0,30,0.25\n",
            ",0,1,2\n007,1.5,0,2\n1E5,0,30,0.25\n",
            ",id,a,b,c\n0,007,1.5,0,2\n1,1E5,0,30,0.25\n",
            "007,[1.5 0. 2.]\n1E5,[ 0. 30. 25e\u{2212}2]\n",
            "007;1,5;0;2\r\n1E5;0;30;0,25\r\n;;;\r\n",
            "Usage,,,\nRows,2,,\n\nname,a,b,c\n007,1.5,0,2\n\n1E5,0,3e1,.25\n",
            "Usage by hour\n007,1.5,0,2,\n1E5,0,30,0.25,\n",
            "007 1.5 0 2 \n1E5 0  30 0.25 \n",
            "007, 1.5, 0, 2\n\"1E5\", \"0\", 30, 0.25\n",
            "007,\"[1.5, 0, 2]\"\n1E5,\"[0, 30, 0.25]\"\n",
        ] {
            assert_eq!(read(text), CLEAN, "{text:?}");
        }
    }

    #[test]
    fn rows_of_counts_read_as_any_numbers_do() {
        let mut random = fastrand::Rng::with_seed(5);
        let cells = [
            "0",
            "7",
            "007",
            "42",
            "999999999",
            "4294967297",
            "1.5",
            "-3",
            " 8",
            "2e1",
        ];
        let rows = (0..300)
            .map(|_| [(); 3].map(|()| random.choice(cells).unwrap()))
            .collect_vec();
        let text = rows
            .iter()
            .map(|row| format!("9,{}\n", row.join(",")))
            .join("");
        let masses = rows
            .iter()
            .map(|row| row.map(|cell| cell.trim().parse::<f64>().unwrap()));
        let expected = masses.map(|masses| format!("9 {masses:?}")).collect_vec();
        assert_eq!(read(&format!("id,a,b,c\n{text}")), expected);
    }

    #[test]
    fn json_masses_may_be_a_list() {
        let text = "{\"h\":[1.5,0,2],\"id\":\"007\"}\n{\"id\":1E5,\"h\":[0, 30, 0.25]}\n";
        assert_eq!(read_as(TableFormat::JsonLines, text, None).unwrap(), CLEAN);
    }

    #[test]
    fn a_rising_first_row_needs_a_flag() {
        let text = "user,0,1,2\na,5,0,1\n";
        let rows = |header| read_as(TableFormat::Delimited, text, header);
        assert!(
            rows(None)
                .unwrap_err()
                .to_string()
                .contains("--header or --no-header")
        );
        assert_eq!(rows(Some(true)).unwrap(), ["a [5.0, 0.0, 1.0]"]);
        assert_eq!(
            rows(Some(false)).unwrap(),
            ["user [0.0, 1.0, 2.0]", "a [5.0, 0.0, 1.0]"]
        );
        assert!(read_as(TableFormat::Delimited, "ticker,0.5,1,5\n", None).is_err());
        assert!(read_as(TableFormat::Delimited, "nm,900,800,700,650,600,550\n", None).is_err());
        assert_eq!(read("a,1,1,1\n"), ["a [1.0, 1.0, 1.0]"]);
    }

    #[test]
    fn bad_rows_give_line_and_reason() {
        assert_eq!(
            read("a,1,x,2\nb,1\n\nc,1,,2\nd,\"1,5\",1,1\ne,4,1,1\nf,1,1,1,1\n"),
            [
                "1: mass 2 is \"x\", which is not a number",
                "2: the row has 1 mass, for 3 bins",
                "4: mass 2 is empty",
                "5: mass 1 is \"1,5\", but a comma is a decimal mark only in a file delimited by semicolons or tabs",
                "e [4.0, 1.0, 1.0]",
                "7: the row has 4 masses, for 3 bins",
            ]
        );
        assert!(read("a,1\nb,5,1,2\nc,5,1,2\n")[0].starts_with("1: the row has 1 mass"));
        assert!(read("a;0,5;1.234;1\n")[0].contains("ambiguous"));
        assert!(read("a\t0.5\t1,234\t1\n")[0].contains("ambiguous"));
        assert_eq!(read("a;2;1,234;1\n"), ["a [2.0, 1.234, 1.0]"]);
    }
}
