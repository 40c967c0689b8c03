//! The terms of some consecutive records, numbered as they come.

use std::hint::select_unpredictable;

use foldhash::HashMap;

use super::short_terms::ShortTerms;
use super::tokeniser::{Term, unpacked};

/// A slot of a table that has just doubled, its old slot, and the term's copy on the wire.
const BYTES_PER_TERM: usize = 176;

#[derive(Clone, Copy, Default)]
struct Use {
    number: u32,
    records: u32,
    /// The latest record with this term, from 1, and the term's place among that record's.
    latest_record: u32,
    place: u32,
}

#[derive(Default)]
pub struct Dictionary {
    /// Nearly every term is short, and then needs no allocation and no comparison of strings.
    short: ShortTerms<Use>,
    long: HashMap<Box<[u8]>, Use>,
    long_bytes: usize,
    records: u32,
    /// The current record's terms, by number, each once with its total weight.
    pub record: Vec<(u32, f64)>,
}

impl Dictionary {
    pub fn start_record(&mut self) {
        self.records += 1;
        self.record.clear();
    }

    /// Says that a term is about to be added.
    #[inline]
    pub fn expect(&self, term: Term) {
        if let Some(packed) = term.packed() {
            self.short.expect(packed);
        }
    }

    #[inline]
    pub fn add(&mut self, term: Term, weight: f64) {
        let unused = Use {
            number: self.terms() as u32,
            records: 0,
            latest_record: 0,
            place: 0,
        };
        let used = match term.packed() {
            Some(packed) => self.short.entry(packed, unused),
            None => match self.long.get_mut(term.bytes()) {
                Some(used) => used,
                None => {
                    self.long_bytes += term.bytes().len();
                    self.long.entry(term.bytes().into()).or_insert(unused)
                }
            },
        };
        // Whether a record has had a term is a coin toss, so this takes no branch on it.
        let is_new = used.latest_record != self.records;
        let length = self.record.len();
        used.records += u32::from(is_new);
        used.latest_record = self.records;
        used.place = select_unpredictable(is_new, length as u32, used.place);
        self.record.push((used.number, 0.0));
        self.record[used.place as usize].1 += weight;
        self.record.truncate(length + usize::from(is_new));
    }

    pub fn terms(&self) -> usize {
        self.short.count() + self.long.len()
    }

    pub fn records(&self) -> u32 {
        self.records
    }

    pub fn bytes(&self) -> usize {
        self.terms() * BYTES_PER_TERM + 3 * self.long_bytes
    }

    /// Visits each term with its number and the count of records that have it.
    pub fn for_each(&self, mut visit: impl FnMut(&[u8], u32, u32)) {
        for (packed, used) in self.short.iter() {
            visit(unpacked(&packed.to_le_bytes()), used.number, used.records);
        }
        for (term, used) in &self.long {
            visit(term, used.number, used.records);
        }
    }
}
