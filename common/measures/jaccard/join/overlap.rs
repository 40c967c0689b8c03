//! How many members two sets share: a bound from a few bits, and the count itself.

use multiversion::multiversion;

use crate::records::set::SetRef;

/// Near copies agree on long stretches, which are passed this many members at a time.
const STRIDE: usize = 4;
/// In a set that is this many times larger, members are looked up.
const LOPSIDED: usize = 16;

/// The words in the sketch of a set, which has a bit or two for each member.
pub fn sketch_words(size: u32) -> usize {
    (size as usize).div_ceil(64).next_power_of_two()
}

/// Fills `sketch`, whose length is a power of two, with the parity of the members that fall on each bit.
pub fn draw(set: SetRef, sketch: &mut [u64]) {
    sketch.fill(0);
    let last_word = sketch.len() - 1;
    for member in set.members() {
        sketch[(member >> 6) as usize & last_word] ^= 1 << (member % 64);
    }
}

/// At least this many members are in just one of two sets. Shared members cancel out, so each bit in
/// which the sketches differ has one that is not.
#[multiversion(targets("x86_64+avx2+popcnt"))]
pub fn least_differing(one: &[u64], other: &[u64]) -> u32 {
    let words = one.iter().zip(other);
    words.map(|(one, other)| (one ^ other).count_ones()).sum()
}

/// The members that two sets share, or any number under `least` if they share fewer than that.
pub fn shared(one: SetRef, other: SetRef, least: u32) -> u32 {
    let (mut small, mut large) = (one.stored(), other.stored());
    if small.len() > large.len() {
        (small, large) = (large, small);
    }
    let (is_lopsided, mut shared) = (large.len() > LOPSIDED * small.len(), 0);
    while let (Some(&a), Some(&b)) = (small.first(), large.first())
        && shared + small.len().min(large.len()) >= least as usize
    {
        let [a, b] = [a, b].map(u64::from_le_bytes);
        if is_lopsided && b < a {
            large = &large[large.partition_point(|&b| u64::from_le_bytes(b) < a)..];
        } else if let Some(stretch) = small.first_chunk::<STRIDE>()
            && large.first_chunk() == Some(stretch)
        {
            (small, large, shared) = (&small[STRIDE..], &large[STRIDE..], shared + STRIDE);
        } else {
            (small, large) = (&small[usize::from(a <= b)..], &large[usize::from(b <= a)..]);
            shared += usize::from(a == b);
        }
    }
    shared as u32
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::measures::jaccard::testing;

    #[test]
    fn the_count_is_the_naive_one_and_the_sketches_bound_it() {
        let sets = testing::random_sets(1, 70);
        for [one, other] in sets.iter().map(|set| set.view()).array_combinations() {
            let naive = testing::shared(one, other);
            assert_eq!(
                [0, naive].map(|least| shared(one, other, least)),
                [naive; 2]
            );
            assert!(shared(one, other, naive + 1) <= naive);
            let [a, b] = [one, other].map(|set| {
                let mut sketch = vec![0; sketch_words(one.size())];
                draw(set, &mut sketch);
                sketch
            });
            assert!(least_differing(&a, &b) <= one.size() + other.size() - 2 * naive);
        }
    }
}
