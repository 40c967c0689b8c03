//! Sorting the few dozen features of a record, where a comparison sort mostly guesses its branches wrong.

use std::array::from_fn;

use wide::i32x4;

/// Beyond this, comparing all pairs is the slower way.
const LONGEST: usize = 128;
const LANES: usize = 16;

/// Sorts `values` by keys that all differ.
#[inline]
pub fn sort_by_distinct_key<T: Copy>(values: &mut Vec<T>, key: impl Fn(&T) -> u64) {
    // One key may be too large for a lane, as a text's private feature often is.
    let (length, mut keys, mut large_keys) = (values.len(), [i32::MAX; LONGEST], 0);
    for (small, value) in keys.iter_mut().zip(values.iter()) {
        *small = key(value).min(i32::MAX as u64) as i32;
        large_keys += usize::from(*small == i32::MAX);
    }
    if length > LONGEST || large_keys > 1 {
        return values.sort_unstable_by_key(key);
    }
    // A value's place is the number of smaller keys.
    values.extend_from_within(..);
    let (sorted, unsorted) = values.split_at_mut(length);
    for (own, values) in keys
        .as_chunks::<LANES>()
        .0
        .iter()
        .zip(unsorted.chunks(LANES))
    {
        let own: [i32x4; LANES / 4] = from_fn(|at| i32x4::from_array(own.as_chunks().0[at]));
        let mut places = [i32x4::ZERO; LANES / 4];
        for &other in &keys[..length] {
            places = from_fn(|at| places[at] - own[at].simd_gt(i32x4::splat(other)));
        }
        for (&place, value) in places
            .map(i32x4::to_array)
            .as_flattened()
            .iter()
            .zip(values)
        {
            sorted[place as usize] = *value;
        }
    }
    values.truncate(length);
}

#[test]
fn it_sorts_as_the_library_does() {
    let mut random = fastrand::Rng::with_seed(1);
    for (length, last) in itertools::iproduct!(
        0..140,
        [500, i32::MAX as u64, 1 << 31, (1 << 31) + 2, u64::MAX]
    ) {
        let expected = Vec::from_iter((0..length).rev().map(|step| last - 3 * step));
        let mut values = expected.clone();
        random.shuffle(&mut values);
        sort_by_distinct_key(&mut values, |&value| value);
        assert_eq!(values, expected);
    }
}
