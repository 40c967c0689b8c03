//! An entry of a list in 8 bytes, and the scan that tests eight of them at once.

use std::array::from_fn;
use std::ops::Range;

use bytemuck::cast;
use wide::{i16x8, i32x4};

/// A scan reads and writes this many places at a time, so both its slices need as many to spare.
pub const GROUP: usize = 8;
/// A weight of 1 as a whole number.
const UNIT: f64 = 30_000.0;

/// For each byte, the places of its set bits.
static PLACES: [[u32; GROUP]; 256] = {
    let (mut table, mut byte) = ([[0; GROUP]; 256], 0);
    while byte < 256 {
        let (mut bits, mut found) = (byte as u32, 0);
        while bits != 0 {
            table[byte][found] = bits.trailing_zeros();
            (bits, found) = (bits & (bits - 1), found + 1);
        }
        byte += 1;
    }
    table
};

/// `x_f` and `|x<f|`, rounded away from 0. Each is off by at most one step, and their norm is never too small.
#[derive(Clone, Copy, Default)]
pub struct Rounded(i32);

#[derive(Clone, Copy, Default)]
pub struct Posting {
    pub member: u32,
    pub rounded: Rounded,
}

/// One feature of a probe's suffix.
pub struct Scan {
    list: Range<usize>,
    rounded: Rounded,
    /// The square of the least `|y<=f|` that can pass.
    least_square: i32,
    least_product: i32,
}

impl Rounded {
    pub fn new(weight: f64, before: f64) -> Self {
        let away = |value: f64| (value * UNIT + 1f64.copysign(value)) as i16;
        Self(cast([away(weight), away(before)]))
    }

    /// At most the square of the weight.
    pub fn least_weight_square(self) -> f32 {
        let [weight, _] = cast::<_, [i16; 2]>(self.0);
        (f32::from(weight.abs() - 1) / UNIT as f32).powi(2)
    }

    pub fn norm_square(self) -> i32 {
        let [weight, before] = cast::<_, [i16; 2]>(self.0).map(i32::from);
        weight * weight + before * before
    }
}

impl Scan {
    pub fn new(list: Range<usize>, rounded: Rounded, limit: f64) -> Self {
        let least_norms = (UNIT * UNIT * limit.max(0.0)).powi(2);
        Self {
            list,
            rounded,
            least_square: (least_norms / f64::from(rounded.norm_square())) as i32,
            // Rounding lowers only a negative product, by at most a step of each factor.
            least_product: (UNIT * (UNIT * limit - 3.0)) as i32,
        }
    }

    /// Puts first in `passed` the members before `members` whose bound reaches the limit, and counts
    /// them. It adds the postings whose norms could pass to `scanned`.
    #[inline(always)]
    pub fn run(
        &self,
        postings: &[Posting],
        members: u32,
        passed: &mut [u32],
        scanned: &mut u64,
    ) -> usize {
        let own: i16x8 = cast(i32x4::splat(self.rounded.0));
        let [least_product, least_square] =
            [self.least_product, self.least_square].map(i32x4::splat);
        let last_member = i32x4::splat(members as i32 - 1);
        let (Range { mut start, end }, mut count) = (self.list.clone(), 0);
        while start < end {
            let group: &[Posting; GROUP] = postings[start..].first_chunk().expect("padded");
            // A sign is set where a posting fails.
            let [low, high] = [0, 4].map(|first| {
                let rounded = i32x4::from_array(from_fn(|lane| group[first + lane].rounded.0));
                let member = i32x4::from_array(from_fn(|lane| group[first + lane].member as i32));
                let rounded: i16x8 = cast(rounded);
                let fails = (own.dot(rounded) - least_product) | (last_member - member);
                let is_short = rounded.dot(rounded) - least_square;
                (fails.to_bitmask() | is_short.to_bitmask() << GROUP) << first
            });
            let in_list = (1 << (end - start).min(GROUP)) - 1;
            let [passing, long_enough] = [0, GROUP].map(|at| (!(low | high) >> at & in_list) as u8);
            *passed[count..].first_chunk_mut().expect("padded") =
                PLACES[usize::from(passing)].map(|place| group[place as usize % GROUP].member);
            count += passing.count_ones() as usize;
            start += GROUP;
            *scanned += u64::from(long_enough.count_ones());
            if long_enough != u8::MAX {
                break;
            }
        }
        count
    }
}

#[test]
fn a_scan_keeps_every_posting_whose_exact_bound_passes() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut draw = move || {
        let (through, angle) = (random.f64().sqrt(), (random.f64() - 0.5) * 3.2);
        let (weight, before) = (through * angle.sin(), through * angle.cos().abs());
        (weight, before)
    };
    for length in 1..200 {
        let (exact, (weight, before)) = (Vec::from_iter((0..length).map(|_| draw())), draw());
        let bound = |member: &u32| {
            let (other, others) = exact[*member as usize];
            weight * other + before * others
        };
        let mut postings = Vec::from_iter((0..).zip(&exact).map(|(member, &(weight, before))| {
            let rounded = Rounded::new(weight, before);
            Posting { member, rounded }
        }));
        postings.sort_by_key(|posting| -posting.rounded.norm_square());
        postings.resize(length + GROUP, postings[0]);

        let (limit, members) = (bound(&0), length as u32 - length as u32 / 4);
        let mut passed = vec![0; length + GROUP];
        let scan = Scan::new(0..length, Rounded::new(weight, before), limit);
        let count = scan.run(&postings, members, &mut passed, &mut 0);
        for member in 0..length as u32 {
            let times = passed[..count]
                .iter()
                .filter(|&&kept| kept == member)
                .count();
            if member >= members || (limit > 0.0 && bound(&member) < limit - 1e-3) {
                assert_eq!(times, 0);
            } else if bound(&member) >= limit {
                assert_eq!(times, 1);
            }
        }
    }
}
