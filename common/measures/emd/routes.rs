//! Where each record goes, so that every pair that can match meets exactly once.
//!
//! A cell is cut by a hash into one or more shards. Each shard belongs to a block, and each block to
//! a reducer. A record is a member of its shard's block, where it meets all other members. It probes
//! another block if a shard there may hold a match, and is one that the record's own shard sends to.

use std::ops::Range;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::cells::Envelope;
use crate::base::sample::mix;
use crate::partition::parity;
use crate::records::Label;
use crate::streaming::{Key, Kind, Pack};

/// The slot of a block and a [`Role`] follows.
pub const ROUTED: Kind<Pack<Routed<ByteBuf>>> = Kind::new('h');

/// A record in the shuffle. `P` may borrow its bytes.
#[derive(Serialize, Deserialize)]
pub struct Routed<P> {
    pub tag: Tag,
    pub packed: P,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Tag {
    pub label: Label,
    /// The record's own shard, unless its side only visits.
    pub shard: Option<u32>,
    /// For a record that seeks its nearest: the distance within which it still needs partners.
    pub floor: Option<f64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Routes {
    pub reducers: u32,
    /// The non-empty cells, by rising number.
    pub cells: Vec<CellShards>,
    pub envelopes: Vec<Envelope>,
    pub block_of_shard: Vec<u32>,
    pub reducer_of_block: Vec<u32>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct CellShards {
    pub number: u64,
    pub shards: Range<u32>,
}

/// Of two different shards, exactly one receives the probes of the other.
/// A probe from the other side of a `--with` join has no shard, and goes to all.
#[inline]
pub fn receives(target: u32, probe: Option<u32>) -> bool {
    probe.is_none_or(|probe| parity::sends(probe, target))
}

impl CellShards {
    /// The shards of this cell that receive a probe from the given shard.
    pub fn targets_of(&self, probe: Option<u32>) -> impl Iterator<Item = u32> {
        self.shards
            .clone()
            .filter(move |&target| receives(target, probe))
    }

    /// The shard of a member, by a hash of its row.
    pub fn shard_of(&self, row: u64) -> u32 {
        match self.shards.len() as u64 {
            1 => self.shards.start,
            shards => self.shards.start + (mix(row) % shards) as u32,
        }
    }
}

/// The place of a cell among the non-empty ones.
pub fn find_cell(cells: &[CellShards], number: u64) -> Result<usize> {
    let found = cells.binary_search_by_key(&number, |cell| cell.number);
    found
        .ok()
        .with_context(|| format!("cell {number} was never summarised"))
}

/// Within a block, members sort before probes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Member,
    Probe,
}

impl Routes {
    /// Where a record in this cell looks first. The cell may have no members, and then a neighbour does.
    pub fn nearest_block(&self, cell: u64, row: u64) -> Option<u32> {
        let near = self.cells.partition_point(|other| other.number < cell);
        let near = self.cells.get(near).or(self.cells.last())?;
        Some(self.block_of_shard[near.shard_of(row) as usize])
    }

    /// A mapper keeps a buffer for each role in each block.
    pub fn slots(&self) -> usize {
        2 * self.reducer_of_block.len()
    }

    pub fn slot(block: u32, role: Role) -> usize {
        2 * block as usize + role as usize
    }

    pub fn key(&self, slot: usize) -> Key<Pack<Routed<ByteBuf>>> {
        ROUTED
            .key(format!("{slot:08x}"))
            .routed(self.reducer_of_block[slot / 2], self.reducers)
    }

    /// The block and role that a key stands for.
    pub fn parse_key(key: &str) -> Result<(u32, Role)> {
        let slot = key
            .get(1..9)
            .and_then(|digits| u32::from_str_radix(digits, 16).ok());
        let slot = slot.with_context(|| format!("{key:?} is no key of the join"))?;
        Ok((
            slot / 2,
            if slot % 2 == 0 {
                Role::Member
            } else {
                Role::Probe
            },
        ))
    }
}
