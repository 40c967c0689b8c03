//! Parquet, column by column in its stored types, so that the schema stays just what it was.

use std::fs::File;
use std::io::Write;

use anyhow::Result;
use itertools::Itertools;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::file::properties::WriterProperties;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};

use super::Selection;
use crate::streaming::heartbeat;

/// Values keep their pages in memory, and a row may be a long document.
const ROWS_AT_ONCE: usize = 256;

/// Consecutive rows with one fate.
struct Run {
    rows: usize,
    is_kept: bool,
}

pub fn copy(from: File, to: &mut (dyn Write + Send), selection: &mut Selection) -> Result<()> {
    let reader = SerializedFileReader::new(from)?;
    let (file, groups) = (
        reader.metadata().file_metadata(),
        reader.metadata().row_groups(),
    );
    let mut properties =
        WriterProperties::builder().set_key_value_metadata(file.key_value_metadata().cloned());
    for column in groups.iter().take(1).flat_map(|group| group.columns()) {
        properties =
            properties.set_column_compression(column.column_path().clone(), column.compression());
    }
    let schema = file.schema_descr().root_schema_ptr();
    let mut writer = SerializedFileWriter::new(to, schema, properties.build().into())?;

    let mut passed = 0;
    for (number, group) in groups.iter().enumerate() {
        let rows = passed + 1..=passed + group.num_rows() as u64;
        passed = *rows.end();
        let runs: Vec<Run> = rows
            .map(|row| selection.keeps(row))
            .process_results(|fates| {
                let runs = fates.dedup_with_count();
                runs.map(|(rows, is_kept)| Run { rows, is_kept }).collect()
            })?;
        if !runs.iter().any(|run| run.is_kept) {
            continue;
        }
        let (from, mut to) = (reader.get_row_group(number)?, writer.next_row_group()?);
        for column in 0..group.num_columns() {
            let to = to.next_column()?.expect("the schema is the same");
            match from.get_column_reader(column)? {
                ColumnReader::BoolColumnReader(from) => copy_column(from, to, &runs),
                ColumnReader::Int32ColumnReader(from) => copy_column(from, to, &runs),
                ColumnReader::Int64ColumnReader(from) => copy_column(from, to, &runs),
                ColumnReader::Int96ColumnReader(from) => copy_column(from, to, &runs),
                ColumnReader::FloatColumnReader(from) => copy_column(from, to, &runs),
                ColumnReader::DoubleColumnReader(from) => copy_column(from, to, &runs),
                ColumnReader::ByteArrayColumnReader(from) => copy_column(from, to, &runs),
                ColumnReader::FixedLenByteArrayColumnReader(from) => copy_column(from, to, &runs),
            }?;
        }
        to.close()?;
    }
    writer.close()?;
    selection.finish(passed)
}

fn copy_column<T: DataType>(
    mut from: ColumnReaderImpl<T>,
    mut to: SerializedColumnWriter,
    runs: &[Run],
) -> Result<()> {
    let (mut definitions, mut repetitions, mut values) = (Vec::new(), Vec::new(), Vec::new());
    for &Run { rows, is_kept } in runs {
        for passed in (0..rows).step_by(ROWS_AT_ONCE) {
            let rows = ROWS_AT_ONCE.min(rows - passed);
            from.read_records(
                rows,
                Some(&mut definitions),
                Some(&mut repetitions),
                &mut values,
            )?;
            if is_kept {
                let [definitions, repetitions] = [&definitions[..], &repetitions[..]]
                    .map(|levels| Some(levels).filter(|levels| !levels.is_empty()));
                to.typed::<T>()
                    .write_batch(&values, definitions, repetitions)?;
            }
            definitions.clear();
            repetitions.clear();
            values.clear();
            heartbeat(|| "copying rows".into())?;
        }
    }
    Ok(to.close()?)
}
