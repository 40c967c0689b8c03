//! Index construction, the join's mapper: each vector goes to its own segment as a member, and to
//! the others that it can match as a probe.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::Reach;
use super::layout::{Direction, SegmentLayout, replica_of};
use crate::measures::cosine::CosinePlan;
use crate::records::vector::Vector;
use crate::records::{Label, Rows, Side};
use crate::streaming::{Key, Kind, Outbox, Pack, Reader, Writer, count, heartbeat};

/// An [`Address`] follows.
pub const ROUTED: Kind<Pack<Routed<Vector>>> = Kind::new('v');

/// A reordered vector on its way to a reducer. `V` may borrow or stay packed.
#[derive(Serialize, Deserialize)]
pub struct Routed<V> {
    pub label: Label,
    pub vector: V,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Members,
    LeftProbes,
    RightProbes,
}

/// What a key of the join's shuffle says. A replica's probes sort right after its members.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Address {
    pub segment: u32,
    pub replica: u32,
    pub replicas: u32,
    pub role: Role,
}

impl Address {
    fn key(self, reducer: u32, reducers: u32) -> Key<Pack<Routed<Vector>>> {
        let Self {
            segment,
            replica,
            replicas,
            role,
        } = self;
        let rest = format!("{segment:05x}{replica:05x}{replicas:05x}{}", role as u8);
        ROUTED.key(rest).routed(reducer, reducers)
    }

    pub fn parse(key: &str) -> Result<Self> {
        let field = |start: usize, width: usize| {
            u32::from_str_radix(key.get(start..start + width)?, 16).ok()
        };
        let address = || {
            let role =
                *[Role::Members, Role::LeftProbes, Role::RightProbes].get(field(16, 1)? as usize)?;
            Some(Self {
                segment: field(1, 5)?,
                replica: field(6, 5)?,
                replicas: field(11, 5)?,
                role,
            })
        };
        address().with_context(|| format!("{key:?} is no key of the cosine join"))
    }
}

/// Finds the segments that a vector visits as a probe.
pub struct Router<'a> {
    direction: &'a Direction,
    reach: Reach<'a>,
}

impl<'a> Router<'a> {
    pub fn new(layout: &'a SegmentLayout, limit: f64) -> Result<Self> {
        let pilots = layout
            .pilots
            .as_ref()
            .context("the segments have no pilots")?;
        Ok(Self {
            direction: &layout.direction,
            reach: Reach::new(pilots, limit),
        })
    }

    pub fn targets(&mut self, home: Option<u32>, vector: &Vector) -> &[u32] {
        let is_wanted = |to: u32| home.is_none_or(|from| self.direction.sends(from, to));
        self.reach.segments(vector, home, is_wanted)
    }
}

pub fn map(
    plan: &CosinePlan,
    layout: &SegmentLayout,
    rows: &Rows,
    input: &mut Reader,
    output: &mut Writer,
) -> Result<()> {
    let replicas = &layout.tasks.replicas;
    let roles = match (plan.join.is_self_join, layout.indexed_side) {
        (true, _) | (false, Side::Right) => [Role::Members, Role::LeftProbes],
        (false, Side::Left) => [Role::Members, Role::RightProbes],
    };
    // Each replica has two slots in the outbox: for its members, then for its probes.
    let (mut slots, mut first_slots) = (Vec::new(), Vec::new());
    for (segment, reducers) in (0..).zip(replicas) {
        first_slots.push(slots.len());
        for (replica, &reducer) in (0..).zip(reducers) {
            let replicas = reducers.len() as u32;
            slots.extend(roles.map(|role| {
                (
                    Address {
                        segment,
                        replica,
                        replicas,
                        role,
                    },
                    reducer,
                )
            }));
        }
    }
    let mut outbox = Outbox::new(slots.len(), plan.resources.data_bytes() / 4, |slot| {
        let (address, reducer) = slots[slot];
        address.key(reducer, layout.tasks.reducers)
    });

    let mut router = Router::new(layout, plan.threshold().limit())?;
    let (mut chosen, mut vectors, mut copies) = (Vec::new(), 0u64, 0);
    layout
        .ranking
        .for_each_vector(rows, input, |side, label, vector| {
            let home = layout.home(side, label.row, vector);
            if let Some(home) = home.map(|home| home as usize) {
                chosen.extend(
                    (0..replicas[home].len()).map(|replica| first_slots[home] + 2 * replica),
                );
            }
            if plan.join.is_self_join || home.is_none() {
                chosen.extend(router.targets(home, vector).iter().map(|&target| {
                    let replica = replica_of(label.row, replicas[target as usize].len() as u32);
                    first_slots[target as usize] + 2 * replica as usize + 1
                }));
            }
            copies += chosen.len().saturating_sub(1) as u64;
            vectors += 1;
            if vectors.is_multiple_of(1024) {
                heartbeat(|| format!("{vectors} vectors routed"))?;
            }
            outbox.send_as(output, &Routed { label, vector }, chosen.drain(..))
        })?;

    count("copies", copies);
    let reach = router.reach;
    count(
        "copies saved by the segment-pair test",
        reach.failed_pair_test,
    );
    count("copies saved by the L1 test", reach.failed_l1_test);
    count("copies saved by the pilot test", reach.failed_pilot_test);
    count("copies saved by the length test", reach.failed_length_test);
    outbox.flush(output)
}
