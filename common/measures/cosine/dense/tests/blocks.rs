//! Blocks of awkward sizes, and what callers rely on.

use anyhow::bail;

use super::super::encoder::BATCH_ROWS;
use super::super::kernel::{COLUMNS, TILE};
use super::super::scan::CHUNK;
use super::*;

fn cloud(count: usize, dimensions: usize) -> Data {
    let rng = &mut Rng::with_seed(6);
    Data::new(repeat_with(|| fading(rng, dimensions)).take(count))
}

fn encoder(sample: &[DenseRow<'_>], threshold: f64) -> Encoder {
    Encoder::new(plan(sample, threshold), Kernel::fastest()).unwrap()
}

#[test]
fn sizes_either_side_of_each_boundary() {
    let data = cloud(2 * CHUNK + 2, 6);
    let rows = data.rows();
    let plan = plan(&rows, 0.7);
    let within = brute_force(&rows, None, 0.7);
    let (lefts, rights) = rows.split_at(CHUNK + 1);
    let across = brute_force(lefts, Some(rights), 0.7);
    let part = |pairs: &[Found], left: usize, right: usize| {
        pairs
            .iter()
            .copied()
            .filter(|pair| pair.left < left && pair.right < right)
            .collect_vec()
    };
    let sizes = [1, TILE, BATCH_ROWS, COLUMNS, CHUNK]
        .map(|size| [size - 1, size, size + 1])
        .concat();
    let encoder = Encoder::new(plan.clone(), Kernel::fastest()).unwrap();
    for &left in &sizes {
        let counters = assert_finds(&plan, &rows[..left], &part(&within, left, left));
        assert_eq!(counters.covered as usize, left * left.saturating_sub(1) / 2);
        let mut held = block(&encoder, &lefts[..left]);
        for &right in &sizes {
            let outcome = join(&mut held, Some(&mut block(&encoder, &rights[..right])));
            assert_eq!(outcome.pairs, part(&across, left, right));
            assert_eq!(outcome.counters.covered as usize, left * right);
        }
    }
}

/// Each point of a circle is exactly at the threshold with its two neighbours, and under it with
/// all others. A strip of such short heads has 4,096 columns.
#[test]
fn skipped_tiles_hold_no_pair_in_one_strip_or_several() {
    for count in [4095, 4096, 4097, 8200] {
        let angle = |steps: usize| std::f64::consts::TAU * steps as f64 / count as f64;
        let data = Data::new((0..count).map(|at| vec![angle(at).cos(), angle(at).sin()]));
        let rows = data.rows();
        let neighbours = (1..count)
            .map(|right| (right - 1, right))
            .chain([(0, count - 1)])
            .sorted();
        let expected = neighbours
            .map(|(left, right)| Found {
                left,
                right,
                score: score(rows[left], rows[right]),
            })
            .collect_vec();
        let encoder = encoder(&rows, angle(1).cos());
        let mut held = block(&encoder, &rows);
        let Outcome { pairs, counters } = join(&mut held, None);
        assert!(pairs == expected);
        assert_eq!(counters.covered as usize, count * (count - 1) / 2);
        assert!(counters.scanned < counters.covered / 4);
        assert_eq!(
            join(&mut held, Some(&mut block(&encoder, &rows)))
                .pairs
                .len(),
            3 * count
        );
    }
}

#[test]
fn a_block_grows_after_a_join_and_is_unchanged_by_a_bad_row() {
    let data = cloud(100, 3);
    let rows = data.rows();
    let encoder = encoder(&rows, 0.9);
    let mut block = block(&encoder, &rows[..50]);
    assert_eq!(
        join(&mut block, None).pairs,
        brute_force(&rows[..50], None, 0.9)
    );
    for bad in Data::new([
        vec![1.0; 2],
        vec![1.0, f64::NAN, 1.0],
        vec![0.1, 1.0, f64::INFINITY],
    ])
    .rows()
    {
        assert!(block.push(bad).is_err());
    }
    rows[50..].iter().for_each(|&row| block.push(row).unwrap());
    assert_eq!(join(&mut block, None).pairs, brute_force(&rows, None, 0.9));
}

#[test]
fn an_error_from_the_callback_ends_the_join() {
    let data = cloud(100, 3);
    let encoder = encoder(&data.rows(), 0.5);
    let mut block = block(&encoder, &data.rows());
    let mut calls = 0;
    let refuse = |_, _| {
        calls += 1;
        bail!("full")
    };
    assert_eq!(block.join(None, refuse).unwrap_err().to_string(), "full");
    assert_eq!(calls, 1);
}
