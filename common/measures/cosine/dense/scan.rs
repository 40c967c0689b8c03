//! Every head against every other, in an order that suits the caches.
//!
//! A strip of columns is laid out in panels. Each chunk of probes then meets each of those panels.

use std::cell::Cell;

use anyhow::Result;

use super::code::{Codes, NO_PAIRS};
use super::kernel::{COLUMNS, Kernel, Mask, Panel, Probes, TILE};
use super::pass::{Candidate, PanelPass, SortedHead, Span, collect};

/// The probes that are gathered together, and then meet each panel of a strip.
pub const CHUNK: usize = 32 * TILE;
/// A strip's panels stay in the second-level cache while all the probes pass.
const STRIP_BYTES: usize = 512 << 10;
const MAX_STRIP_PANELS: usize = 64;
/// Candidates are handed on once there are this many.
const BATCH: usize = 256;
const MAX_CANDIDATES: usize = BATCH + CHUNK * COLUMNS;

#[derive(Clone, Copy)]
pub struct ScanSide<'a> {
    pub heads: &'a Codes,
    /// What candidates meet next. It is fetched into the cache while the scan goes on.
    pub wholes: Option<&'a Codes>,
    /// The heads by rising sum.
    pub order: &'a [SortedHead],
    /// In that order, unless all are 0. They may fall during the scan.
    pub slacks: Option<&'a [Cell<i32>]>,
}

/// What the scan did since it last reported.
#[derive(Default)]
pub struct ScanBatch {
    pub candidates: Vec<Candidate>,
    /// Pairs that were tested.
    pub scanned: u64,
    /// Pairs that were tested or skipped.
    pub covered: u64,
}

/// The most that a scan of heads of this width allocates.
pub fn scratch_bytes(width: usize) -> usize {
    strip_panels(width) * (COLUMNS * width + size_of::<Panel>() + size_of::<Span>())
        + CHUNK * (width + 2 * size_of::<i32>())
        + MAX_CANDIDATES * size_of::<Candidate>()
}

fn strip_panels(width: usize) -> usize {
    (STRIP_BYTES / (COLUMNS * width)).clamp(4, MAX_STRIP_PANELS)
}

/// Reports each probe and column whose heads may match. Without `probes`, the columns meet each
/// other, each pair once. A batch is reported at least once for every million pairs.
pub fn scan(
    kernel: Kernel,
    columns: ScanSide<'_>,
    probes: Option<ScanSide<'_>>,
    report: &mut dyn FnMut(&mut ScanBatch) -> Result<()>,
) -> Result<()> {
    let width = columns.heads.width();
    let panels = strip_panels(width)
        .min(columns.order.len().div_ceil(COLUMNS))
        .max(1);
    let mut scan = Scan {
        kernel,
        columns,
        probes: probes.unwrap_or(columns),
        is_self_join: probes.is_none(),
        strip_start: 0,
        panels: vec![Panel::new(width); panels],
        spans: Vec::with_capacity(panels),
        gathered: Probes::new(width, CHUNK),
        masks: [[Mask::default(); TILE]; CHUNK / TILE],
        batch: ScanBatch {
            candidates: Vec::with_capacity(MAX_CANDIDATES),
            ..ScanBatch::default()
        },
        report,
    };
    for strip in columns.order.chunks(panels * COLUMNS) {
        scan.lay_out(strip);
        let strip_end = scan.strip_start + strip.len();
        let probes = probes.map_or(&columns.order[..strip_end], |probes| probes.order);
        let mut chunks = probes.chunks(CHUNK).enumerate().peekable();
        while let Some((at, chunk)) = chunks.next() {
            let next = chunks.peek().map_or(&[][..], |&(_, next)| next);
            scan.pass(strip, chunk, at * CHUNK, next)?;
        }
        scan.strip_start = strip_end;
    }
    Ok(())
}

