//! The path for any processor. A step holds the columns' first values, then their second ones, and
//! so on, which the compiler turns into widening multiply-adds.

use super::{COLUMNS, Mask, Panel, Probes, STEP, Step, TILE};

pub fn test(panel: &Panel, probes: &Probes, masks: &mut [[Mask; TILE]]) {
    for (index, masks) in masks.iter_mut().enumerate() {
        let tile = probes.tile(index, panel.steps.len());
        for (row, mask) in masks.iter_mut().enumerate() {
            let mut sums = panel.starts;
            add_products(&mut sums, &panel.steps, tile.values[row]);
            for (sum, &slack) in sums.iter_mut().zip(&panel.slacks) {
                *sum += slack.max(tile.slacks[row]);
            }
            let floor = tile.floors[row];
            *mask = Mask::default();
            if sums.iter().fold(i32::MIN, |most, &sum| most.max(sum)) >= floor {
                for (column, &sum) in sums.iter().enumerate() {
                    mask[column / 16] |= u16::from(sum >= floor) << (column % 16);
                }
            }
        }
    }
}

/// On its own, this compiles to sums that stay in vector registers.
#[inline(never)]
fn add_products(sums: &mut [i32; COLUMNS], steps: &[Step], probe: &[[u8; STEP]]) {
    let wide = |byte: u8| i16::from(byte as i8);
    for (step, factors) in steps.iter().zip(probe) {
        let mut products = [0; COLUMNS];
        for (values, &factor) in step.0.as_chunks::<COLUMNS>().0.iter().zip(factors) {
            for (product, &value) in products.iter_mut().zip(values) {
                *product += wide(value) * wide(factor);
            }
        }
        for (sum, product) in sums.iter_mut().zip(products) {
            *sum += i32::from(product);
        }
    }
}
