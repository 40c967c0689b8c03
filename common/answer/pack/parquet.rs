//! The answer as Parquet, from the lines that the printer writes for it.

use std::borrow::Cow;
use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use arrow_array::builder::{Float64Builder, Int64Builder, StringBuilder};
use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{Field, Schema};
use itertools::Itertools;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::column::writer::ColumnCloseResult;
use parquet::file::metadata::ParquetMetaDataReader;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;

use crate::answer::columns::{Column, ColumnType};
use crate::streaming::Reader;

/// Of lines. A row group waits in memory until it is whole.
const BATCH_BYTES: usize = 256 << 10;
const ROW_GROUP_BYTES: usize = 16 << 20;

enum Builder {
    Integer(Int64Builder),
    Score(Float64Builder),
    Text(StringBuilder),
}

impl Builder {
    fn new(column: &Column) -> Self {
        match column.holds {
            ColumnType::Integer => Self::Integer(Int64Builder::new()),
            ColumnType::Score => Self::Score(Float64Builder::new()),
            ColumnType::Text => Self::Text(StringBuilder::new()),
        }
    }

    fn push(&mut self, field: &str) -> Result<()> {
        match self {
            // An id that was null.
            Self::Integer(values) if field.is_empty() => values.append_null(),
            Self::Integer(values) => values.append_value(field.parse()?),
            Self::Score(values) => values.append_value(fast_float2::parse(field)?),
            Self::Text(values) => values.append_value(unescaped(field)),
        }
        Ok(())
    }

    fn take(&mut self) -> ArrayRef {
        match self {
            Self::Integer(values) => Arc::new(values.finish()),
            Self::Score(values) => Arc::new(values.finish()),
            Self::Text(values) => Arc::new(values.finish()),
        }
    }
}

pub fn write(columns: &[Column], lines: &mut Reader, file: File) -> Result<()> {
    let mut builders = columns.iter().map(Builder::new).collect_vec();
    let fields = columns.iter().zip(&mut builders).map(|(column, builder)| {
        Field::new(&column.name, builder.take().data_type().clone(), true)
    });
    let schema = Arc::new(Schema::new(fields.collect_vec()));
    // A dictionary would take longer than all the rest.
    let properties = WriterProperties::builder()
        .set_dictionary_enabled(false)
        .set_compression(Compression::SNAPPY);
    let mut writer = ArrowWriter::try_new(file, schema.clone(), Some(properties.build()))?;
    while lines.peek()?.is_some() {
        let mut bytes = 0;
        while bytes < BATCH_BYTES
            && let Some(line) = lines.next_line()?
        {
            bytes += line.0.len() + 1;
            let (text, mut start) = (simdutf8::basic::from_utf8(line.0)?, 0);
            let mut ends = memchr::memchr_iter(b'\t', line.0).chain([text.len()]);
            for (builder, end) in builders.iter_mut().zip(&mut ends) {
                builder.push(&text[start..end])?;
                start = end + 1;
            }
            ensure!(
                ends.next().is_none(),
                "a row has more cells than the table has columns"
            );
        }
        let arrays = builders.iter_mut().map(Builder::take).collect();
        writer.write(&RecordBatch::try_new(schema.clone(), arrays)?)?;
        if writer.in_progress_size() > ROW_GROUP_BYTES {
            writer.flush()?;
        }
    }
    Ok(writer.close().map(drop)?)
}

fn unescaped(field: &str) -> Cow<'_, str> {
    if !field.contains('\\') {
        return field.into();
    }
    let plain = |part: &str| {
        part.replace(r"\t", "\t")
            .replace(r"\n", "\n")
            .replace(r"\r", "\r")
    };
    field.split(r"\\").map(plain).join("\\").into()
}

/// Copies the row groups of files with one schema.
pub fn join(parts: &[PathBuf], whole: &mut File) -> Result<()> {
    let open = |part: &PathBuf| -> Result<_> {
        let file = File::open(part)?;
        Ok((ParquetMetaDataReader::new().parse_and_finish(&file)?, file))
    };
    let (first, _) = open(parts.first().context("the chain left no result")?)?;
    let schema = first.file_metadata().schema_descr().root_schema_ptr();
    let mut writer = SerializedFileWriter::new(whole, schema, Arc::default())?;
    for part in parts {
        let (metadata, file) = open(part)?;
        for group in metadata.row_groups() {
            let mut copy = writer.next_row_group()?;
            for column in group.columns() {
                let written = ColumnCloseResult {
                    bytes_written: column.compressed_size() as u64,
                    rows_written: group.num_rows() as u64,
                    metadata: column.clone(),
                    bloom_filter: None,
                    column_index: None,
                    offset_index: None,
                };
                copy.append_column(&file, written)?;
            }
            copy.close()?;
        }
    }
    Ok(writer.close().map(drop)?)
}
