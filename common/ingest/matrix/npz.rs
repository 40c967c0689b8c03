//! The sparse matrices of `scipy.sparse.save_npz`: CSR, CSC and COO.

use std::fs::File;
use std::io::{self, BufReader, Seek};

use anyhow::{Context, Result, bail, ensure};
use zip::ZipArchive;

use super::{RowWriter, Unordered, check_shape};
use crate::base::Resources;
use crate::formats::npy::Array;
use crate::ingest::{Place, RecordSink};
use crate::records::vector::Vector;

type Archive = ZipArchive<BufReader<File>>;

pub fn read(
    file: File,
    place: Place,
    resources: &Resources,
    sink: &mut RecordSink<Vector>,
) -> Result<()> {
    let archive = &mut ZipArchive::new(BufReader::new(file)).context("is not an .npz file")?;
    let format = member(archive, "format")?.next_word()?;
    let mut axes = member(archive, "shape")?;
    ensure!(
        axes.elements() == 2,
        "holds no matrix: its shape is not two numbers"
    );
    let shape = [axes.next_index()?, axes.next_index()?];
    let mut data = member(archive, "data")?;
    check_shape(shape, data.elements())?;
    let mut rows = RowWriter::new(sink, place.name(), 0..shape[0], resources);
    let mut unordered = Unordered::new(resources);
    match format.as_str() {
        "csr" => {
            for_each_compressed(archive, data, shape, |row, column, weight| {
                rows.push(row, column, weight)
            })?;
            return rows.finish();
        }
        "csc" => for_each_compressed(
            archive,
            data,
            [shape[1], shape[0]],
            |column, row, weight| unordered.push(row, column, weight),
        )?,
        "coo" => {
            let (mut row, mut column) = (member(archive, "row")?, member(archive, "col")?);
            for _ in 0..data.elements() {
                let (row, column) = (
                    index_below(&mut row, shape[0])?,
                    index_below(&mut column, shape[1])?,
                );
                unordered.push(row, column, data.next_number()?)?;
            }
        }
        other => bail!("holds a {other} matrix; save matrix.tocsr() instead"),
    }
    unordered.write(rows)
}

/// Visits each entry with its place on the compressed axis, and on the other.
fn for_each_compressed(
    archive: &mut Archive,
    mut data: Array<File>,
    [major_size, minor_size]: [u64; 2],
    mut visit: impl FnMut(u64, u64, f64) -> Result<()>,
) -> Result<()> {
    let (mut ends, mut indices) = (member(archive, "indptr")?, member(archive, "indices")?);
    let mut start = index_below(&mut ends, 1)?;
    for major in 0..major_size {
        let end = ends.next_index()?;
        ensure!(start <= end, "is damaged: its indptr falls");
        for _ in start..end {
            visit(
                major,
                index_below(&mut indices, minor_size)?,
                data.next_number()?,
            )?;
        }
        start = end;
    }
    Ok(())
}

fn index_below(indices: &mut Array<File>, size: u64) -> Result<u64> {
    let index = indices.next_index()?;
    ensure!(
        index < size,
        "is damaged: the index {index} is outside its shape"
    );
    Ok(index)
}

/// Unpacked to a temporary file, as several are read side by side. That also checks its CRC.
fn member(archive: &mut Archive, name: &str) -> Result<Array<File>> {
    let mut packed = archive.by_name(&format!("{name}.npy")).with_context(|| {
        format!("has no array {name:?}, so it does not come from scipy.sparse.save_npz")
    })?;
    let mut unpacked = tempfile::tempfile()?;
    io::copy(&mut packed, &mut unpacked)
        .with_context(|| format!("cannot unpack its array {name:?}"))?;
    unpacked.rewind()?;
    Array::open(unpacked)
}
