//! Takes from each probe's matches the pairs that the answer needs.

use anyhow::Result;

use super::block::{Block, Group};
use super::search::{Probe, Searcher};
use crate::measures::jaccard::JaccardPlan;
use crate::pairs::{JoinSettings, Leaders, Needed, PairWriter, Scale, UNLISTED_COUNTER};
use crate::records::{Label, Side};
use crate::streaming::{Writer, count, heartbeat};

/// Where matches are only dropped, this many of a kept record's still list all their pairs. Any more
/// stop at that record and are found by no later one, so a crowd of near copies costs no more than its size.
const LISTED_FOLLOWERS: u32 = 64;

/// What has become of a record, where matches are only dropped.
#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    /// It has matched no kept record so far, and this many later ones have matched it.
    Kept {
        followers: u32,
    },
    Dropped,
    /// Dropped, and it needs no other pair.
    Done,
}

impl Fate {
    pub fn so_far(is_dropped: bool) -> Self {
        if is_dropped {
            Self::Dropped
        } else {
            Self::Kept { followers: 0 }
        }
    }
}

pub struct Matcher<'a> {
    settings: &'a JoinSettings,
    searcher: Searcher,
    /// Of the block's members that have had their turn.
    pub fates: Vec<Fate>,
    pairs: PairWriter<'a>,
    output: &'a mut Writer,
    probes: u64,
}

impl<'a> Matcher<'a> {
    pub fn new(plan: &'a JaccardPlan, output: &'a mut Writer) -> Self {
        Self {
            settings: &plan.join,
            searcher: Searcher::default(),
            fates: Vec::new(),
            pairs: PairWriter::new(plan),
            output,
            probes: 0,
        }
    }

    /// Writes a probe's pairs with the listed members of its group, and returns its new fate.
    pub fn add(
        &mut self,
        block: &Block,
        group: &Group,
        label: &Label,
        probe: Probe,
        mut fate: Fate,
    ) -> Result<Fate> {
        let Self {
            settings,
            searcher,
            fates,
            pairs,
            output,
            probes,
        } = self;
        let mut threshold = block.threshold.raised_to(pairs.similarity_to_beat());
        let mut leaders = Leaders::new(Scale::Similarity, settings.pairs_of_each().unwrap_or(0));
        let wanted = (threshold, settings.only_drops_matches);
        searcher.search(block, group, probe, wanted, |place, score| {
            let other = &block.members[place].label;
            match settings.needed {
                _ if settings.is_self_join && other.row == label.row => {}
                // The writer picks the pairs that members need.
                _ if block.side == Side::Left => {
                    pairs.push(output, other, label, score)?;
                    threshold = threshold.raised_to(pairs.similarity_to_beat());
                }
                Needed::OneOfEach => {
                    return pairs
                        .push_needed(output, label, other, score)
                        .map(|()| None);
                }
                Needed::BestOfEach(_) => {
                    leaders.offer(score, other.row, || other);
                    threshold = threshold.raised_to(leaders.floor());
                }
                Needed::All | Needed::Best(_) => {
                    match settings.is_self_join && other.row < label.row {
                        true => pairs.push(output, other, label, score)?,
                        false => pairs.push(output, label, other, score)?,
                    }
                    threshold = threshold.raised_to(pairs.similarity_to_beat());
                }
            }
            if settings.only_drops_matches
                && let (Fate::Kept { .. }, Fate::Kept { followers }) = (fate, &mut fates[place])
            {
                *followers += 1;
                fate = if *followers > LISTED_FOLLOWERS {
                    Fate::Done
                } else {
                    Fate::Dropped
                };
            }
            Ok((fate != Fate::Done).then_some(threshold))
        })?;
        for (other, score) in leaders.drain() {
            pairs.push_needed(output, label, other, score)?;
        }
        if fate == Fate::Done {
            count(UNLISTED_COUNTER, 1);
        }
        *probes += 1;
        if probes.is_multiple_of(16) {
            heartbeat(|| format!("{probes} records compared"))?;
        }
        Ok(fate)
    }

    pub fn finish(mut self) -> Result<()> {
        let [candidates, merged] = self.searcher.work();
        count("candidates", candidates);
        count("left after prefixes and sketches", merged);
        self.pairs.finish(self.output)
    }
}
