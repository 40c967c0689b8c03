//! Each record's floor, below which the answer needs none of its pairs, and the pairs above it.
//!
//! A kernel offers pairs with bounds on their scores. A record's floor is the K-th highest of its
//! lower bounds, so K partners are sure to score as much. Most pairs that pass it are overtaken
//! later, so they wait, and only those whose upper bound still reaches it are scored.

use anyhow::Result;

use super::Threshold;
use crate::base::lanes::{larger, smaller};
use crate::pairs::{Leaders, Needed, Scale};
use crate::streaming::heartbeat;

/// Floors are this much too low. It covers their rounding to f32, and scores that print alike.
const MARGIN: f32 = 1e-6;
/// Room for waiting pairs, as a multiple of those that are needed.
const WAITING_PER_PLACE: usize = 4;
const PREFETCHED: u64 = 16;
const LEAST_WAITING: usize = 4096;

/// The score of a pair is between these.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub low: f32,
    pub high: f32,
}

/// The records that a kernel compares, by their positions: the members, and then any probes.
pub trait Scorer {
    fn score(&mut self, one: usize, other: usize) -> f64;

    fn prefetch(&self, record: usize);

    fn row(&self, record: usize) -> u64;

    /// Where each record's best pairs are needed, the pair is one of `record`'s.
    fn report(&mut self, record: usize, partner: usize, score: f64) -> Result<()>;
}

pub struct Floors {
    needed: Needed,
    threshold: Threshold,
    floors: Vec<f32>,
    /// How many lower bounds are kept of each record. With none, floors stay at the threshold.
    places: usize,
    /// For each record, in rising order.
    lows: Vec<f32>,
    waiting: Vec<Waiting>,
}

struct Waiting {
    record: u32,
    partner: u32,
    high: f32,
}

impl Floors {
    /// `most_bytes` is what one record may take here.
    pub fn new(needed: Needed, threshold: Threshold, most_bytes: usize) -> Self {
        let places = match needed {
            Needed::BestOfEach(count) if count <= (most_bytes / Self::PLACE_BYTES) as u64 => count,
            _ => 0,
        };
        Self {
            needed,
            threshold,
            floors: Vec::new(),
            places: places as usize,
            lows: Vec::new(),
            waiting: Vec::new(),
        }
    }

    /// For `records` records whose every pair is needed.
    pub fn fixed(threshold: Threshold, records: usize) -> Self {
        let mut floors = Self::new(Needed::All, threshold, 0);
        floors.replace_from(0, records, true);
        floors
    }

    const PLACE_BYTES: usize = size_of::<f32>() + WAITING_PER_PLACE * size_of::<Waiting>();

    pub fn record_bytes(&self) -> usize {
        size_of::<f32>() + self.places * Self::PLACE_BYTES
    }

    /// Forgets the records from position `first` on, and adds `count`. Unless the answer `lists`
    /// them, they matter only as partners.
    pub fn replace_from(&mut self, first: usize, count: usize, lists: bool) {
        let floor = match lists || !self.may_rise() {
            true => self.threshold.value() as f32 - MARGIN,
            false => f32::INFINITY,
        };
        for (values, each) in [(&mut self.floors, 1), (&mut self.lows, self.places)] {
            values.truncate(first * each);
            values.resize((first + count) * each, floor);
        }
    }

    pub fn may_rise(&self) -> bool {
        matches!(self.needed, Needed::BestOfEach(_) | Needed::OneOfEach)
    }

    /// Infinite for a record that needs no more pairs.
    #[inline]
    pub fn of(&self, record: usize) -> f32 {
        self.floors[record]
    }

    /// A kernel must offer each pair that may reach either record's floor, and none twice.
    #[inline]
    pub fn offer(
        &mut self,
        pair: [usize; 2],
        bounds: Bounds,
        scorer: &mut impl Scorer,
    ) -> Result<()> {
        let [one, other] = pair;
        if let Needed::BestOfEach(_) = self.needed {
            self.hold(one, other, bounds);
            self.hold(other, one, bounds);
            if self.waiting.len() >= self.room() {
                self.drop_overtaken();
                // Ties cannot overtake each other.
                if self.waiting.len() >= self.room() / 4 * 3 {
                    self.settle(scorer)?;
                }
            }
        } else if bounds.high >= self.floors[one].min(self.floors[other]) {
            let score = scorer.score(one, other);
            if self.threshold.accepts(score) {
                self.offer_scored(pair, score, scorer)?;
            }
        }
        Ok(())
    }

