//! Rows held in memory, and their join: heads first, then all dimensions in 8 bits, then the score.

use std::cell::Cell;

use anyhow::{Result, ensure};
use multiversion::multiversion;

use super::code::Codes;
use super::encoder::{BATCH_ROWS, Encoder, push_centred};
use super::matrix::Matrix;
use super::pass::{self, Candidate, SortedHead};
use super::scan::{self, ScanBatch, ScanSide};
use super::score::score;
use super::table::RowStore;
use crate::base::wording::with_commas;
use crate::measures::cosine::Threshold;
use crate::measures::cosine::floors::{Bounds, Floors, Scorer};
use crate::measures::cosine::tiles::{Meeting, TileBlock};
use crate::records::Label;
use crate::records::dense::DenseRow;
use crate::records::stored_vector::StoredVector;
use crate::streaming::{count, heartbeat};

/// What one join has done so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counters {
    /// Pairs of rows dealt with. In the end, that is all of them.
    pub covered: u64,
    /// Those whose heads were compared. The rest were in tiles that were skipped.
    pub scanned: u64,
    pub left_by_head: u64,
    /// Those that also passed in all dimensions.
    pub left_by_whole: u64,
    /// The scan's integer multiply-adds, not counting the unused parts of tiles.
    pub multiply_adds: u64,
}

pub struct Block<'a> {
    encoder: &'a Encoder,
    labels: Vec<Label>,
    label_bytes: usize,
    rows: RowStore,
    wholes: Codes,
    heads: Codes,
    /// Centred rows that have no head yet.
    pending: Matrix,
    scratch: Vec<f64>,
    order: Vec<SortedHead>,
}

impl<'a> Block<'a> {
    pub fn new(encoder: &'a Encoder) -> Self {
        let columns = encoder.plan.dimensions();
        Self {
            encoder,
            labels: Vec::new(),
            label_bytes: 0,
            rows: RowStore::new(),
            wholes: encoder.empty_wholes(),
            heads: encoder.empty_heads(),
            pending: Matrix {
                columns,
                values: Vec::with_capacity(BATCH_ROWS * columns),
            },
            scratch: vec![0.0; columns],
            order: Vec::new(),
        }
    }

    /// Refuses a row of another length, or with NaN or infinity, and is then unchanged. A row of
    /// zeros takes a position and matches nothing.
    pub fn push(&mut self, row: DenseRow<'_>) -> Result<()> {
        ensure!(self.len() < u32::MAX as usize, "a block is full");
        let start = self.pending.values.len();
        push_centred(
            &mut self.pending,
            row,
            &self.encoder.plan.centre,
            &mut self.scratch,
        )?;
        self.wholes.push(&self.pending.values[start..], 0.0);
        self.rows.push(row);
        if self.pending.height() == BATCH_ROWS {
            self.project_pending();
        }
        Ok(())
    }

    /// Reports the positions and the score of each pair from the plan's usual floor up.
    pub fn join(
        &mut self,
        mut probes: Option<&mut Self>,
        found: impl FnMut([usize; 2], f64) -> Result<()>,
    ) -> Result<Counters> {
        self.prepare(None);
        probes.iter_mut().for_each(|probes| probes.prepare(None));
        let records = self.len() + probes.as_ref().map_or(0, |probes| probes.len());
        let mut floors = Floors::fixed(Threshold::new(self.encoder.plan.usual_floor), records);
        let (members, probes) = (&*self, probes.as_deref());
        let meeting = Meeting { members, probes };
        compare(meeting, &mut floors, &mut meeting.scorer(found))
    }

    fn project_pending(&mut self) {
        let Encoder {
            plan, projection, ..
        } = self.encoder;
        projection.project(&self.pending, plan.head.mean_tail, |head| {
            self.heads.push(head.values, head.error)
        });
        self.pending.values.clear();
    }
}

