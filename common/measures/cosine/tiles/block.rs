//! What the reducer of a tile needs of a kernel.

use anyhow::Result;

use crate::measures::cosine::floors::{Floors, Scorer};
use crate::records::Label;
use crate::records::stored_vector::StoredVector;
use crate::records::vector::Vector;

/// Vectors in memory, each at a position that counts pushes from 0.
pub trait TileBlock {
    /// Working space for the scores of one meeting.
    type Scratch: Default;

    /// Larger chunks of probes are no faster.
    const MOST_PROBES: usize;

    fn add(&mut self, label: Label, vector: StoredVector) -> Result<()>;

    /// With these vectors added, in the rows from `first_row` on.
    fn holding<'v>(mut self, first_row: u64, vectors: impl IntoIterator<Item = &'v Vector>) -> Self
    where
        Self: Sized,
    {
        for (row, vector) in (first_row..).zip(vectors) {
            let label = Label { row, id: None };
            let added = vector.with_packed(|packed| self.add(label, StoredVector::Sparse(packed)));
            added.expect("a block of sparse vectors takes any");
        }
        self
    }

    fn len(&self) -> usize;

    /// With what a scan of it will take.
    fn bytes(&self) -> usize;

    fn label(&self, position: usize) -> &Label;

    /// Call it before a scan, for the members and then, with them, for any probes.
    fn prepare(&mut self, members: Option<&Self>);

    /// Offers to `floors` each pair that may reach one.
    fn scan(meeting: Meeting<Self>, floors: &mut Floors, scorer: &mut impl Scorer) -> Result<()>;

    /// Asks for the memory of a vector that is about to be scored.
    fn prefetch(&self, position: usize);

    /// It is quickest while the first position stays the same.
    fn score(meeting: Meeting<Self>, pair: [usize; 2], scratch: &mut Self::Scratch) -> f64;
}

/// Members meet probes, or without probes each other. Positions run on from the one to the other.
pub struct Meeting<'a, B: ?Sized> {
    pub members: &'a B,
    pub probes: Option<&'a B>,
}

impl<B> Clone for Meeting<'_, B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<B> Copy for Meeting<'_, B> {}

impl<'a, B: TileBlock> Meeting<'a, B> {
    /// The block whose vectors probe, and the position of its first.
    pub fn probing(self) -> (&'a B, usize) {
        self.probes
            .map_or((self.members, 0), |probes| (probes, self.members.len()))
    }

    /// A position's block, and its place there.
    #[inline]
    pub fn locate(self, position: usize) -> (&'a B, usize) {
        match (self.probes, position.checked_sub(self.members.len())) {
            (Some(probes), Some(place)) => (probes, place),
            _ => (self.members, position),
        }
    }

    /// A scorer that hands each pair to `report`.
    pub fn scorer(self, report: impl FnMut([usize; 2], f64) -> Result<()>) -> impl Scorer {
        BlockScorer {
            meeting: self,
            scratch: Default::default(),
            report,
        }
    }
}

struct BlockScorer<'a, B: TileBlock, F> {
    meeting: Meeting<'a, B>,
    scratch: B::Scratch,
    report: F,
}

impl<B: TileBlock, F: FnMut([usize; 2], f64) -> Result<()>> Scorer for BlockScorer<'_, B, F> {
    #[inline]
    fn score(&mut self, one: usize, other: usize) -> f64 {
        B::score(self.meeting, [one, other], &mut self.scratch)
    }

    #[inline]
    fn prefetch(&self, record: usize) {
        let (block, place) = self.meeting.locate(record);
        block.prefetch(place);
    }

    fn row(&self, record: usize) -> u64 {
        let (block, place) = self.meeting.locate(record);
        block.label(place).row
    }

    fn report(&mut self, record: usize, partner: usize, score: f64) -> Result<()> {
        (self.report)([record, partner], score)
    }
}
