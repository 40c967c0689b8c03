//! Where every reader puts its records.

use std::marker::PhantomData;
use std::ops::Range;

use anyhow::Result;
use serde::Serialize;

use super::ids::IdCounter;
use super::matrix::market::EntryCount;
use super::repeated::TextCounter;
use super::split_summary::{Fault, FileShape, SPLIT_SUMMARY, SplitCounts, SplitSummary};
use super::{InputSettings, Location, Place};
use crate::ingest::measurements::{Binning, LeftOut};
use crate::records::picture::Picture;
use crate::records::set::Set;
use crate::records::vector::Vector;
use crate::records::{BATCH, Batch, ORIGINALS, Origin, Original, Payload, Span};
use crate::streaming::{Kind, Pack, Writer, count};

pub const RECORDS_COUNTER: &str = "records";
pub const MEMBERS_COUNTER: &str = "members of sets";
pub const SHORT_TEXTS_COUNTER: &str = "texts shorter than a run";
pub const PAYLOAD_BYTES_COUNTER: &str = "bytes of payloads";
pub const ORIGINAL_BYTES_COUNTER: &str = "bytes of originals";

/// Writes one split's records as batches, then its summary.
///
/// A bad record is data, not a crash: Hadoop would try a crashed task four times, and then show
/// the user only its exit code.
pub struct RecordSink<'a, T: ?Sized> {
    output: &'a mut Writer,
    settings: &'a InputSettings,
    batch: Batch,
    originals: Batch,
    next_original: Option<Original>,
    /// Of the record at hand.
    span: Span,
    ids: IdCounter,
    /// The file at hand has its ids in a column of integers.
    pub(super) has_integer_ids: bool,
    texts: TextCounter,
    counts: SplitCounts,
    payload: PhantomData<T>,
}

impl<'a, T: Serialize + ?Sized> RecordSink<'a, T> {
    pub fn new(
        output: &'a mut Writer,
        origin: Origin,
        settings: &'a InputSettings,
        ids: IdCounter,
    ) -> Self {
        Self {
            output,
            settings,
            batch: Batch {
                origin: origin.clone(),
                first: 0,
                records: Pack::default(),
            },
            originals: Batch {
                origin,
                first: 0,
                records: Pack::default(),
            },
            next_original: None,
            span: Span::default(),
            ids,
            has_integer_ids: false,
            texts: TextCounter::default(),
            counts: SplitCounts::default(),
            payload: PhantomData,
        }
    }

    pub fn origin(&self) -> &Origin {
        &self.batch.origin
    }

    pub fn output(&mut self) -> &mut Writer {
        self.output
    }

    /// Turns to the next of the files whose records are numbered together.
    pub fn start_file(&mut self, number: usize, place: Place) {
        self.span.file = number;
        let shapes = &mut self.counts.shapes;
        if matches!(&shapes[..], [.., earlier, last] if last.is_like(earlier)) {
            shapes.pop();
        }
        shapes.push(FileShape::unknown(place));
    }

    fn shape(&mut self) -> &mut FileShape {
        if self.counts.shapes.is_empty() {
            self.start_file(self.span.file, Place::Split);
        }
        self.counts.shapes.last_mut().expect("one was started")
    }

    /// Says which lines the next record is on, good or bad.
    pub fn start_record(&mut self, lines: Range<u64>) {
        self.span.lines = lines;
    }

