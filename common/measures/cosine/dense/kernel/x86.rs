//! The paths for x86-64. A step holds each column's four values side by side, made unsigned.

use std::arch::x86_64::*;

use super::{Mask, Panel, Probes, TILE};

#[target_feature(enable = "avx512f,avx512bw,avx512vnni")]
pub fn test_vnni(panel: &Panel, probes: &Probes, masks: &mut [[Mask; TILE]]) {
    // SAFETY: the sizes are equal, and any bits are a valid vector.
    let [starts, slacks]: [[__m512i; 4]; 2] =
        unsafe { std::mem::transmute([panel.starts, panel.slacks]) };
    for (index, masks) in masks.iter_mut().enumerate() {
        let tile = probes.tile(index, panel.steps.len());
        let mut sums = [starts; TILE];
        for (at, step) in panel.steps.iter().enumerate() {
            // SAFETY: as above.
            let columns: [__m512i; 4] = unsafe { std::mem::transmute(step.0) };
            for (sums, values) in sums.iter_mut().zip(tile.values) {
                let probe = _mm512_set1_epi32(i32::from_le_bytes(values[at]));
                for part in 0..4 {
                    sums[part] = _mm512_dpbusd_epi32(sums[part], columns[part], probe);
                }
            }
        }
        for (row, sums) in sums.iter().enumerate() {
            let floor = _mm512_set1_epi32(tile.floors[row]);
            let own = _mm512_set1_epi32(tile.slacks[row]);
            for part in 0..4 {
                let eased = _mm512_sub_epi32(floor, _mm512_max_epi32(own, slacks[part]));
                masks[row][part] = _mm512_cmpge_epi32_mask(sums[part], eased);
            }
        }
    }
}

/// With 16 registers, a tile is taken three probes by 16 columns at a time.
#[target_feature(enable = "avx2")]
pub fn test_avx2(panel: &Panel, probes: &Probes, masks: &mut [[Mask; TILE]]) {
    const ROWS: usize = 3;
    let ones = _mm256_set1_epi16(1);
    for (index, masks) in masks.iter_mut().enumerate() {
        let tile = probes.tile(index, panel.steps.len());
        for top in [0, ROWS] {
            for (part, &starts) in panel.starts.as_chunks::<16>().0.iter().enumerate() {
                // SAFETY: the sizes are equal, and any bits are a valid vector.
                let mut sums: [[__m256i; 2]; ROWS] = unsafe { std::mem::transmute([starts; ROWS]) };
                for (at, step) in panel.steps.iter().enumerate() {
                    let columns = step.0.as_chunks::<64>().0[part];
                    // SAFETY: as above.
                    let columns: [__m256i; 2] = unsafe { std::mem::transmute(columns) };
                    for (row, sums) in sums.iter_mut().enumerate() {
                        let probe =
                            _mm256_set1_epi32(i32::from_le_bytes(tile.values[top + row][at]));
                        for half in 0..2 {
                            let pairs = _mm256_maddubs_epi16(columns[half], probe);
                            sums[half] =
                                _mm256_add_epi32(sums[half], _mm256_madd_epi16(pairs, ones));
                        }
                    }
                }
                let slacks = panel.slacks.as_chunks::<16>().0[part];
                // SAFETY: as above.
                let slacks: [__m256i; 2] = unsafe { std::mem::transmute(slacks) };
                for (row, sums) in sums.iter().enumerate() {
                    let floor = _mm256_set1_epi32(tile.floors[top + row]);
                    let own = _mm256_set1_epi32(tile.slacks[top + row]);
                    let below = |half: usize| {
                        let eased = _mm256_sub_epi32(floor, _mm256_max_epi32(own, slacks[half]));
                        let below = _mm256_cmpgt_epi32(eased, sums[half]);
                        _mm256_movemask_ps(_mm256_castsi256_ps(below)) as u16
                    };
                    masks[top + row][part] = !(below(0) | (below(1) << 8));
                }
            }
        }
    }
}
