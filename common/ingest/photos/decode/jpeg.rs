//! JPEG files, through libjpeg. The decoder in `image` cannot scale, and paints the rest of a cut file.

use std::ffi::c_int;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek};
use std::panic::{self, AssertUnwindSafe};

use anyhow::{Result, anyhow};
use image::metadata::Orientation;
use image::{GrayImage, ImageFormat, RgbImage};
use mozjpeg::{ColorSpace, Decompress};
use mozjpeg_sys::{self as libjpeg, jpeg_common_struct, jpeg_error_mgr};

use super::raster::{Raster, Samples};
use super::segments::Segments;
use super::{Detail, READ_BYTES, check_size, cut_short, io_fault, unsupported, upright};

pub fn decode(mut file: BufReader<&File>, detail: Detail, memory: usize) -> Result<Raster> {
    let segments = Segments::read(&mut file).map_err(|error| io_fault(&error))?;
    file.rewind()?;
    let bytes = BufReader::with_capacity(READ_BYTES, file.into_inner().take(segments.scans.end));
    let attempt = AssertUnwindSafe(|| read_pixels(bytes, segments, detail, memory));
    panic::catch_unwind(attempt).unwrap_or_else(|cause| {
        Err(match cause.downcast_ref::<c_int>().copied() {
            Some(libjpeg::JWRN_HIT_MARKER) => cut_short(),
            Some(
                libjpeg::JERR_ARITH_NOTIMPL
                | libjpeg::JERR_BAD_PRECISION
                | libjpeg::JERR_CONVERSION_NOTIMPL
                | libjpeg::JERR_EMPTY_IMAGE
                | libjpeg::JERR_FRACT_SAMPLE_NOTIMPL
                | libjpeg::JERR_SOF_UNSUPPORTED,
            ) => unsupported(ImageFormat::Jpeg),
            _ => anyhow!("is damaged: its JPEG data cannot be decoded"),
        })
    })
}

fn read_pixels(
    bytes: impl BufRead,
    segments: Segments,
    detail: Detail,
    memory: usize,
) -> Result<Raster> {
    let mut decoder = Decompress::with_err(error_manager()).from_reader(bytes)?;
    let (width, height) = (decoder.width() as u32, decoder.height() as u32);
    let step = step_for(width, height, detail);
    let [columns, rows] = [width, height].map(|side| side.div_ceil(step));

    // The pixels, and all coefficients where several scans add to them.
    let pixels = u64::from(width) * u64::from(height);
    let channels = decoder.components().len() as u64;
    let bytes_for =
        |decoded: u64| (decoded + 2 * u64::from(segments.scan_count > 1) * pixels) * channels;
    let needed = bytes_for(u64::from(columns) * u64::from(rows));
    check_size(width, height, needed, memory)?;

    decoder.scale((8 / step) as u8);
    let read = |space| decoder.to_colorspace(space)?.read_scanlines::<u8>();
    let samples = match channels {
        1 => GrayImage::from_raw(columns, rows, read(ColorSpace::JCS_GRAYSCALE)?)
            .map(|grey| Samples::Image(grey.into())),
        // Such files hold how much light each ink leaves.
        4 => Some(Samples::Inks(
            (read(ColorSpace::JCS_CMYK)?.into_iter())
                .map(|light| u8::MAX - light)
                .collect(),
        )),
        _ => RgbImage::from_raw(columns, rows, read(ColorSpace::JCS_RGB)?)
            .map(|rgb| Samples::Image(rgb.into())),
    };
    Ok(Raster {
        format: ImageFormat::Jpeg,
        size: [width, height],
        step,
        upright: upright(Orientation::from_exif_chunk(&segments.exif)),
        profile: segments.profile(),
        loss: segments.mean_step,
        decoding_bytes: bytes_for(pixels),
        scans: segments.scans,
        samples: samples.ok_or_else(cut_short)?,
    })
}

/// Unwinds with the code of any error, and of any warning after which pixels would be made up.
/// The wrapper's own manager hides warnings.
fn error_manager() -> jpeg_error_mgr {
    extern "C-unwind" fn on_message(state: &mut jpeg_common_struct, level: c_int) {
        // SAFETY: libjpeg calls this through `err`, which thus points to the manager.
        let code = unsafe { (*state.err).msg_code };
        let loses_pixels = matches!(
            code,
            libjpeg::JWRN_HIT_MARKER | libjpeg::JWRN_HUFF_BAD_CODE | libjpeg::JWRN_MUST_RESYNC
        );
        if loses_pixels || level == c_int::MIN {
            panic::resume_unwind(Box::new(code));
        }
    }
    extern "C-unwind" fn on_error(state: &mut jpeg_common_struct) {
        on_message(state, c_int::MIN);
    }
    // SAFETY: zeros are valid for its numbers, pointers and optional functions.
    let mut manager = unsafe { std::mem::zeroed() };
    // SAFETY: this only fills in the fields.
    unsafe { libjpeg::jpeg_std_error(&mut manager) };
    manager.error_exit = Some(on_error);
    manager.emit_message = Some(on_message);
    manager
}

fn step_for(width: u32, height: u32, detail: Detail) -> u32 {
    let pixels = u64::from(width) * u64::from(height);
    let is_called_for = |&step: &u32| {
        width.min(height) / step >= detail.least_side
            || pixels / u64::from(step / 2).pow(2) > detail.most_pixels
    };
    [8, 4, 2].into_iter().find(is_called_for).unwrap_or(1)
}
