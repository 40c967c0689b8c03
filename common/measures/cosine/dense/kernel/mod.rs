//! The integer test of two codes, on many probes against a panel of 64 codes at once.

mod portable;
#[cfg(target_arch = "x86_64")]
mod x86;

use super::code::Code;

/// The codes in a panel: one for each bit of a mask.
pub const COLUMNS: usize = 64;
/// The values of a code that one step takes. A code's width is a multiple of this.
pub const STEP: usize = 4;
/// The probes in a tile. Their sums stay in registers.
pub const TILE: usize = 6;
/// The largest value in a head. AVX2 adds two products in 16 bits, with one side made unsigned,
/// and 2 * 180 * 90 just fits. So do the portable path's 4 * 90 * 90.
pub const LIMIT: i8 = 90;

/// A way to run the test. All give the same masks, and one exists only if the processor has it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Kernel(Path);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Path {
    #[cfg(target_arch = "x86_64")]
    Vnni,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    Portable,
}

/// One step of every code in a panel, laid out as the kernel reads it.
#[derive(Clone)]
#[repr(align(64))]
struct Step([u8; STEP * COLUMNS]);

#[derive(Clone)]
pub struct Panel {
    steps: Vec<Step>,
    /// Each sum starts from its column's floor, negated.
    starts: [i32; COLUMNS],
    /// A pair is eased by the larger of its two slacks.
    pub slacks: [i32; COLUMNS],
}

/// Codes one after another, in whole tiles.
pub struct Probes {
    width: usize,
    values: Vec<u8>,
    floors: Vec<i32>,
    pub slacks: Vec<i32>,
}

/// A bit for each column that a probe passed with, lowest first. Whole masks would cost a tile
/// more to assemble than these parts do to store.
pub type Mask = [u16; COLUMNS / 16];

struct ProbeTile<'a> {
    values: [&'a [[u8; STEP]]; TILE],
    floors: &'a [i32; TILE],
    slacks: &'a [i32; TILE],
}

impl Panel {
    pub fn new(width: usize) -> Self {
        Self {
            steps: vec![Step([0; STEP * COLUMNS]); width / STEP],
            starts: [0; COLUMNS],
            slacks: [0; COLUMNS],
        }
    }
}

impl Probes {
    /// Room for `count` probes, a multiple of [`TILE`].
    pub fn new(width: usize, count: usize) -> Self {
        Self {
            width,
            values: vec![0; width * count],
            floors: vec![0; count],
            slacks: vec![0; count],
        }
    }

    /// Cutting a tile's rows to `steps` spares the bounds checks.
    #[inline(always)]
    fn tile(&self, index: usize, steps: usize) -> ProbeTile<'_> {
        assert!(steps > 0 && steps * STEP == self.width);
        let mut rest = &self.values.as_chunks().0[index * TILE * steps..];
        let mut row = || rest.split_off(..steps).expect("whole tiles");
        ProbeTile {
            values: [row(), row(), row(), row(), row(), row()],
            floors: &self.floors.as_chunks().0[index],
            slacks: &self.slacks.as_chunks().0[index],
        }
    }
}

#[inline(always)]
pub fn bits(mask: Mask) -> u64 {
    let part = |at: usize| u64::from(mask[at]) << (16 * at);
    part(0) | part(1) | part(2) | part(3)
}

impl Kernel {
    /// Those that this processor has, the fastest first.
    pub fn available() -> Vec<Self> {
        let mut kernels = Vec::new();
        #[cfg(target_arch = "x86_64")]
        {
            if is_x86_feature_detected!("avx512vnni") && is_x86_feature_detected!("avx512bw") {
                kernels.push(Self(Path::Vnni));
            }
            if is_x86_feature_detected!("avx2") {
                kernels.push(Self(Path::Avx2));
            }
        }
        kernels.extend([Self(Path::Portable)]);
        kernels
    }

    pub fn fastest() -> Self {
        Self::available()[0]
    }

    #[cfg(test)]
    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Path::Vnni => "AVX-512 VNNI",
            #[cfg(target_arch = "x86_64")]
            Path::Avx2 => "AVX2",
            Path::Portable => "portable",
        }
    }

    /// x86 multiplies unsigned bytes by signed ones, so this is added to a panel's values. That
    /// raises a dot product by this times the probe's sum, and the probe's floor rises with it.
    fn bias(self) -> i8 {
        if self.0 == Path::Portable { 0 } else { LIMIT }
    }

    pub(super) fn set_column(self, panel: &mut Panel, column: usize, code: Code<'_>) {
        panel.starts[column] = -code.floor;
        for (step, values) in panel
            .steps
            .iter_mut()
            .zip(code.values.as_chunks::<STEP>().0)
        {
            if self.0 == Path::Portable {
                for (at, &value) in values.iter().enumerate() {
                    step.0[at * COLUMNS + column] = value;
                }
            } else {
                step.0.as_chunks_mut().0[column] =
                    values.map(|value| value.wrapping_add_signed(self.bias()));
            }
        }
    }

    pub(super) fn set_probe(self, probes: &mut Probes, probe: usize, code: Code<'_>) {
        probes.values[probe * probes.width..][..probes.width].copy_from_slice(code.values);
        probes.floors[probe] = code.floor + i32::from(self.bias()) * code.sum;
    }

    /// Tests a tile of probes for each tile of `masks`. The bits of columns and probes that were not
    /// set mean nothing.
    pub(super) fn test(self, panel: &Panel, probes: &Probes, masks: &mut [[Mask; TILE]]) {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: `available` alone makes this path, having detected its features.
            Path::Vnni => unsafe { x86::test_vnni(panel, probes, masks) },
            #[cfg(target_arch = "x86_64")]
            // SAFETY: as above.
            Path::Avx2 => unsafe { x86::test_avx2(panel, probes, masks) },
            Path::Portable => portable::test(panel, probes, masks),
        }
    }
}
