//! The lists and sketches of a block.

use super::posting::{GROUP, Posting, Rounded};
use crate::measures::cosine::Block;
use crate::measures::cosine::block::Member;
use crate::measures::cosine::norms::norms_from_end;
use crate::measures::cosine::sketch::Sketcher;

pub fn shorten_suffixes_by_pilot(block: &mut Block, limit: f64) {
    let mut pilot = vec![0.0f64; block.features.len()];
    for (&slot, weight) in block.slots.iter().zip(&block.weights) {
        pilot[slot as usize] = pilot[slot as usize].max(weight.abs());
    }
    for member in &mut block.members {
        let mut bound = 0.0;
        let suffix = member.entries().skip_while(|&at| {
            bound += block.weights[at].abs() * pilot[block.slots[at] as usize];
            bound < limit
        });
        member.suffix = member.suffix.min(suffix.count() as u32);
    }
}

pub fn invert(block: &Block) -> (Vec<u32>, Vec<Posting>) {
    let suffix = |member: &Member| member.entries().rev().take(member.suffix as usize);
    let mut list_starts = vec![0u32; block.features.len() + 1];
    for at in block.members.iter().flat_map(suffix) {
        list_starts[block.slots[at] as usize] += 1;
    }
    // Each entry first marks its list's end, and moves down to the start as the list fills.
    let mut total = 0;
    for start in &mut list_starts {
        total += *start;
        *start = total;
    }
    let mut postings = vec![Posting::default(); total as usize + GROUP];
    for (number, member) in (0..).zip(&block.members) {
        let norms = norms_from_end(block.weights[member.entries()].iter().copied());
        for (at, norms) in suffix(member).zip(norms) {
            let start = &mut list_starts[block.slots[at] as usize];
            *start -= 1;
            postings[*start as usize] = Posting {
                member: number,
                rounded: Rounded::new(block.weights[at], norms.before),
            };
        }
    }
    for list in list_starts.windows(2) {
        postings[list[0] as usize..list[1] as usize]
            .sort_unstable_by_key(|posting| -posting.rounded.norm_square());
    }
    (list_starts, postings)
}

pub fn sketch_all(block: &Block, limit: f64) -> (Sketcher, Vec<u8>) {
    let members = block.members.len().max(1);
    let some = || block.members.iter().step_by(members.div_ceil(256));
    let spread = |member: &Member| {
        block.weights[member.entries()]
            .iter()
            .map(|weight| weight.abs())
            .sum::<f64>()
            .powi(2)
    };
    let mean_spread = some().map(spread).sum::<f64>() / some().count().max(1) as f64;
    let mut sketcher = Sketcher::new(mean_spread, limit, 32 + 4 * block.slots.len() / members);
    let mut sketches = vec![0; block.members.len() * sketcher.width()];
    for (member, sketch) in block
        .members
        .iter()
        .zip(sketches.chunks_exact_mut(sketcher.width()))
    {
        sketcher.draw(
            &block.slots[member.entries()],
            &block.weights[member.entries()],
            sketch,
        );
    }
    (sketcher, sketches)
}
