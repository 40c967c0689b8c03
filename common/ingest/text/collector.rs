//! What the readers of texts and of triples hand their records to.

use anyhow::Result;
use serde::Serialize;

use crate::ingest::{Location, RecordSink};

/// Makes a payload of each record, from its text or from its named features.
pub trait Collector {
    type Payload: Serialize;

    fn start_record(&mut self);

    /// Lets the record match only those with an equal value. It comes before the text.
    fn confine_to(&mut self, value: &str);

    /// A record has at most one text, unless its terms are [`super::Terms::Cells`].
    fn add_text(&mut self, text: &str);

    /// The weights of a repeated name add up.
    fn add_named(&mut self, name: &str, weight: f64);

    fn end_record(
        &mut self,
        id: Option<&str>,
        location: impl FnOnce() -> Location,
        sink: &mut RecordSink<Self::Payload>,
    ) -> Result<()>;

    /// Call this last, even after a fault.
    fn finish(self, sink: &mut RecordSink<Self::Payload>) -> Result<()>;
}