impl TileBlock for Block<'_> {
    type Scratch = ();

    const MOST_PROBES: usize = 1 << 16;

    fn add(&mut self, label: Label, vector: StoredVector) -> Result<()> {
        self.push(vector.to_row(self.encoder.dimensions(), &mut Vec::new()))?;
        // A growing list reserves up to twice what it holds.
        self.label_bytes += 2 * size_of::<Label>() + label.heap_bytes();
        self.labels.push(label);
        Ok(())
    }

    fn len(&self) -> usize {
        self.rows.len()
    }

    /// It grows by pages of up to 128 KiB. [`Encoder::working_bytes`] has the rest of what a scan needs.
    fn bytes(&self) -> usize {
        self.rows.bytes()
            + self.label_bytes
            + self.wholes.bytes_at(self.len())
            + self.heads.bytes_at(self.len())
            + self.pending.values.capacity() * size_of::<f32>()
            + self.scratch.capacity() * size_of::<f64>()
            + self.len() * size_of::<(SortedHead, u32, i32)>()
    }

    fn label(&self, position: usize) -> &Label {
        &self.labels[position]
    }

    fn prepare(&mut self, _: Option<&Self>) {
        if self.order.len() < self.len() {
            self.project_pending();
            // Free the old order before the new one is made.
            self.order = Vec::new();
            let plan = &self.encoder.plan;
            self.order = pass::sort(&self.heads, plan.usual_floor > plan.threshold);
        }
    }

    fn scan(meeting: Meeting<Self>, floors: &mut Floors, scorer: &mut impl Scorer) -> Result<()> {
        let done = compare(meeting, floors, scorer)?;
        count("candidates", done.scanned);
        count("left after heads", done.left_by_head);
        count("left after all dimensions", done.left_by_whole);
        count("multiply-adds", done.multiply_adds);
        Ok(())
    }

    fn prefetch(&self, position: usize) {
        self.rows.prefetch(position);
    }

    fn score(meeting: Meeting<Self>, pair: [usize; 2], (): &mut ()) -> f64 {
        let [one, other] = pair.map(|position| meeting.locate(position));
        score(one.0.rows.get(one.1), other.0.rows.get(other.1))
    }
}

fn compare(
    meeting: Meeting<Block>,
    floors: &mut Floors,
    scorer: &mut impl Scorer,
) -> Result<Counters> {
    // Each is a block and its first position. Columns cost more to lay out, so they are the fewer.
    let mut sides = [(meeting.members, 0), meeting.probing()];
    let records = sides[1].1 + sides[1].0.len();
    sides.sort_by_key(|(block, _)| block.len());
    let [(columns, first_column), (probes, first_probe)] = sides;
    assert!(
        std::ptr::eq(columns.encoder, probes.encoder),
        "blocks of different encoders"
    );

    // Slacks are in the order of the scan, and `places` leads there from a position.
    let mut places = vec![0; if floors.may_rise() { records } else { 0 }];
    let slacks = vec![Cell::new(0); places.len()];
    for (block, first) in sides.into_iter().filter(|_| floors.may_rise()) {
        for (place, head) in (first..).zip(&block.order) {
            let record = first + head.position as usize;
            places[record] = place as u32;
            slacks[place].set(block.heads.slack(floors.of(record)));
        }
    }
    let [column_side, probe_side] = sides.map(|(block, first)| ScanSide {
        heads: &block.heads,
        wholes: Some(&block.wholes),
        slacks: floors.may_rise().then(|| &slacks[first..][..block.len()]),
        order: &block.order,
    });
    let (mut counters, mut bounds, mut batches) = (Counters::default(), Vec::new(), 0u64);
    let mut report = |batch: &mut ScanBatch| {
        counters.covered += batch.covered;
        counters.scanned += batch.scanned;
        counters.multiply_adds += batch.scanned * columns.heads.width() as u64;
        counters.left_by_head += batch.candidates.len() as u64;
        bound_all(
            &columns.wholes,
            &probes.wholes,
            &batch.candidates,
            &mut bounds,
        );
        for (candidate, &bounds) in batch.candidates.iter().zip(&bounds) {
            let pair = [
                first_column + candidate.column as usize,
                first_probe + candidate.probe as usize,
            ];
            let before = pair.map(|record| floors.of(record));
            if bounds.high < before[0].min(before[1]) {
                continue;
            }
            counters.left_by_whole += 1;
            floors.offer(pair, bounds, scorer)?;
            for (record, before) in pair.into_iter().zip(before) {
                if floors.of(record) > before {
                    slacks[places[record] as usize].set(columns.heads.slack(floors.of(record)));
                }
            }
        }
        batches += 1;
        if batches.is_multiple_of(16) {
            heartbeat(|| format!("{} pairs compared", with_commas(counters.covered)))?;
        }
        Ok(())
    };
    let probe_side = meeting.probes.map(|_| probe_side);
    scan::scan(columns.encoder.kernel, column_side, probe_side, &mut report)?;
    Ok(counters)
}

/// Bounds each candidate's score by all its dimensions.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
fn bound_all(columns: &Codes, probes: &Codes, candidates: &[Candidate], bounds: &mut Vec<Bounds>) {
    bounds.clear();
    for candidate in candidates {
        bounds.push(columns.bounds(columns.get(candidate.column), probes.get(candidate.probe)));
    }
}