    /// Names the columns of the originals, if the answer shows those.
    pub fn keep_header<'c>(&mut self, names: impl IntoIterator<Item = &'c str>) {
        if self.settings.keep_contents && !self.settings.keep_spans {
            self.shape().header = Some(names.into_iter().map(String::from).collect());
        }
    }

    /// Says how the user wrote the next record, if the answer shows that.
    pub fn keep_original(
        &mut self,
        text: impl FnOnce() -> String,
        cells: impl IntoIterator<Item = impl Into<String>>,
    ) {
        if self.settings.keep_contents {
            self.next_original = Some(Original {
                text: text(),
                cells: cells.into_iter().map(Into::into).collect(),
                ..Original::default()
            });
        }
    }

    /// Adds to what [`Self::keep_original`] kept, if it kept anything.
    pub fn keep_picture(&mut self, picture: impl FnOnce() -> Picture) {
        if let Some(original) = &mut self.next_original {
            original.picture = Some(picture());
        }
    }

    /// Likewise, if the answer shows whole rows.
    pub fn keep_json(&mut self, line: &str) {
        if let Some(original) = self
            .next_original
            .as_mut()
            .filter(|_| self.settings.keep_rows)
        {
            original.json = line.into();
        }
    }

    /// Counts a text towards the summary's most repeated ones.
    pub fn count_text(&mut self, text: &str) {
        if !text.trim_start().is_empty() {
            self.texts.add(text);
        }
    }

    /// Counts a cell such as `NULL` for the summary.
    pub fn count_missing(&mut self) {
        self.counts.missing += 1;
    }

    /// Notes a text of fewer words or characters than a run has.
    pub fn count_short_text(&mut self, length: usize) {
        count(SHORT_TEXTS_COUNTER, 1);
        self.counts.short_lengths.insert(length);
    }

    /// Tells the summary what binning did to these records.
    pub fn keep_binning(&mut self, binning: &Binning) {
        self.counts.binning.get_or_insert_default().merge(binning);
    }

    pub fn keep_left_out(&mut self, left_out: LeftOut) {
        self.counts.left_out.merge(left_out);
    }

    /// For a split of a matrix.
    pub fn keep_entry_count(&mut self, count: EntryCount) {
        self.counts.entries = Some(count);
    }

    /// Says how long these vectors are, so that the driver can compare that with other files.
    pub fn keep_dimensions(&mut self, dimensions: usize) {
        self.shape().dimensions = Some(dimensions);
    }

    /// Adds the next record; one without a payload is empty.
    pub fn push(&mut self, id: Option<&str>, payload: Option<&T>) -> Result<()> {
        self.push_any(id, payload.as_ref())
    }

    /// Likewise, in the form that the plan asks for: as it is, or as the set of its features.
    pub fn push_vector(&mut self, id: Option<&str>, vector: &Vector) -> Result<()> {
        let features = vector.entries.iter().map(|entry| entry.feature);
        match self.wants_sets() {
            _ if vector.entries.is_empty() => self.push(id, None),
            true => self.push_set(id, &Set::of_features(features)),
            false => self.push_any(id, Some(vector)),
        }
    }

    pub fn push_set(&mut self, id: Option<&str>, set: &Set) -> Result<()> {
        count(MEMBERS_COUNTER, set.view().size().into());
        self.push_any(id, Some(set))
    }

    pub fn wants_sets(&self) -> bool {
        self.settings.payload == Payload::Set
    }

    fn push_any(&mut self, id: Option<&str>, payload: Option<&impl Serialize>) -> Result<()> {
        self.counts.has_text_ids |= id.is_some() && !self.has_integer_ids;
        self.counts.empty += u64::from(payload.is_none());
        if let Some(id) = id {
            self.ids.add(self.batch.origin.side, id, self.output)?;
        }
        let original = self.next_original.take().unwrap_or_default();
        self.add_row(id, payload, Some(original))
    }

    /// Adds a bad record. It keeps its row, so that skipping it renumbers nothing.
    pub fn reject(&mut self, location: Location, reason: impl ToString) -> Result<()> {
        self.reject_part(location, reason);
        self.next_original = None;
        self.counts.skipped.push(self.counts.records);
        self.add_row(None, None::<&()>, None)
    }

    /// Reports a bad line that is no record by itself, such as an entry of a matrix.
    pub fn reject_part(&mut self, location: Location, reason: impl ToString) {
        let reason = reason.to_string();
        self.counts.bad.push(Fault { location, reason });
    }

    /// Reports a file that cannot be read on.
    pub fn fail(&mut self, place: Place, error: &anyhow::Error) {
        self.counts.failure = Some(Fault {
            location: place.whole(),
            reason: format!("{error:#}"),
        });
    }

    /// Whether the run is sure to stop at a fault, so that reading on is pointless.
    pub fn has_failed(&self) -> bool {
        self.counts.failure.is_some() || self.counts.bad.len() as u64 > self.settings.skip_bad
    }

    /// A reader of splits says how many lines it had, for the line numbers of later splits.
    pub fn passed_lines(&mut self, lines: u64) {
        self.counts.lines = lines;
    }

    pub fn finish(mut self) -> Result<()> {
        self.write_batch()?;
        self.write_originals()?;
        self.ids.finish(self.output)?;
        self.counts.most_repeated = self.texts.leaders();
        count(RECORDS_COUNTER, self.counts.records);
        count("splits", 1);
        let (origin, counts) = (self.batch.origin, self.counts);
        self.output
            .emit(SPLIT_SUMMARY, &SplitSummary { origin, counts })
    }

    /// Ends the current batch, full or not.
    pub fn write_batch(&mut self) -> Result<()> {
        count(
            PAYLOAD_BYTES_COUNTER,
            self.batch.records.encoded_bytes() as u64,
        );
        write(self.output, BATCH, &mut self.batch)
    }

    fn write_originals(&mut self) -> Result<()> {
        if self.settings.keeps_originals() {
            count(
                ORIGINAL_BYTES_COUNTER,
                self.originals.records.encoded_bytes() as u64,
            );
        }
        write(self.output, ORIGINALS, &mut self.originals)
    }

    fn add_row(
        &mut self,
        id: Option<&str>,
        payload: Option<&impl Serialize>,
        mut original: Option<Original>,
    ) -> Result<()> {
        self.counts.records += 1;
        if self.settings.keep_spans {
            original.get_or_insert_default().span = Some(self.span.clone());
        }
        if self.settings.keeps_originals() {
            self.originals.records.push_as(&(id, original));
            if self.originals.records.is_full() {
                self.write_originals()?;
            }
        }
        self.batch.records.push_as(&(id, payload));
        if self.batch.records.is_full() {
            self.write_batch()
        } else {
            Ok(())
        }
    }
}

fn write(output: &mut Writer, kind: Kind<Batch>, batch: &mut Batch) -> Result<()> {
    if !batch.records.is_empty() {
        output.emit(kind, batch)?;
    }
    batch.first += batch.records.len() as u64;
    batch.records.clear();
    Ok(())
}
