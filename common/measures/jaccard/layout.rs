//! Which task of the join gets which sets.
//!
//! Small clusters share a task, so each of their sets is shuffled once. A large one is cut into tiles.
//! Where linking would not pay, all records are one cluster.

use std::ops::Range;

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::clusters::{BYTES_PER_RECORD, Clusters, Forest};
use super::sets::{Nodes, members_read};
use super::{JaccardPlan, Threshold, keys};
use crate::answer::distinct::check_room;
use crate::base::Resources;
use crate::base::events::Event;
use crate::partition::balance::heaviest_first;
use crate::partition::tiles::{self, Tile};
use crate::records::{Rows, Side};
use crate::streaming::{MAX_REDUCERS, Reader, codec};

const LAYOUT_FILE: &str = "layout.bin";

/// With a prefix that is more of its set than this, nearly every record would be linked.
const LONGEST_LINKED_PREFIX: f64 = 0.75;
/// What a member takes in the shuffle.
const MEMBER_BYTES: f64 = 11.0;
const SECONDS_PER_KEY: f64 = 100e-9;
const TASKS_PER_REDUCER: f64 = 4.0;

#[derive(Serialize, Deserialize)]
pub struct Layout {
    /// In the order of their first clusters.
    bundles: Vec<Bundle>,
    pub(super) tasks: Vec<Task>,
    pub reducers: u32,
}

/// Consecutive clusters, or one large one.
#[derive(Serialize, Deserialize)]
struct Bundle {
    first_cluster: u32,
    tasks: Range<usize>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Task {
    pub tile: Tile,
    pub reducer: u32,
}

/// Of some clusters.
#[derive(Clone, Copy, Default)]
struct Load {
    members: f64,
    seconds: f64,
}

impl Load {
    /// The search grows faster than the records do, though seldom with their square.
    fn of_cluster(records: f64, members: f64) -> Self {
        let seconds = members * 20e-9 + records.powf(1.5) * 50e-9;
        Self { members, seconds }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            members: self.members + other.members,
            seconds: self.seconds + other.seconds,
        }
    }
}

/// The reducers of the jobs `keys` and `links`, if it pays to run them.
pub fn linking_reducers(plan: &JaccardPlan, rows: &Rows) -> Result<Option<u32>> {
    let members: u64 = members_read(&plan.join)?.iter().sum();
    let is_small = members as f64 * MEMBER_BYTES < plan.resources.data_bytes() as f64 / 32.0;
    let is_broadcast = plan.sides.broadcast.is_some();
    if is_small
        || is_broadcast
        || Threshold::of(plan).prefix_share(Side::Left) > LONGEST_LINKED_PREFIX
    {
        return Ok(None);
    }
    // The client forms the clusters, so beyond its room all records are tiled. Only `--unique` cannot be.
    let records = Nodes::new(rows).count;
    let room = check_room(&plan.resources, records, BYTES_PER_RECORD, "linking");
    if (room.is_err() || records >= u32::MAX.into()) && !plan.join.only_drops_matches {
        if let Err(need) = room {
            Event::Warning(&format!(
                "{need}; without that, the join shuffles several times as much"
            ))
            .send();
        }
        return Ok(None);
    }
    room?;
    let keys = keys::expected(plan)?;
    let for_speed = plan.resources.reducers_for(keys * SECONDS_PER_KEY);
    Ok(Some(enough_reducers(
        &plan.resources,
        for_speed,
        keys * keys::KEY_BYTES,
    )))
}

/// A reducer's input is sorted in a quarter of the budget, and any more would be sorted on disk.
fn enough_reducers(resources: &Resources, for_speed: u32, shuffled_bytes: f64) -> u32 {
    let for_sorting = (shuffled_bytes / (resources.memory as f64 / 5.0)).ceil() as u32;
    let most = resources.cores.map_or(MAX_REDUCERS, |cores| 64 * cores);
    let enough = for_sorting.max(1).next_multiple_of(for_speed).min(most);
    resources.reducers.unwrap_or(enough)
}

