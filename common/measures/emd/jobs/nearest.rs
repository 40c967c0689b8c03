//! Job 3's reducer, where each record needs only its nearest partners, or any one.

use anyhow::Result;
use serde_bytes::Bytes;

use super::Pass;
use super::join::Joiner;
use crate::base::wording::with_commas;
use crate::measures::emd::index::{Block, Reach};
use crate::measures::emd::metric_space::{Keys, MetricSpace, Refine};
use crate::measures::emd::routes::{Routed, Tag};
use crate::measures::emd::settings::Bound;
use crate::pairs::{Leaders, Needed, Scale};
use crate::streaming::heartbeat;

impl<S: MetricSpace> Joiner<'_, S> {
    /// Goes through each query's candidates by rising bound, and stops at its floor.
    pub(super) fn seek_nearest(
        &mut self,
        members: &Block<S, Tag>,
        queries: &Block<S, Tag>,
    ) -> Result<()> {
        let (settings, keys) = (&self.context.plan.join, &self.layout.keys);
        let uses_keys = self.context.plan.measure.bounds.contains(&Bound::Dual);
        let radius_at = |floor| {
            if uses_keys {
                keys.radius_at(floor)
            } else {
                u16::MAX
            }
        };
        let mut leaders = Leaders::new(
            Scale::Distance,
            settings.pairs_of_each().unwrap_or(u64::MAX),
        );
        let mut done = 0;
        members.search_for_each(
            queries,
            |tag| tag.label.row,
            |query, packed, search| {
                let (mut floor, own_row) = (query.tag.floor, query.tag.label.row);
                let mut reach = Reach {
                    radius: radius_at(floor.unwrap_or(0.0)),
                    last_row: u64::MAX,
                };
                while let Some(threshold) = floor
                    && let Some(member) = search.next(reach)
                {
                    let row = member.tag.label.row;
                    if row > reach.last_row || (settings.is_self_join && row == own_row) {
                        continue;
                    }
                    self.refiner.set_threshold(threshold);
                    let distance = match settings.is_self_join && row < own_row {
                        true => self.refiner.matches(member.record, query.record),
                        false => self.refiner.matches(query.record, member.record),
                    };
                    if let Some(distance) = distance {
                        leaders.offer(distance, row, || member.tag.label.clone());
                        let tighter = leaders
                            .floor()
                            .map_or(threshold, |worst| worst.min(threshold));
                        floor = (settings.needed != Needed::OneOfEach).then_some(tighter);
                        (reach.radius, reach.last_row) =
                            (radius_at(tighter), leaders.last_useful_row());
                    }
                    if self.refiner.funnel().offered.is_multiple_of(64) {
                        let all = queries.len() as u64;
                        heartbeat(|| {
                            format!("{} of {} records", with_commas(done), with_commas(all))
                        })?;
                    }
                }
                done += 1;
                for (partner, distance) in leaders.drain() {
                    self.pairs
                        .push_needed(self.output, &query.tag.label, &partner, distance)?;
                }
                self.pass_on(
                    &Tag {
                        floor,
                        ..query.tag.clone()
                    },
                    packed,
                )
            },
        )?;
        heartbeat(|| "joining".into())
    }

    /// Leaves a record for the far pass, if it has a part in that.
    pub(super) fn pass_on(&mut self, tag: &Tag, packed: &[u8]) -> Result<()> {
        if self.pass != Pass::Near || (tag.shard.is_none() && tag.floor.is_none()) {
            return Ok(());
        }
        let (tag, packed) = (tag.clone(), Bytes::new(packed));
        self.searched
            .send_as(self.output, &Routed { tag, packed }, [0])
    }
}
