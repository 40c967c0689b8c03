//! The job `shards`: copies each input file without the records that `--unique` leaves out.
//!
//! The job `groups` lists only those, by their lines or for measurements by their ids. So the kept
//! records are never shuffled, and each task reads its own files once more.

use std::fs::{self, File};
use std::io::Seek;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_128;

use super::listing::Listed;
use super::{AnswerPlan, LINES_COUNTER};
use crate::formats::file::InputFile;
use crate::formats::subset;
use crate::ingest::files::FileOpener;
use crate::ingest::{Place, import, measurements};
use crate::records::{Side, Span};
use crate::streaming::sorter::Sorter;
use crate::streaming::{Kind, Outbox, Pack, Reader, Writer, count};

/// In the order of the input.
const DROPPED_SPANS: Kind<Pack<Span>> = Kind::new('3');
/// Each is the hash of an id.
const DROPPED_IDS: Kind<Pack<u128>> = Kind::new('4');
/// The side file: the output of the job `groups`.
const DROPPED_FILE: &str = "groups";
/// Where a task of a job that writes files puts them, and the folder in that which is the answer.
pub const DELIVERY_FOLDER: &str = "delivery";
pub const FILES_FOLDER: &str = "files";

/// Takes every record, in order, and writes those that are not kept.
pub(super) struct DroppedWriter {
    has_ids: bool,
    spans: Outbox<'static, Span>,
    ids: Outbox<'static, u128>,
    kept: u64,
}

impl DroppedWriter {
    pub fn new(plan: &AnswerPlan) -> Self {
        Self {
            has_ids: plan.input.measurements().is_some(),
            spans: Outbox::of_kind(DROPPED_SPANS),
            ids: Outbox::of_kind(DROPPED_IDS),
            kept: 0,
        }
    }

    pub fn add(&mut self, is_kept: bool, record: Listed, output: &mut Writer) -> Result<()> {
        self.kept += u64::from(is_kept);
        match (
            record.label.id,
            record.original.and_then(|original| original.span),
        ) {
            _ if is_kept => Ok(()),
            (Some(id), _) if self.has_ids => self.ids.send(output, &xxh3_128(id.as_bytes()), [0]),
            (_, span) => self
                .spans
                .send(output, &span.context("a record has no lines")?, [0]),
        }
    }

    pub fn finish(mut self, output: &mut Writer) -> Result<()> {
        count(LINES_COUNTER, self.kept);
        self.spans.flush(output)?;
        self.ids.flush(output)
    }
}

/// The mapper. Its input is a list of files, and `fetch` prints those of a cluster.
pub fn map(plan: &AnswerPlan, fetch: &[String], input: &mut Reader) -> Result<()> {
    let source = plan.input.side(Side::Left)?;
    let names = plan
        .output
        .shards
        .as_ref()
        .context("the plan has no shards")?;
    let ranges = import::read_list(input)?.into_iter();
    let numbers = ranges.flat_map(|range| range.files).collect_vec();
    let mut opener = FileOpener::new(source, Side::Left, fetch, numbers.iter().copied());
    let mut spans = Reader::open([DROPPED_FILE])?
        .values_in_packs(DROPPED_SPANS)
        .peekable();
    // They take less than grouping them did.
    let mut ids: Vec<_> = Reader::open([DROPPED_FILE])?
        .values_in_packs(DROPPED_IDS)
        .try_collect()?;
    ids.sort_unstable();
    for number in numbers {
        let name = &source.files[number];
        let mut copy = || -> Result<()> {
            let mut from = opener.open_next()?.into_rereadable()?;
            let bytes = from.metadata()?.len();
            ensure!(
                source.sizes[number].is_none_or(|size| size == bytes),
                "has changed since it was read"
            );
            // An id's rows may be anywhere, so they are found by reading the table again.
            let mut rows = Sorter::new(plan.resources.data_bytes() / 4);
            if let Some(settings) = plan.input.measurements() {
                let (table, is_kept) = (InputFile::Seekable(from.try_clone()?), |id: &str| {
                    ids.binary_search(&xxh3_128(id.as_bytes())).is_err()
                });
                measurements::for_each_row(
                    table,
                    Place::File(name),
                    (source, settings),
                    |lines, id| match id.is_some_and(is_kept) {
                        true => Ok(()),
                        false => rows.push((lines.start, lines.end), 0),
                    },
                )?;
                from.rewind()?;
            }
            let is_reached = |span: &Result<Span>| !matches!(span, Ok(span) if span.file > number);
            let own = spans
                .peeking_take_while(is_reached)
                .filter_ok(|span| span.file == number);
            let rows = rows.finish().map_ok(|(start, end)| start..end);
            let mut left_out = own.map_ok(|span| span.lines).chain(rows);
            let encoding = source.table.encoding.as_deref();
            subset::copy(
                from,
                create(&names[number])?,
                source.format,
                encoding,
                &mut left_out,
            )
        };
        copy().with_context(|| name.clone())?;
    }
    Ok(())
}

pub fn delivered_files() -> PathBuf {
    Path::new(DELIVERY_FOLDER).join(FILES_FOLDER)
}

/// A file of the answer.
pub(super) fn create(name: &str) -> Result<File> {
    let path = delivered_files().join(name);
    fs::create_dir_all(path.parent().expect("joined to a folder"))?;
    File::create(path).context("cannot be written")
}
