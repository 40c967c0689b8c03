//! The columns that two tables share, which are compared where the user names none.

use anyhow::{Result, anyhow, ensure};
use itertools::Itertools;

use super::reading::Reading;
use super::{InputSettings, Place, Source};
use crate::base::wording::quoted_list;
use crate::formats::file::InputFile;
use crate::formats::table::{NamedTable, TableFormat, find_column};
use crate::streaming::{Kind, Reader};

/// A side's columns of texts, or what is wrong with its first file.
const COLUMNS: Kind<Result<Vec<String>, String>> = Kind::new('6');

/// Writes the columns of the first file that has any.
pub fn survey(reading: Reading) -> Result<()> {
    let source = reading.plan.input.side(reading.origin.side)?;
    let mut found = Ok(Vec::new());
    while found.as_ref().is_ok_and(Vec::is_empty)
        && let Some((file, place)) = reading.files.next().transpose()?
    {
        found =
            columns_of(file, place, source).map_err(|error| format!("{}: {error:#}", place.name()));
    }
    reading.output.emit(COLUMNS, &found)
}

/// Ids, a frame's index and embeddings say nothing that a text could share.
fn columns_of(file: InputFile, place: Place, source: &Source) -> Result<Vec<String>> {
    let format = source.table_format(place.name());
    // All keys of JSON Lines would take a reading of the whole file.
    let whole_rows = format != TableFormat::JsonLines;
    let table = NamedTable::open(
        file,
        format,
        &source.table,
        source.id.as_slice(),
        whole_rows,
    )?;
    let id = table.column(source.id.as_deref().unwrap_or("id")).ok();
    let is_text = |&(column, _): &(usize, &String)| {
        Some(column) != id && !table.is_index(column) && !table.holds_lists_of_numbers(column)
    };
    let columns = table.own_header().iter().enumerate().filter(is_text);
    Ok(columns.map(|(_, name)| name.clone()).collect())
}

/// From the surveys of the left side and of the right.
pub fn choose(input: &InputSettings, surveys: &mut Reader) -> Result<Vec<String>> {
    let mut next = || {
        surveys
            .next_value(COLUMNS)?
            .unwrap_or(Ok(Vec::new()))
            .map_err(|reason| anyhow!(reason))
    };
    let (left, right) = (next()?, next()?);
    let is_common = |name: &&String| find_column(right.iter().map(String::as_str), name).is_some();
    let common = left.iter().filter(is_common).cloned().collect_vec();
    ensure!(
        !common.is_empty(),
        "the tables have no column in common, so name those to compare with --text and --with-text; \
         {} has {}, and {} has {}",
        input.sources[0].files[0],
        quoted_list(&left),
        input.sources[1].files[0],
        quoted_list(&right)
    );
    Ok(common)
}
