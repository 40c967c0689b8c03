//! Records whose features have names, as the first job writes them.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Collector;
use super::dictionary::Dictionary;
use super::tokeniser::{Terms, Tokeniser};
use super::vocabulary::{DictionaryId, write_terms};
use crate::base::Resources;
use crate::ingest::{Location, RecordSink};
use crate::records::vector::max_features;

/// A term's number has 24 bits: half for the dictionary's earlier records, and half for its last.
const MOST_TERMS: usize = 1 << 23;
/// A dictionary of so few terms stays in the caches.
const CACHED_TERMS: usize = 20_000;

/// No term of a text has a capital, so this sets a value of `--within` apart.
const VALUE_MARK: char = 'V';

/// A record's terms, by their numbers in its dictionary. With `--within`, the first is its value.
#[derive(Default, Serialize, Deserialize)]
pub struct Document {
    /// Which of its split's dictionaries the record uses.
    pub(super) dictionary: u32,
    /// The record's number among those that use it.
    pub(super) number: u32,
    /// Four bytes a term: its weight if that is a count below 256, or else 0, and then its number.
    #[serde(with = "serde_bytes")]
    terms: Vec<u8>,
    other_weights: Vec<f64>,
}

impl Document {
    fn fill(&mut self, terms: &[(u32, f64)]) {
        self.terms.clear();
        self.other_weights.clear();
        for &(number, weight) in terms.iter().filter(|(_, weight)| *weight != 0.0) {
            let mut count = weight as u8;
            if f64::from(count) != weight {
                count = 0;
                self.other_weights.push(weight);
            }
            self.terms
                .extend((number << 8 | u32::from(count)).to_le_bytes());
        }
    }

    /// Each term's number and weight, in the order of the record.
    pub(super) fn terms(&self) -> impl Iterator<Item = (usize, f64)> {
        let mut others = self.other_weights.iter().copied();
        self.terms.as_chunks().0.iter().map(move |&bytes| {
            let weight = match bytes[0] {
                0 => others.next().expect("a weight was set aside for each 0"),
                count => count.into(),
            };
            (u32::from_le_bytes(bytes) as usize >> 8, weight)
        })
    }
}

/// Writes documents, and each dictionary's terms once they fill the budget.
pub struct Documents {
    terms: Terms,
    is_confined: bool,
    tokeniser: Tokeniser,
    dictionary: Dictionary,
    document: Document,
    budget: usize,
    most_terms_each: usize,
}

impl Documents {
    /// `budget` is the bytes that a dictionary's terms may take.
    pub fn new(terms: Terms, budget: usize, resources: &Resources) -> Self {
        Self {
            terms,
            is_confined: false,
            tokeniser: Tokeniser::default(),
            dictionary: Dictionary::default(),
            document: Document::default(),
            budget,
            most_terms_each: max_features(resources.memory).min(MOST_TERMS),
        }
    }

    fn end_dictionary(&mut self, sink: &mut RecordSink<Document>) -> Result<()> {
        if self.dictionary.records() > 0 {
            // No batch may span two dictionaries, since a dictionary's batches may be sent to one reducer.
            sink.write_batch()?;
            let id = DictionaryId::new(sink.origin(), self.document.dictionary);
            write_terms(sink.output(), id, &std::mem::take(&mut self.dictionary))?;
            self.document.dictionary += 1;
        }
        Ok(())
    }
}

impl Collector for Documents {
    type Payload = Document;

    fn start_record(&mut self) {
        self.dictionary.start_record();
    }

    fn confine_to(&mut self, value: &str) {
        self.is_confined = true;
        self.add_named(&format!("{VALUE_MARK}{value}"), 1.0);
    }

    fn add_text(&mut self, text: &str) {
        let (terms, weight) = self.tokeniser.weighted(self.terms, text);
        if self.dictionary.terms() > CACHED_TERMS {
            terms.clone().for_each(|term| self.dictionary.expect(term));
        }
        for term in terms {
            if self.dictionary.record.len() <= self.most_terms_each {
                self.dictionary.add(term, weight);
            }
        }
    }

    fn add_named(&mut self, name: &str, weight: f64) {
        if self.dictionary.record.len() <= self.most_terms_each {
            self.dictionary.add(self.tokeniser.whole(name), weight);
        }
    }

    /// Later jobs must find the terms of what was written.
    fn finish(mut self, sink: &mut RecordSink<Document>) -> Result<()> {
        self.end_dictionary(sink)
    }

    fn end_record(
        &mut self,
        id: Option<&str>,
        location: impl FnOnce() -> Location,
        sink: &mut RecordSink<Document>,
    ) -> Result<()> {
        let most = self.most_terms_each;
        if self.dictionary.record.len() > most {
            let reason = format!(
                "the record has more than {most} different terms; a larger --memory allows more"
            );
            sink.reject(location(), reason)?;
        } else {
            self.document.number = self.dictionary.records() - 1;
            self.document.fill(&self.dictionary.record);
            let has_terms = self.document.terms.len() / 4 > usize::from(self.is_confined);
            sink.push(id, has_terms.then_some(&self.document))?;
        }
        let is_full =
            self.dictionary.bytes() > self.budget || self.dictionary.terms() >= MOST_TERMS;
        if is_full || self.dictionary.records() == u32::MAX {
            self.end_dictionary(sink)
        } else {
            Ok(())
        }
    }
}
