//! The job `pack`: turns the answer's lines into compressed files or Parquet, one for each split. On
//! Hadoop it also writes plain files, whose lines may be longer than any that pass through the JVM.
//!
//! The files' names sort as the splits do. Compressed files may simply follow each other, and
//! [`join`] puts Parquet files together without decoding them.

#[cfg(feature = "parquet")]
mod parquet;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::Result;

use super::{AnswerPlan, OutputFormat, shards};
use crate::formats::compression::{self, Compression};
use crate::records::{Origin, Rows, Side};
use crate::streaming::Reader;

#[cfg_attr(not(feature = "parquet"), allow(unused_variables))]
pub fn map(plan: &AnswerPlan, rows: &Rows, input: &mut Reader) -> Result<()> {
    let extension = (plan.output.packed_as.as_ref()).map_or(String::new(), |end| format!(".{end}"));
    let Origin { file, start, .. } = Origin::of_this_task(Side::Left)?;
    let part = file.rsplit('/').next().unwrap_or_default();
    let name = format!("{part}-{start:016}{extension}");
    let file = shards::create(&name)?;
    #[cfg(feature = "parquet")]
    if plan.output.format == OutputFormat::Parquet {
        return parquet::write(&super::columns::of(plan, rows), input, file);
    }
    compression::write(Compression::by_extension(&name), file, |encoder| {
        let mut encoder = BufWriter::with_capacity(1 << 16, encoder);
        while let Some(line) = input.next_line()? {
            encoder.write_all(line.0)?;
            encoder.write_all(b"\n")?;
        }
        Ok(encoder.flush()?)
    })
}

/// Writes an answer's parts, packed or not, as one file.
pub fn join(format: OutputFormat, parts: &[PathBuf], whole: &mut File) -> Result<()> {
    match format {
        #[cfg(feature = "parquet")]
        OutputFormat::Parquet => parquet::join(parts, whole),
        _ => (parts.iter())
            .try_for_each(|part| Ok(io::copy(&mut File::open(part)?, whole).map(drop)?)),
    }
}
