//! New records that match a known one. Each goes into the group of the first that it matches.

use anyhow::{Context, Result};

use super::forest::Forest;
use crate::base::Resources;
use crate::records::Label;
use crate::streaming::sorter::{Keyed, Sorter};
use crate::streaming::{Kind, Pack, Reader, Shelf};

/// Each is a known record and a new one's row. The range of the known rows follows.
pub const KNOWN_MATCHES: Kind<Pack<(Label, u32)>> = Kind::new('5');
pub const BYTES_PER_RECORD: f64 = 4.0;

pub struct KnownGroups {
    /// For each new record, the place of its known group among those, from 1; or else 0.
    places: Vec<u32>,
    count: u32,
    /// The known records that have a group, in order, each with the group's first row.
    names: Shelf<(Label, u32)>,
}

impl KnownGroups {
    /// For so many new records, or for 0 where none are known.
    pub fn new(records: usize) -> Result<Self> {
        Ok(Self {
            places: vec![0; records],
            count: 0,
            names: Shelf::new(KNOWN_MATCHES)?,
        })
    }

    /// Takes the lines of one range. Ranges must come in order, and before all other matches.
    pub fn add_range(
        &mut self,
        resources: &Resources,
        key: &str,
        input: &mut Reader,
        forest: &mut Forest,
    ) -> Result<()> {
        let mut matches = Sorter::new(resources.data_bytes() / 4);
        while let Some(pack) = input.next_value_in(key, KNOWN_MATCHES)? {
            pack.try_for_each(|(known, row)| {
                let heap_bytes = known.heap_bytes();
                matches.push(Keyed((known.row, row), known), heap_bytes)
            })?;
        }
        let mut latest = None;
        for next in matches.finish() {
            let Keyed((known_row, row), known) = next?;
            if self.place(row.into()).is_some() {
                continue;
            }
            latest.take_if(|&mut (of, _)| of != known_row);
            let (_, first) = *latest.get_or_insert((known_row, row));
            if first == row {
                self.count += 1;
                self.names.add(&(known, row))?;
            }
            self.places[row as usize] = self.count;
            forest.add_member(row, first);
        }
        Ok(())
    }

    /// That of the record's known group, if it has one.
    pub fn place(&self, row: u64) -> Option<u32> {
        self.places
            .get(row as usize)
            .copied()
            .filter(|&place| place > 0)
    }

    /// Gives the name of each known group in turn.
    pub fn names(&mut self) -> Result<impl FnMut() -> Result<Label> + use<>> {
        let mut names = self.names.reader()?.values_in_packs(KNOWN_MATCHES);
        Ok(move || Ok(names.next().context("a known group has no name")??.0))
    }
}