    /// Likewise for a pair whose score is known, and reaches the threshold.
    #[inline]
    pub fn offer_scored(
        &mut self,
        pair: [usize; 2],
        score: f64,
        scorer: &mut impl Scorer,
    ) -> Result<()> {
        let [one, other] = pair;
        match self.needed {
            Needed::BestOfEach(_) => {
                let (low, high) = (score as f32, (score as f32).next_up());
                return self.offer(pair, Bounds { low, high }, scorer);
            }
            Needed::OneOfEach if self.floors[one].min(self.floors[other]).is_infinite() => {
                return Ok(());
            }
            Needed::OneOfEach => {
                (self.floors[one], self.floors[other]) = (f32::INFINITY, f32::INFINITY)
            }
            Needed::All | Needed::Best(_) => {}
        }
        scorer.report(one, other, score)
    }

    /// Scores the pairs that wait, and reports each record's best. Call it before records are replaced.
    pub fn settle(&mut self, scorer: &mut impl Scorer) -> Result<()> {
        let Needed::BestOfEach(count) = self.needed else {
            return Ok(());
        };
        self.drop_overtaken();
        // A bound is positive here, so its bits are in its order.
        self.waiting.sort_unstable_by_key(|pair| {
            u64::from(pair.record) << 32 | u64::from(!pair.high.to_bits())
        });
        let mut leaders = Leaders::new(Scale::Similarity, count);
        for (done, pairs) in self
            .waiting
            .chunk_by(|a, b| a.record == b.record)
            .enumerate()
        {
            let record = pairs[0].record as usize;
            for pair in pairs.iter().take(count.min(PREFETCHED) as usize) {
                scorer.prefetch(pair.partner as usize);
            }
            for &Waiting { partner, high, .. } in pairs {
                if leaders.floor().is_some_and(|floor| f64::from(high) < floor) {
                    break;
                }
                let (partner, row) = (partner as usize, scorer.row(partner as usize));
                if row <= leaders.last_useful_row() {
                    let score = scorer.score(record, partner);
                    if self.threshold.accepts(score) {
                        leaders.offer(score, row, || partner);
                    }
                }
            }
            if let Some(floor) = leaders.floor() {
                self.floors[record] = self.floors[record].max(floor as f32 - MARGIN);
            }
            for (partner, score) in leaders.drain() {
                scorer.report(record, partner, score)?;
            }
            if done.is_multiple_of(1024) {
                heartbeat(|| "scoring the nearest".into())?;
            }
        }
        self.waiting.clear();
        Ok(())
    }

    #[inline]
    fn hold(&mut self, record: usize, partner: usize, Bounds { low, high }: Bounds) {
        if high < self.floors[record] || high <= 0.0 {
            return;
        }
        self.waiting.push(Waiting {
            record: record as u32,
            partner: partner as u32,
            high,
        });
        let lows = &mut self.lows[record * self.places..][..self.places];
        if lows.first().is_some_and(|&lowest| low - MARGIN > lowest) {
            replace_lowest(lows, low - MARGIN);
            self.floors[record] = self.floors[record].max(lows[0]);
        }
    }

    fn room(&self) -> usize {
        LEAST_WAITING + WAITING_PER_PLACE * self.lows.len()
    }

    fn drop_overtaken(&mut self) {
        let floors = &self.floors;
        self.waiting
            .retain(|pair| pair.high >= floors[pair.record as usize]);
    }
}

/// A heap would take fewer steps, but the processor could not guess them.
#[inline]
fn replace_lowest(rising: &mut [f32], value: f32) {
    for at in 1..rising.len() {
        rising[at - 1] = larger(rising[at - 1], smaller(rising[at], value));
    }
    if let Some(highest) = rising.last_mut() {
        *highest = larger(*highest, value);
    }
}
