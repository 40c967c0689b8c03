//! A picture as it is compared: planes of brightness, colour and alpha.

use std::array;
use std::fs::File;
use std::path::Path;

use anyhow::Result;
use image::ImageFormat;
use multiversion::multiversion;
use xxhash_rust::xxh3::xxh3_64;

use super::store::{Plane, Store};
use crate::ingest::photos::decode::{Detail, decode};
use crate::ingest::photos::kinds::Kind;
use crate::records::picture::Quality;
use crate::records::picture::square::{Rgb, brightness};
use crate::records::picture::turn::Turn;
use crate::streaming::codec;

/// A larger JPEG is compared at a half or a quarter of its size. This many pixels hold an A4 page
/// at 300 dpi, and decode within a budget of 64M.
const MOST_PIXELS: u64 = 9_000_000;
/// A colour sample is the mean of this many pixels both ways, as compression keeps no finer colour.
const COLOUR_STEP: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Channel {
    Brightness,
    Blueness,
    Redness,
    Alpha,
}

impl Channel {
    pub const ALL: [Self; 4] = [Self::Brightness, Self::Blueness, Self::Redness, Self::Alpha];
}

pub struct Planes {
    pub(super) loss: u8,
    /// Of a JPEG, a hash of its size, quality and profile.
    pub(super) coding: Option<u64>,
    pub(super) upright: Turn,
    pub(super) brightness: Plane,
    colours: [Plane; 2],
    alpha: Option<Plane>,
}

impl Planes {
    /// Decodes in enough detail to compare it with pictures whose shorter side is up to `side`.
    pub(super) fn load(
        store: &Store,
        file: &File,
        name: &str,
        quality: &Quality,
        side: u32,
        memory: usize,
    ) -> Result<Self> {
        // The decoder's own scaling is rough, so the last halving is left to a proper filter.
        let detail = Detail {
            least_side: 2 * side,
            most_pixels: MOST_PIXELS,
        };
        let raster = decode(file, Kind::of(Path::new(name)), detail, memory)?;
        let writer = |step: usize| store.writer(raster.size, raster.step * step as u32);
        let (mut bright, mut colours) = (writer(1), [COLOUR_STEP; 2].map(writer));
        let mut alpha = quality.is_transparent.then(|| writer(1));
        let [columns, mut rows_left] = raster.size.map(|side| side.div_ceil(raster.step) as usize);
        let (mut levels, mut band, mut band_rows) = (Vec::new(), vec![[0u16; 3]; columns], 0);
        raster.for_each_row(|row| {
            take_row(&row.colours, &mut levels, &mut band);
            bright.add_row(&levels)?;
            if let Some(alpha) = &mut alpha {
                alpha.add_row(&row.alphas)?;
            }
            (band_rows, rows_left) = (band_rows + 1, rows_left - 1);
            if band_rows == COLOUR_STEP || rows_left == 0 {
                let cells = band
                    .chunks(COLOUR_STEP)
                    .map(|cell| chroma(mean(cell, band_rows)));
                let (blueness, redness): (Vec<u8>, Vec<u8>) = cells.map(<(u8, u8)>::from).unzip();
                colours[0].add_row(&blueness)?;
                colours[1].add_row(&redness)?;
                band.fill([0; 3]);
                band_rows = 0;
            }
            Ok(())
        })?;
        let profile = raster.profile.as_deref().map(xxh3_64);
        let coding = xxh3_64(&codec::encode(&(raster.size, raster.loss, profile)));
        Ok(Self {
            coding: (raster.format == ImageFormat::Jpeg).then_some(coding),
            loss: quality.loss,
            upright: raster.upright,
            brightness: bright.finish(),
            colours: colours.map(|writer| writer.finish()),
            alpha: alpha.map(|writer| writer.finish()),
        })
    }

    pub(super) fn plane(&self, channel: Channel) -> Option<&Plane> {
        match channel {
            Channel::Brightness => Some(&self.brightness),
            Channel::Blueness => Some(&self.colours[0]),
            Channel::Redness => Some(&self.colours[1]),
            Channel::Alpha => self.alpha.as_ref(),
        }
    }
}

/// Sets `levels` to a row's brightness, and adds its colours to `band`.
#[multiversion(targets("x86_64+avx2"))]
fn take_row(colours: &[Rgb], levels: &mut Vec<u8>, band: &mut [[u16; 3]]) {
    levels.resize(colours.len(), 0);
    for (level, &colour) in levels.iter_mut().zip(colours) {
        *level = brightness(colour);
    }
    for (sum, &sample) in band
        .as_flattened_mut()
        .iter_mut()
        .zip(colours.as_flattened())
    {
        *sum += u16::from(sample);
    }
}

/// Of columns that are each the sum of `rows` pixels.
fn mean(columns: &[[u16; 3]], rows: usize) -> Rgb {
    let pixels = (columns.len() * rows) as u16;
    array::from_fn(|at| {
        ((columns.iter().map(|sums| sums[at]).sum::<u16>() + pixels / 2) / pixels) as u8
    })
}

/// Cb and Cr of BT.601.
fn chroma(colour: Rgb) -> [u8; 2] {
    let [red, green, blue] = colour.map(i32::from);
    [
        -43 * red - 85 * green + 128 * blue,
        128 * red - 107 * green - 21 * blue,
    ]
    .map(|scaled| (128 + (scaled >> 8)) as u8)
}
