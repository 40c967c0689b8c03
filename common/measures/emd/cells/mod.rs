//! Cells: which one a record is in, what is known of each, and which ones a record cannot match.

pub mod cuts;
mod directory;
pub mod hough;
mod normal;

use cuts::KeyCuts;
use directory::Directory;
use hough::{HoughGrid, Intervals};
use serde::{Deserialize, Serialize};

use super::ground::projection::Projection;
use super::keys::KeyBox;
use super::metric_space::{Keys, MetricSpace};
use super::settings::CellBound;
use crate::records::Side;
use crate::records::histogram::HistogramRef;

/// Every mapper holds the non-empty cells, and searches them for each record.
pub const MAX_CELLS: usize = 100_000;

/// What is decided once the first job has seen the data.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CellLayout<K> {
    /// What the keys are scaled to.
    pub threshold: f64,
    pub keys: K,
    pub cells: Cells,
    pub bounds: Vec<CellBound>,
    /// The side that fills the cells. With `--with`, records of the other one are only probes.
    pub member_side: Side,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Cells {
    Cuts(KeyCuts),
    Grid(HoughGrid),
}

/// What is known of a cell's records. Summaries merge in any order to the same bits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CellSummary {
    pub records: u64,
    /// Of their payloads and their ids.
    pub bytes: u64,
    keys: KeyBox,
    split_areas: Intervals,
    fits: Intervals,
}

#[derive(Default, Serialize, Deserialize)]
pub struct SummarisedCell {
    pub number: u64,
    pub summary: CellSummary,
}

impl Default for CellSummary {
    fn default() -> Self {
        let (split_areas, fits) = Default::default();
        Self {
            records: 0,
            bytes: 0,
            keys: KeyBox::EMPTY,
            split_areas,
            fits,
        }
    }
}

impl CellSummary {
    pub fn merge(&mut self, other: &Self) {
        self.records += other.records;
        self.bytes += other.bytes;
        self.keys.include(&other.keys);
        self.split_areas.merge(&other.split_areas);
        self.fits.merge(&other.fits);
    }

    pub fn held_bytes(&self) -> usize {
        size_of::<Self>() + size_of::<[f64; 2]>() * (self.split_areas.0.len() + self.fits.0.len())
    }
}

/// A finished summary, ready for the bounds. The ranges of a bound that is off are empty.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Envelope {
    normal: Intervals,
    split_areas: Intervals,
    keys: KeyBox,
}

/// The non-empty cells, arranged for pruning.
pub struct CellSearch<'a> {
    envelopes: &'a [Envelope],
    directory: Directory,
    pub tests: CellTests,
}

/// How many record-to-cell cases there were, and how many each bound left.
#[derive(Debug, Default)]
pub struct CellTests {
    pub made: u64,
    pub after_dual: u64,
    pub after_normal: u64,
    pub after_key: u64,
}

impl<'a> CellSearch<'a> {
    pub fn new(envelopes: &'a [Envelope]) -> Self {
        let directory = Directory::new(envelopes.iter().map(|cell| cell.keys).collect());
        Self {
            envelopes,
            directory,
            tests: CellTests::default(),
        }
    }
}

/// Measures one record at a time against a layout.
pub struct Locator<'a, S: MetricSpace> {
    space: &'a S,
    layout: &'a CellLayout<S::Keys>,
    /// The projections of the shared bins, and the limit on their bounds.
    lines: &'a [Projection],
    limit: f64,
    radius: u16,
    needs_areas: bool,
    keys: KeyBox,
    shares: Vec<(usize, f64)>,
    split_areas: Vec<f64>,
}

impl<'a, S: MetricSpace> Locator<'a, S> {
    pub fn new(space: &'a S, layout: &'a CellLayout<S::Keys>) -> Self {
        let bins = space.shared_bins();
        Self {
            space,
            layout,
            lines: bins.map_or(&[], |bins| &bins.projections.all),
            limit: bins.map_or(f64::INFINITY, |bins| {
                bins.ground.prune_limit(layout.threshold)
            }),
            radius: layout.keys.radius(),
            needs_areas: layout.bounds.iter().any(|&bound| bound != CellBound::Dual),
            keys: KeyBox::EMPTY,
            shares: Vec::new(),
            split_areas: Vec::new(),
        }
    }

    /// Prunes cells by another threshold than the layout's.
    pub fn set_threshold(&mut self, threshold: f64) {
        self.radius = self.layout.keys.radius_at(threshold);
        if let Some(bins) = self.space.shared_bins() {
            self.limit = bins.ground.prune_limit(threshold);
        }
    }

    /// Turns to a record, and returns its cell.
    pub fn locate(&mut self, packed: &[u8]) -> u64 {
        let measured = self.space.measure(&self.layout.keys, packed);
        self.keys = measured.wide.unwrap_or(KeyBox::point(&measured.row));
        if let Some(bins) = self.space.shared_bins()
            && (self.needs_areas || matches!(self.layout.cells, Cells::Grid(_)))
        {
            bins.ground
                .list_shares(HistogramRef::from_bytes(packed), &mut self.shares);
        }
        if self.needs_areas {
            self.split_areas.clear();
            self.split_areas
                .extend(normal::split_areas(self.lines, &self.shares));
        }
        match &self.layout.cells {
            Cells::Cuts(cuts) => cuts.cell(&measured.row),
            Cells::Grid(grid) => grid.cell(hough::coordinates(self.lines, &self.shares)),
        }
    }

    /// Adds the current record, which takes `bytes`, to its cell's summary.
    pub fn add_to(&self, summary: &mut CellSummary, bytes: usize) {
        summary.records += 1;
        summary.bytes += bytes as u64;
        summary.keys.include(&self.keys);
        if self.layout.bounds.contains(&CellBound::Key) {
            summary
                .split_areas
                .include(self.split_areas.iter().copied());
        }
        if self.layout.bounds.contains(&CellBound::Normal) {
            summary.fits.include(normal::fits(self.lines, &self.shares));
        }
    }

    pub fn envelope(&self, summary: &CellSummary) -> Envelope {
        Envelope {
            normal: normal::enclose_split_areas(self.lines, &summary.fits),
            split_areas: summary.split_areas.clone(),
            keys: summary.keys,
        }
    }

    /// Visits the place of each cell that the bounds leave for the current record.
    pub fn for_each_unpruned(&self, cells: &mut CellSearch, mut visit: impl FnMut(usize)) {
        let CellSearch {
            envelopes,
            directory,
            tests,
        } = cells;
        tests.made += envelopes.len() as u64;
        let uses_keys = self.layout.bounds.contains(&CellBound::Dual);
        let reach = self
            .keys
            .widened(if uses_keys { self.radius } else { u16::MAX });
        directory.for_each_meeting(&reach, &mut |at| {
            tests.after_dual += 1;
            if !envelopes[at].normal.excludes(&self.split_areas, self.limit) {
                tests.after_normal += 1;
                if !envelopes[at]
                    .split_areas
                    .excludes(&self.split_areas, self.limit)
                {
                    tests.after_key += 1;
                    visit(at);
                }
            }
        });
    }
}

#[cfg(test)]
mod tests;
