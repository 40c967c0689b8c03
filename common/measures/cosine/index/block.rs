//! As many vectors as a task holds at once, each in its bytes from the wire and with its suffix.

use std::hint::select_unpredictable;
use std::ops::Range;

use foldhash::HashMap;

use super::Settings;
use super::posting::{Posting, Rounded};
use super::sketch::{MAX_WIDTH, bucket_of};
use crate::base::prefetch::prefetch;
use crate::base::sample::mix;
use crate::base::short_sort::sort_by_distinct_key;
use crate::base::threads::{self, Hand};
use crate::measures::cosine::norms::norms_from_end;
use crate::measures::cosine::ranking::{RANKED_FEATURES, Ranking};
use crate::records::Label;
use crate::records::vector::{Entry, PackedVector};

/// A member, the least sketch, and its place among a probe's candidates.
const MEMBER_BYTES: usize = size_of::<Member>() + 32 + 8;
/// An entry's share of a wider sketch.
const ENTRY_BYTES: usize = 4;
/// A term, its posting, and the starts of two lists.
const TERM_BYTES: usize = size_of::<Term>() + size_of::<Posting>() + 8;
/// A thread takes this many vectors at a time.
pub const CHUNK: usize = 512;
pub const TAGS: usize = 1 << (32 - BUCKET_BITS);
const BUCKET_BITS: u32 = MAX_WIDTH.ilog2();

pub struct Member {
    pub label: Label,
    packed: Range<u32>,
    suffix: Range<u32>,
}

/// A feature of a suffix.
#[derive(Clone, Copy)]
pub struct Term {
    /// Its tag, and in the lowest bits its bucket in the widest sketch.
    places: u32,
    pub rounded: Rounded,
}

pub struct Block<'a> {
    pub settings: Settings<'a>,
    pub members: Vec<Member>,
    packed: Vec<u8>,
    terms: Vec<Term>,
    /// The first so many members have their suffixes.
    cut: usize,
    uncut_entries: usize,
    entries: usize,
    label_bytes: usize,
}

impl Term {
    /// Its rank, or for an unranked feature a hash. Features that share a list only add candidates.
    #[inline]
    pub fn tag(self) -> usize {
        (self.places >> BUCKET_BITS) as usize
    }

    /// In a sketch of this width.
    #[inline]
    pub fn bucket(self, width: usize) -> usize {
        (self.places as usize % MAX_WIDTH) >> (BUCKET_BITS - width.ilog2())
    }
}

impl<'a> Block<'a> {
    pub fn new(settings: Settings<'a>) -> Self {
        Self {
            settings,
            members: Vec::new(),
            packed: Vec::new(),
            terms: Vec::new(),
            cut: 0,
            uncut_entries: 0,
            entries: 0,
            label_bytes: 0,
        }
    }

    pub fn push(&mut self, label: Label, vector: PackedVector) {
        let (start, entries) = (self.packed.len() as u32, vector.entries().len());
        self.packed.extend_from_slice(vector.bytes());
        self.label_bytes += label.heap_bytes();
        self.entries += entries;
        self.uncut_entries += entries;
        self.members.push(Member {
            label,
            packed: start..self.packed.len() as u32,
            suffix: 0..0,
        });
        if self.uncut_entries * TERM_BYTES > self.settings.room / 16 {
            self.cut_suffixes();
        }
    }

    /// The memory that it takes once indexed. A vector that is yet to be cut may be all suffix.
    pub fn bytes(&self) -> usize {
        self.members.len() * MEMBER_BYTES
            + self.label_bytes
            + self.packed.len()
            + self.entries * ENTRY_BYTES
            + (self.terms.len() + self.uncut_entries) * TERM_BYTES
    }

    pub fn entries(&self) -> usize {
        self.entries
    }

