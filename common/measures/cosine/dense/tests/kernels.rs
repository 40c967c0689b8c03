//! Each path of the scan against the plain test of two codes.

use super::super::code::{Codes, Rounding};
use super::super::kernel::{COLUMNS, LIMIT, Mask, Panel, Probes, TILE, bits};
use super::*;

#[test]
fn every_path_agrees_with_the_naive_test_to_the_last_unit() {
    let rng = &mut Rng::with_seed(5);
    for width in [4, 8, 12, 64, 100, MAX_DIMENSIONS] {
        let mut codes = Codes::new(
            Rounding {
                scale: 1.0,
                limit: LIMIT,
                threshold: 0.5,
                usual_floor: 0.5,
            },
            width,
        );
        // The first two are where 16-bit sums come nearest to overflowing.
        codes.push(&vec![1e3; width], 0.0);
        codes.push(&vec![-1e3; width], 0.0);
        for _ in 2..COLUMNS {
            codes.push(
                &(0..width).map(|_| f32::from(rng.i8(..))).collect_vec(),
                0.0,
            );
        }
        let dot = |a: usize, b: usize| -> i32 {
            let values = |at: usize| {
                codes
                    .get(at as u32)
                    .values
                    .iter()
                    .map(|&value| i32::from(value as i8))
            };
            values(a).zip(values(b)).map(|(a, b)| a * b).sum()
        };
        // Each column is within one unit of passing with one of the probes.
        let mut probes = (0..2 * TILE as u32).map(|at| codes.get(at)).collect_vec();
        probes
            .iter_mut()
            .for_each(|probe| probe.floor = rng.i32(-999..999));
        let slacks = (0..COLUMNS + probes.len())
            .map(|_| rng.i32(-99..99))
            .collect_vec();
        let slack = |probe: usize, column: usize| slacks[COLUMNS + probe].max(slacks[column]);
        let mut columns = (0..COLUMNS as u32).map(|at| codes.get(at)).collect_vec();
        for (at, column) in columns.iter_mut().enumerate() {
            let probe = at % probes.len();
            column.floor = dot(probe, at) + slack(probe, at) - probes[probe].floor + rng.i32(0..=1);
        }

        for kernel in Kernel::available() {
            let (mut panel, mut gathered) = (Panel::new(width), Probes::new(width, probes.len()));
            for (at, &column) in columns.iter().enumerate() {
                kernel.set_column(&mut panel, at, column);
            }
            for (at, &probe) in probes.iter().enumerate() {
                kernel.set_probe(&mut gathered, at, probe);
            }
            panel.slacks.copy_from_slice(&slacks[..COLUMNS]);
            gathered.slacks.copy_from_slice(&slacks[COLUMNS..]);
            let mut masks = [[Mask::default(); TILE]; 2];
            kernel.test(&panel, &gathered, &mut masks);
            for (row, (probe, &mask)) in probes.iter().zip(masks.as_flattened()).enumerate() {
                let passed = columns
                    .iter()
                    .enumerate()
                    .map(|(at, &column)| u64::from(probe.may_match(column, slack(row, at))) << at);
                assert_eq!(
                    bits(mask),
                    passed.sum::<u64>(),
                    "{}, width {width}",
                    kernel.name()
                );
            }
        }
    }
}
