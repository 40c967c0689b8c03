//! Where a chunk of probes meets a panel of columns: whether they need to, and what came of it.
//!
//! Heads are taken in order of their sums, which the plan lines up with the first principal axis.
//! Where the sums of the two sides are out of each other's reach, there is no pair.

use multiversion::multiversion;

use super::code::Codes;
use super::kernel::{COLUMNS, Mask, bits};
use crate::base::bits::ones;
use crate::base::sample::mix;

/// The sums within reach of a head, or of any of several. Those of a pair overlap.
#[derive(Clone, Copy)]
pub struct Span {
    low: i32,
    high: i32,
}

#[derive(Clone, Copy)]
pub struct SortedHead {
    pub position: u32,
    span: Span,
}

/// The positions of two rows whose heads passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Candidate {
    pub probe: u32,
    pub column: u32,
}

impl Span {
    pub fn around(entries: &[SortedHead]) -> Self {
        let empty = Self {
            low: i32::MAX,
            high: i32::MIN,
        };
        entries.iter().fold(empty, |all, entry| Self {
            low: all.low.min(entry.span.low),
            high: all.high.max(entry.span.high),
        })
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.low <= other.high && other.low <= self.high
    }
}

/// Floors rise fastest when partners come in no order, which `is_shuffled` asks for.
pub fn sort(heads: &Codes, is_shuffled: bool) -> Vec<SortedHead> {
    let entry = |position| {
        let head = heads.get(position);
        SortedHead {
            position,
            span: Span {
                low: head.sum - head.reach,
                high: head.sum + head.reach,
            },
        }
    };
    let mut order: Vec<_> = (0..heads.len() as u32).map(entry).collect();
    match is_shuffled {
        true => order.sort_unstable_by_key(|entry| mix(entry.position.into())),
        false => {
            order.sort_unstable_by_key(|entry| (entry.span.low + entry.span.high, entry.position))
        }
    }
    order
}

/// A chunk of probes and a panel. Probe `i` meets column `j` only if `i < j + lead`, which keeps a
/// self-join above its diagonal.
pub struct PanelPass<'a> {
    pub probes: &'a [SortedHead],
    pub columns: &'a [SortedHead],
    pub lead: isize,
}

impl PanelPass<'_> {
    fn probes_of(&self, column: usize) -> usize {
        column
            .saturating_add_signed(self.lead)
            .min(self.probes.len())
    }

    pub fn useful_probes(&self) -> usize {
        self.probes_of(self.columns.len() - 1)
    }

    pub fn pairs(&self) -> u64 {
        if self.probes_of(0) == self.probes.len() {
            return (self.probes.len() * self.columns.len()) as u64;
        }
        (0..self.columns.len())
            .map(|column| self.probes_of(column) as u64)
            .sum()
    }
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
pub fn collect(pass: &PanelPass<'_>, masks: &[Mask], candidates: &mut Vec<Candidate>) {
    let present = u64::MAX >> (COLUMNS - pass.columns.len());
    for (group, masks) in masks.chunks(64).enumerate() {
        // Most masks are empty, and a branch for each would often be mispredicted.
        let mut filled = 0;
        for (at, &mask) in masks.iter().enumerate() {
            filled |= u64::from(bits(mask) != 0) << at;
        }
        for at in ones(filled) {
            let probe = 64 * group + at;
            let first_column = (probe as isize + 1 - pass.lead).max(0);
            for column in ones(bits(masks[at]) & present & (u64::MAX << first_column)) {
                candidates.push(Candidate {
                    probe: pass.probes[probe].position,
                    column: pass.columns[column].position,
                });
            }
        }
    }
}