    #[inline]
    pub fn vector(&self, position: usize) -> PackedVector<'_> {
        PackedVector::from_bytes(within(&self.packed, &self.members[position].packed))
    }

    #[inline]
    pub fn prefetch_member(&self, position: usize) {
        prefetch(&self.members[position..=position]);
    }

    /// From the rarest feature on. Call [`Self::cut_suffixes`] first.
    #[inline]
    pub fn suffix(&self, position: usize) -> &[Term] {
        within(&self.terms, &self.members[position].suffix)
    }

    /// The term so many places after the start of a suffix. Later ones are mostly the next vectors'.
    #[inline]
    pub fn term_after(&self, position: usize, places: usize) -> Term {
        let start = self.members[position].suffix.start as usize;
        self.terms[(start + places).min(self.terms.len() - 1)]
    }

    /// Finds the suffixes of the vectors that have none yet.
    pub fn cut_suffixes(&mut self) {
        let (ranking, limit) = (self.settings.ranking, self.settings.threshold.limit());
        let (packed, all_terms) = (&self.packed, &mut self.terms);
        let outcome = threads::share(
            self.settings.threads,
            self.members[self.cut..].chunks_mut(CHUNK),
            Vec::new,
            |order, members, hand: Hand<(&mut [Member], Vec<Term>)>| {
                let mut terms = Vec::with_capacity(4 * members.len());
                for member in &mut *members {
                    let (vector, start) = (
                        PackedVector::from_bytes(within(packed, &member.packed)),
                        terms.len() as u32,
                    );
                    terms.extend(suffix_of(vector, ranking, limit, order));
                    member.suffix = start..terms.len() as u32;
                }
                hand((members, terms))
            },
            |(members, terms)| {
                let earlier = all_terms.len() as u32;
                for Member { suffix, .. } in members {
                    *suffix = earlier + suffix.start..earlier + suffix.end;
                }
                all_terms.extend(terms);
                Ok(())
            },
        );
        outcome.expect("nothing fails");
        (self.cut, self.uncut_entries) = (self.members.len(), 0);
    }

    /// Puts the members in the order of their rows.
    pub fn sort(&mut self) {
        self.cut_suffixes();
        self.members.sort_by_key(|member| member.label.row);
    }

    /// Of a sorted block: how many members have a row before `row`.
    pub fn members_before(&self, row: u64) -> usize {
        (self.members).partition_point(|member| member.label.row < row)
    }

    /// Leaves out of each suffix the part whose dot product with the block's pilot is under the
    /// threshold. No member outweighs the pilot anywhere, so none reaches the threshold on that part
    /// alone. Other vectors may, so this is sound only for pairs of members. They must have come reordered.
    pub fn shorten_suffixes_by_pilot(&mut self) {
        self.cut_suffixes();
        let mut pilot = HashMap::<u64, f64>::default();
        for entry in (0..self.members.len()).flat_map(|at| self.vector(at).entries()) {
            let peak = pilot.entry(entry.feature).or_default();
            *peak = peak.max(entry.weight.abs());
        }
        for position in 0..self.members.len() {
            let mut bound = 0.0;
            let rest = self.vector(position).entries().skip_while(|entry| {
                bound += entry.weight.abs() * pilot[&entry.feature];
                bound < self.settings.threshold.limit()
            });
            let (length, suffix) = (rest.count() as u32, &mut self.members[position].suffix);
            suffix.end = suffix.end.min(suffix.start + length);
        }
    }
}

#[inline]
fn within<'v, T>(values: &'v [T], places: &Range<u32>) -> &'v [T] {
    &values[places.start as usize..places.end as usize]
}

/// `order` is working space.
#[inline]
fn suffix_of<'v>(
    vector: PackedVector<'v>,
    ranking: &Ranking,
    limit: f64,
    order: &'v mut Vec<(u64, u32)>,
) -> impl Iterator<Item = Term> + use<'v> {
    order.clear();
    order.extend(
        vector
            .entries()
            .map(|entry| ranking.place(entry.feature))
            .zip(0..),
    );
    sort_by_distinct_key(order, |&(place, _)| place);
    let entry = move |&(_, at): &(u64, u32)| vector.get(at as usize).expect("counted");
    let norms = norms_from_end(order.iter().map(move |each| entry(each).weight));
    let suffix = norms
        .take_while(move |norms| norms.through >= limit)
        .zip(order.iter().rev());
    suffix.map(move |(norms, each)| {
        let (Entry { feature, weight }, place) = (entry(each), each.0);
        let tag = select_unpredictable(place < RANKED_FEATURES as u64, place, mix(place));
        Term {
            places: (tag as u32) << BUCKET_BITS | bucket_of(feature, BUCKET_BITS) as u32,
            rounded: Rounded::new(weight, norms.before),
        }
    })
}
