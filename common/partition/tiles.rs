//! Cuts all pairs of records into one tile of equal area for each reducer.
//!
//! Each record has a place from 0 to 1. A tile holds the pairs of its members with its probes, and in
//! a self-join perhaps those among its members. With R tiles a record is sent at most about
//! 1.5 sqrt(R) times, which is close to the least possible.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::base::sample::mix;
use crate::records::Side;

#[derive(Debug, Serialize, Deserialize)]
pub struct Tile {
    pub members: Places,
    pub probes: Places,
    /// The members also meet each other.
    pub is_on_diagonal: bool,
}

/// The records of a side whose places are in a range.
#[derive(Debug, Serialize, Deserialize)]
pub struct Places {
    pub side: Side,
    range: Range<f64>,
}

/// A place that is well mixed, so that sorted input does not put all its pairs on the diagonal.
pub fn place_of(row: u64) -> f64 {
    (mix(row) >> 11) as f64 / (1u64 << 53) as f64
}

impl Places {
    pub fn contains(&self, side: Side, place: f64) -> bool {
        self.side == side && self.range.contains(&place)
    }

    /// Their share of the side's records.
    pub fn share(&self) -> f64 {
        self.range.end - self.range.start
    }
}

/// For a self-join. The triangle is cut into bands, which meet themselves and all earlier places.
/// Band `k` has `2k + 1` tiles, the first of which is its square on the diagonal.
pub fn of_triangle(count: u32) -> Vec<Tile> {
    let place = |tiles: u32| (f64::from(tiles) / f64::from(count)).sqrt();
    let left = |range| Places {
        side: Side::Left,
        range,
    };
    let mut tiles = Vec::new();
    for band in (0..).take_while(|band| band * band < count) {
        let (before, through) = (band * band, count.min((band + 1).pow(2)));
        let (start, end) = (place(before), place(through));
        // A short last band has a smaller square, so its first tile takes some probes too.
        let (each, square) = (1.0 / f64::from(count), (end - start).powi(2));
        let cut = |tile: u32| match tile {
            0 => 0.0,
            _ if before + tile == through => start,
            _ => ((f64::from(tile) * each - square) / (2.0 * (end - start))).max(0.0),
        };
        tiles.extend((0..through - before).map(|tile| Tile {
            members: left(start..end),
            probes: left(cut(tile)..cut(tile + 1)),
            is_on_diagonal: tile == 0,
        }));
    }
    tiles
}

/// For a join of two sides in one task, whose members are those of `side`.
pub fn around(side: Side) -> Vec<Tile> {
    of_rectangle(
        1,
        [Side::Left, Side::Right].map(|each| (each != side).into()),
    )
}

/// For a join of two sides with these numbers of records. The smaller side's are the members.
pub fn of_rectangle(count: u32, records: [u64; 2]) -> Vec<Tile> {
    let [few, many] = match records[0] <= records[1] {
        true => [Side::Left, Side::Right],
        false => [Side::Right, Side::Left],
    };
    let ratio = records[few as usize] as f64 / records[many as usize].max(1) as f64;
    let bands = ((f64::from(count) * ratio).sqrt().round() as u32).max(1);
    let first_tile = |band: u32| (u64::from(band) * u64::from(count) / u64::from(bands)) as u32;
    let share = |part: u32, whole: u32| f64::from(part) / f64::from(whole);
    let band = |band| {
        let (first, next) = (first_tile(band), first_tile(band + 1));
        (0..next - first).map(move |tile| Tile {
            members: Places {
                side: few,
                range: share(first, count)..share(next, count),
            },
            probes: Places {
                side: many,
                range: share(tile, next - first)..share(tile + 1, next - first),
            },
            is_on_diagonal: false,
        })
    };
    (0..bands).flat_map(band).collect()
}

#[test]
fn every_pair_is_in_one_tile_and_the_tiles_are_equal() {
    let mut random = fastrand::Rng::with_seed(3);
    for count in (1..40).chain([1000]) {
        let records = [random.u64(..1000), random.u64(..1000)];
        for (tiles, other) in [
            (of_triangle(count), Side::Left),
            (of_rectangle(count, records), Side::Right),
        ] {
            assert_eq!(tiles.len(), count as usize);
            for tile in &tiles {
                let (height, width) = (tile.members.share(), tile.probes.share());
                let area = match other {
                    Side::Left => height * (2.0 * width + height * f64::from(tile.is_on_diagonal)),
                    Side::Right => height * width,
                };
                assert!((area * f64::from(count) - 1.0).abs() < 1e-9, "{tile:?}");
            }
            let edges = tiles
                .iter()
                .flat_map(|tile| [tile.members.range.start, tile.probes.range.start]);
            let edges: Vec<f64> = edges.collect();
            for _ in 0..200 {
                let mut place = || {
                    if random.bool() {
                        random.f64()
                    } else {
                        edges[random.usize(..edges.len())]
                    }
                };
                let (a, b) = (place(), place());
                let holds = |one: &Places, another: &Places| {
                    one.contains(Side::Left, a) && another.contains(other, b)
                };
                let meetings = tiles.iter().filter(
                    |Tile {
                         members,
                         probes,
                         is_on_diagonal,
                     }| {
                        holds(members, probes)
                            || holds(probes, members)
                            || *is_on_diagonal && holds(members, members)
                    },
                );
                assert_eq!(meetings.count(), 1, "{a} and {b} in {count} tiles");
            }
        }
    }
}
