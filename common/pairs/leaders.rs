//! One record's best partners so far.

use std::collections::BinaryHeap;

use super::round::PRINTING_MARGIN;
use super::score::Scale;
use crate::streaming::sorter::Keyed;

/// Partners rank by their printed scores, and then by their rows. `T` names one.
pub struct Leaders<T> {
    scale: Scale,
    places: u64,
    worst_first: BinaryHeap<Keyed<[u64; 2], (T, f64)>>,
}

impl<T> Leaders<T> {
    pub fn new(scale: Scale, places: u64) -> Self {
        Self {
            scale,
            places,
            worst_first: BinaryHeap::new(),
        }
    }

    pub fn offer(&mut self, score: f64, row: u64, partner: impl FnOnce() -> T) {
        let standing = [self.scale.rank(score), row];
        if self.last_place().is_none_or(|last| standing < last.0) {
            self.worst_first.push(Keyed(standing, (partner(), score)));
        }
        if self.worst_first.len() as u64 > self.places {
            self.worst_first.pop();
        }
    }

    /// Once all places are taken: a score beyond which no partner can win one.
    pub fn floor(&self) -> Option<f64> {
        let Keyed(_, (_, score)) = self.last_place()?;
        Some(match self.scale {
            Scale::Similarity => score * (1.0 - PRINTING_MARGIN),
            Scale::Distance => score * (1.0 + PRINTING_MARGIN),
        })
    }

    /// No later row can win a place. That is known once the last place has a perfect score.
    pub fn last_useful_row(&self) -> u64 {
        match self.last_place() {
            Some(&Keyed([rank, row], _)) if rank == self.scale.rank(self.scale.perfect()) => row,
            _ => u64::MAX,
        }
    }

    /// Empties it, and gives each partner with its score, in no order.
    pub fn drain(&mut self) -> impl Iterator<Item = (T, f64)> {
        self.worst_first.drain().map(|leader| leader.1)
    }

    fn last_place(&self) -> Option<&Keyed<[u64; 2], (T, f64)>> {
        let is_full = self.worst_first.len() as u64 == self.places;
        self.worst_first.peek().filter(|_| is_full)
    }
}
