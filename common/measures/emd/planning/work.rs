//! Predicts each cell's work from its size and from the trial of the sample.

use itertools::Itertools;

use super::Forecast;
use crate::measures::emd::cells::{CellSearch, Envelope, Locator, SummarisedCell};
use crate::measures::emd::metric_space::MetricSpace;
use crate::measures::emd::routes::{CellShards, find_cell, receives};

/// Probes are counted from this many sampled records, or from as many as reach this many cells.
const MOST_PROBES: usize = 4096;
const MOST_VISITS: usize = 100_000;

pub struct WorkModel<'a> {
    forecast: &'a Forecast,
    summaries: &'a [SummarisedCell],
    /// The place of each sampled member's cell.
    homes: Vec<usize>,
    /// For each of the first sampled probes, the places of the cells that it may match in.
    visits: Vec<Vec<usize>>,
}

impl<'a> WorkModel<'a> {
    pub fn new(
        forecast: &'a Forecast,
        summaries: &'a [SummarisedCell],
        cells: &[CellShards],
        envelopes: &[Envelope],
        locator: &mut Locator<impl MetricSpace>,
    ) -> Self {
        let home = |record| {
            find_cell(cells, locator.locate(record)).expect("a sampled record is in a cell")
        };
        let homes = forecast.samples.members.views().map(home).collect();
        let (mut search, mut visits) = (CellSearch::new(envelopes), Vec::new());
        for probe in forecast.samples.probes().views().take(MOST_PROBES) {
            let mut reached = Vec::new();
            locator.locate(probe);
            locator.for_each_unpruned(&mut search, |cell| reached.push(cell));
            visits.push(reached);
            if search.tests.after_key > MOST_VISITS as u64 {
                break;
            }
        }
        Self {
            forecast,
            summaries,
            homes,
            visits,
        }
    }

    pub fn work_of_cells(&self, cells: &[CellShards]) -> Vec<f64> {
        let Forecast {
            samples,
            trial,
            reducers,
            ..
        } = self.forecast;
        let counts = self
            .summaries
            .iter()
            .map(|cell| cell.summary.records as f64);
        let mut work = counts
            .map(|records| records * trial.record_work)
            .collect_vec();
        let shard_of = |place: u32| cells[self.homes[place as usize]].shard_of(place.into());
        let probe_shard = |place: u32| samples.is_self_join().then(|| shard_of(place));

        // In a self-join a pair is as likely to be joined at either end. If the trial had few
        // probes, their cells would stand out by chance, so the members' ends count instead.
        let probes_weight = trial.probed as f64 / samples.probes().drawn.len().max(1) as f64;
        for pair in &trial.weighed {
            let (target, weight) = match (shard_of(pair.member), probe_shard(pair.probe)) {
                (member, probe) if probe.is_none_or(|probe| probe == member) => (pair.member, 1.0),
                (member, probe) if receives(member, probe) => (pair.member, 2.0 - probes_weight),
                _ => (pair.probe, probes_weight),
            };
            work[self.homes[target as usize]] += weight * trial.scale * f64::from(pair.work);
        }

        let probe_work =
            trial.record_work * samples.probes().records as f64 / self.visits.len() as f64;
        for (place, reached) in (0..).zip(&self.visits) {
            let shard = probe_shard(place);
            let copies = reached
                .iter()
                .map(|&cell| cells[cell].targets_of(shard).count() as f64)
                .collect_vec();
            // Shards in one block share a copy.
            let share = (f64::from(*reducers) / copies.iter().sum::<f64>()).min(1.0);
            for (&cell, copies) in reached.iter().zip(copies) {
                work[cell] += share * copies * probe_work;
            }
        }
        work
    }
}
