//! The job `link`: gives each record at most one partner, best pairs first.
//!
//! A pair becomes a link if both its records are free. If just one is taken, and by a link that is
//! hardly better, that link is *unclear*: it is dropped, and its records stay taken.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::AnswerPlan;
use super::distinct::check_room;
use super::report::digest::SampledPair;
use super::sort::WORST_SCORE;
use crate::base::Resources;
use crate::base::sample::{Sample, mix};
use crate::base::wording::with_commas;
use crate::pairs::score::printed;
use crate::pairs::{PAIRS, PAIRS_COUNTER, Pair, Scale};
use crate::records::Rows;
use crate::streaming::sorter::{Keyed, Sorter};
use crate::streaming::{Kind, Outbox, Reader, Shelf, Writer, count, heartbeat};

pub const UNCLEAR_COUNTER: &str = "unclear links";
pub const WEAK_COUNTER: &str = "weak links";
pub(super) const REVIEW: Kind<Review> = Kind::new('7');

/// The best matches of each left record that are considered.
pub(super) const CANDIDATES: u8 = 10;
/// Without a threshold, a similarity must reach this, and a link this share of the median link's.
pub const LEAST_SIMILARITY: f64 = 0.3;
const LEAST_OF_MEDIAN: f64 = 0.6;
/// A link is unclear if it is at least this share as far from a perfect score as its rival.
const UNCLEAR_SHARE: f64 = 0.9;

/// Its link's number and its candidates so far, and its share of a list of links that may have doubled.
const BYTES_PER_RECORD: f64 = 5.0 + size_of::<Link>() as f64;
const REVIEWED: usize = 12;
const FREE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct LinkSettings {
    /// Drop the links that are far below the median one.
    pub drops_weak: bool,
}

/// For the report.
#[derive(Default, Serialize, Deserialize)]
pub struct Review {
    /// Weakest first.
    pub weakest: Vec<SampledPair>,
    /// Some unclear links, each with the pair that rivals it.
    pub unclear: Vec<[SampledPair; 2]>,
}

struct Link {
    rows: [u32; 2],
    /// As it is printed, so that ranks and gaps agree.
    score: f64,
    is_unclear: bool,
}

struct Linker {
    scale: Scale,
    /// Best first.
    links: Vec<Link>,
    /// For each row of each side, its place among the links.
    taken: [Vec<u32>; 2],
    considered: Vec<u8>,
    unclear: Sample<[SampledPair; 2]>,
}

pub fn check_size(resources: &Resources, rows: &Rows) -> Result<()> {
    let records = rows.totals().iter().sum();
    let most = u64::from(FREE);
    ensure!(
        records <= most,
        "links take up to {} records",
        with_commas(most)
    );
    check_room(resources, records, BYTES_PER_RECORD, "linking")
}

pub fn reduce(
    plan: &AnswerPlan,
    rows: &Rows,
    input: &mut Reader,
    output: &mut Writer,
) -> Result<()> {
    let scale = plan.join.scoring.scale;
    let mut sorter = Sorter::new(plan.resources.data_bytes() / 3);
    while let Some(line) = input.next_line()? {
        let Some(pairs) = line.get(PAIRS)? else {
            output.forward(line)?;
            continue;
        };
        pairs.try_for_each(|pair| {
            let heap_bytes = pair.left.heap_bytes() + pair.right.heap_bytes();
            let place = (scale.rank(pair.score), pair.left.row << 32 | pair.right.row);
            sorter.push(Keyed(place, pair), heap_bytes)
        })?;
        heartbeat(|| "ranking the pairs".into())?;
    }

    let (mut linker, mut linked) = (Linker::new(scale, rows), Shelf::new(PAIRS)?);
    for (done, ranked) in sorter.finish().enumerate() {
        let Keyed(_, pair) = ranked?;
        if linker.offer(&pair) {
            linked.add(&pair)?;
        }
        if done.is_multiple_of(1 << 16) {
            heartbeat(|| "linking".into())?;
        }
    }

    let least = match plan.output.link.is_some_and(|link| link.drops_weak) {
        true => LEAST_OF_MEDIAN * linker.median_score(),
        false => 0.0,
    };
    let is_kept = |link: &&Link| !link.is_unclear && link.score >= least;
    let mut outbox = Outbox::of_kind(PAIRS);
    for (pair, link) in linked.reader()?.values_in_packs(PAIRS).zip(&linker.links) {
        let pair = pair?;
        if is_kept(&link) {
            outbox.send(output, &pair, [0])?;
        }
    }
    outbox.flush(output)?;

    let kept = linker.links.iter().filter(is_kept);
    let unclear = linker.links.iter().filter(|link| link.is_unclear).count();
    let kept_count = kept.clone().count();
    count(PAIRS_COUNTER, kept_count as u64);
    count(UNCLEAR_COUNTER, unclear as u64);
    count(
        WEAK_COUNTER,
        (linker.links.len() - unclear - kept_count) as u64,
    );
    let weakest: Vec<_> = kept.rev().take(REVIEWED).map(Link::sampled).collect();
    output.emit(
        WORST_SCORE,
        &weakest.first().map_or(scale.perfect(), |link| link.score),
    )?;
    let unclear = linker.unclear.into_values();
    output.emit(REVIEW, &Review { weakest, unclear })
}

impl Linker {
    fn new(scale: Scale, rows: &Rows) -> Self {
        let totals = rows.totals().map(|total| total as usize);
        Self {
            scale,
            links: Vec::new(),
            taken: totals.map(|total| vec![FREE; total]),
            considered: vec![0; totals[0]],
            unclear: Sample::new(REVIEWED, usize::MAX),
        }
    }

    /// Pairs must come best first. Returns whether this one is a link so far.
    fn offer(&mut self, pair: &Pair) -> bool {
        let [left, right] = [pair.left.row, pair.right.row].map(|row| row as usize);
        if self.considered[left] == CANDIDATES {
            return false;
        }
        self.considered[left] += 1;
        let offered = || Link {
            rows: [left as u32, right as u32],
            score: printed(pair.score),
            is_unclear: false,
        };
        match [self.taken[0][left], self.taken[1][right]] {
            [FREE, FREE] => {
                let place = self.links.len() as u32;
                (self.taken[0][left], self.taken[1][right]) = (place, place);
                self.links.push(offered());
                return true;
            }
            [FREE, place] | [place, FREE] => {
                let (link, rival) = (&mut self.links[place as usize], offered());
                let gap = |link: &Link| (self.scale.perfect() - link.score).abs();
                if !link.is_unclear && gap(link) >= UNCLEAR_SHARE * gap(&rival) {
                    link.is_unclear = true;
                    (self.unclear)
                        .offer(mix(place.into()), 0, || [link.sampled(), rival.sampled()]);
                }
            }
            // Each has a better partner, so this pair casts no doubt on either.
            _ => {}
        }
        false
    }

    /// Of the links that are clear.
    fn median_score(&self) -> f64 {
        let clear = self.links.iter().filter(|link| !link.is_unclear);
        let count = clear.clone().count();
        let middle = [count.saturating_sub(1) / 2, count / 2];
        let scores = middle
            .into_iter()
            .filter_map(|place| Some(clear.clone().nth(place)?.score));
        scores.sum::<f64>() / 2.0
    }
}

impl Link {
    fn sampled(&self) -> SampledPair {
        let [left, right] = self.rows.map(u64::from);
        SampledPair {
            left,
            right,
            score: self.score,
        }
    }
}