impl Layout {
    pub fn load() -> Result<Self> {
        codec::load(LAYOUT_FILE)
    }

    /// Writes the side files for one cluster of all records.
    pub fn of_all(plan: &JaccardPlan, rows: &Rows) -> Result<Self> {
        let members: u64 = members_read(&plan.join)?.iter().sum();
        let all = Load::of_cluster(Nodes::new(rows).count as f64, members as f64);
        Clusters::save_as_one()?;
        Self::share_out(plan, rows, [all].into_iter())
    }

    /// Likewise for the clusters that the output of the job `links` ties together.
    pub fn of_links(plan: &JaccardPlan, rows: &Rows, links: &mut Reader) -> Result<Self> {
        let forest = Forest::save_linked(Nodes::new(rows).count as u32, links)?;
        let load =
            |(records, members): (u32, u32)| Load::of_cluster(records.into(), members.into());
        Self::share_out(plan, rows, forest.clusters().map(load))
    }

    fn share_out(
        plan: &JaccardPlan,
        rows: &Rows,
        clusters: impl Iterator<Item = Load> + Clone,
    ) -> Result<Self> {
        let total = clusters.clone().fold(Load::default(), Load::plus);
        let for_speed = plan.reducers_for(total.seconds);
        let reducers = enough_reducers(&plan.resources, for_speed, total.members * MEMBER_BYTES);
        let most_seconds = total.seconds / f64::from(reducers) / TASKS_PER_REDUCER;
        let most_members = plan.resources.data_bytes() as f64 / 16.0 / MEMBER_BYTES;
        let bundles =
            (1..)
                .zip(clusters)
                .coalesce(|(first, held), (next, load)| match held.plus(load) {
                    both if both.seconds <= most_seconds && both.members <= most_members => {
                        Ok((first, both))
                    }
                    _ => Err(((first, held), (next, load))),
                });

        let (mut all_tiles, mut loads) = (Vec::new(), Vec::new());
        let bundle = |(first_cluster, load): (u32, Load)| {
            let share = load.seconds / total.seconds * f64::from(for_speed);
            let tiles = cut(plan, rows, (share.round() as u32).max(1));
            let tasks = all_tiles.len()..all_tiles.len() + tiles.len();
            loads.resize(
                tasks.end,
                (1e6 * load.seconds / tiles.len() as f64) as u64 + 1,
            );
            all_tiles.extend(tiles);
            Bundle {
                first_cluster,
                tasks,
            }
        };
        let bundles = bundles.map(bundle).collect();
        let reducers = reducers.min(loads.len().max(1) as u32);
        let tasks = all_tiles.into_iter().zip(heaviest_first(&loads, reducers));
        let layout = Self {
            bundles,
            tasks: tasks
                .map(|(tile, reducer)| Task { tile, reducer })
                .collect(),
            reducers,
        };
        codec::save(LAYOUT_FILE, &layout).map(|()| layout)
    }

    /// The numbers of the tasks that share a cluster.
    pub(super) fn tasks_of(&self, cluster: u32) -> Range<usize> {
        let after = self
            .bundles
            .partition_point(|bundle| bundle.first_cluster <= cluster);
        after
            .checked_sub(1)
            .map_or(0..0, |bundle| self.bundles[bundle].tasks.clone())
    }
}

fn cut(plan: &JaccardPlan, rows: &Rows, count: u32) -> Vec<Tile> {
    let join = &plan.join;
    match count {
        // Whether a record is kept depends on all that come before it.
        _ if join.is_self_join && (count == 1 || join.only_drops_matches) => tiles::of_triangle(1),
        _ if join.is_self_join && join.pairs_of_each().is_none() => tiles::of_triangle(count),
        _ => tiles::of_rectangle(
            count,
            [Side::Left, join.right_side()].map(|side| rows.total(side)),
        ),
    }
}