struct Scan<'a> {
    kernel: Kernel,
    columns: ScanSide<'a>,
    probes: ScanSide<'a>,
    is_self_join: bool,
    strip_start: usize,
    panels: Vec<Panel>,
    /// One for each panel of the strip.
    spans: Vec<Span>,
    gathered: Probes,
    masks: [[Mask; TILE]; CHUNK / TILE],
    batch: ScanBatch,
    report: &'a mut dyn FnMut(&mut ScanBatch) -> Result<()>,
}

impl Scan<'_> {
    fn lay_out(&mut self, strip: &[SortedHead]) {
        for (at, entry) in strip.iter().enumerate() {
            if let Some(later) = strip.get(at + 8) {
                self.columns.heads.prefetch(later.position);
            }
            let head = self.columns.heads.get(entry.position);
            self.kernel
                .set_column(&mut self.panels[at / COLUMNS], at % COLUMNS, head);
        }
        self.spans.clear();
        self.spans.extend(strip.chunks(COLUMNS).map(Span::around));
    }

    /// Takes `chunk` past the strip, and meanwhile fetches the `next` one's heads.
    fn pass(
        &mut self,
        strip: &[SortedHead],
        chunk: &[SortedHead],
        chunk_start: usize,
        next: &[SortedHead],
    ) -> Result<()> {
        let span = Span::around(chunk);
        if self.spans.iter().any(|other| other.overlaps(span)) {
            for (at, entry) in chunk.iter().enumerate() {
                self.kernel.set_probe(
                    &mut self.gathered,
                    at,
                    self.probes.heads.get(entry.position),
                );
            }
        }
        let mut next = next.chunks(CHUNK.div_ceil(self.spans.len()));
        for (panel, columns) in strip.chunks(COLUMNS).enumerate() {
            let lead = if self.is_self_join {
                (self.strip_start + panel * COLUMNS) as isize - chunk_start as isize
            } else {
                CHUNK as isize
            };
            let pass = PanelPass {
                probes: chunk,
                columns,
                lead,
            };
            let pairs = pass.pairs();
            self.batch.covered += pairs;
            if pairs > 0
                && self.spans[panel].overlaps(span)
                && self.renew_slacks(chunk_start, panel)
            {
                self.batch.scanned += pairs;
                for entry in next.next().unwrap_or_default() {
                    self.probes.heads.prefetch(entry.position);
                }
                self.meet(&pass, panel)?;
            }
        }
        self.hand_on()
    }

    /// Returns whether any of these rows still needs a pair.
    fn renew_slacks(&mut self, chunk_start: usize, panel: usize) -> bool {
        let (Some(of_columns), Some(of_probes)) = (self.columns.slacks, self.probes.slacks) else {
            return true;
        };
        let mut largest = NO_PAIRS;
        for (slacks, current) in [
            (
                &mut self.panels[panel].slacks[..],
                &of_columns[self.strip_start + panel * COLUMNS..],
            ),
            (&mut self.gathered.slacks[..], &of_probes[chunk_start..]),
        ] {
            for (slack, current) in slacks.iter_mut().zip(current) {
                *slack = current.get();
                largest = largest.max(*slack);
            }
        }
        largest > NO_PAIRS
    }

    fn meet(&mut self, pass: &PanelPass<'_>, panel: usize) -> Result<()> {
        let count = pass.useful_probes();
        self.kernel.test(
            &self.panels[panel],
            &self.gathered,
            &mut self.masks[..count.div_ceil(TILE)],
        );
        // Not before the test, which gave the last candidates' codes time to arrive.
        if self.batch.candidates.len() >= BATCH {
            self.hand_on()?;
        }
        let candidates = &mut self.batch.candidates;
        let known = candidates.len();
        collect(pass, &self.masks.as_flattened()[..count], candidates);
        if let (Some(columns), Some(probes)) = (self.columns.wholes, self.probes.wholes) {
            for candidate in candidates[known..].iter().take(BATCH) {
                columns.prefetch(candidate.column);
                probes.prefetch(candidate.probe);
            }
        }
        Ok(())
    }

    fn hand_on(&mut self) -> Result<()> {
        (self.report)(&mut self.batch)?;
        self.batch.candidates.clear();
        (self.batch.scanned, self.batch.covered) = (0, 0);
        Ok(())
    }
}
