//! What a JPEG's segments say and its decoder does not: the quality, the metadata, and where the
//! pixels end.

use std::collections::BTreeMap;
use std::io::{self, BufRead, Read, Seek};
use std::ops::Range;

const END: u8 = 0xd9;
const SCAN: u8 = 0xda;
const QUANTISATION: u8 = 0xdb;
const PROGRESSIVE_FRAME: u8 = 0xc2;
const EXIF: u8 = 0xe1;
const PROFILE: u8 = 0xe2;
const ALL_COEFFICIENTS: u64 = u64::MAX;

#[derive(Default)]
pub struct Segments {
    /// Of the first quantisation table, which is the one for brightness.
    pub mean_step: u8,
    /// The bytes from the first scan to the end of the last.
    pub scans: Range<u64>,
    pub scan_count: u32,
    pub exif: Vec<u8>,
    /// Of the ICC profile, by their numbers.
    profile_parts: BTreeMap<u8, Vec<u8>>,
}

/// A colour component, and a bit for each of its coefficients that a scan has finished.
struct Component {
    id: u8,
    finished: u64,
}

impl Segments {
    pub fn profile(&self) -> Option<Vec<u8>> {
        let parts = self.profile_parts.values().flatten();
        Some(parts.copied().collect()).filter(|_| !self.profile_parts.is_empty())
    }

    /// Fails if the file ends before the scan that finishes the picture has begun.
    pub fn read(file: &mut (impl BufRead + Seek)) -> io::Result<Self> {
        let (mut found, mut components) = (Self::default(), Vec::<Component>::new());
        let (mut is_progressive, mut is_last_scan) = (false, false);
        loop {
            let marker = next_marker(file)?;
            let position = file.stream_position()?;
            found.scans.end = position - marker.map_or(0, |_| 2);
            // What follows the last scan may be a vendor's trailer, with anything in it.
            if marker == Some(END) || is_last_scan {
                return Ok(found);
            }
            let marker = marker.ok_or(io::ErrorKind::UnexpectedEof)?;
            match (marker, &read_segment(file)?[..]) {
                (QUANTISATION, [precision, table @ ..]) if found.mean_step == 0 => {
                    found.mean_step = mean_step(table, precision >> 4 == 0);
                }
                (EXIF, [b'E', b'x', b'i', b'f', 0, 0, exif @ ..]) => found.exif = exif.into(),
                (PROFILE, body) => {
                    if let Some([number, _, part @ ..]) = body.strip_prefix(b"ICC_PROFILE\0") {
                        found.profile_parts.insert(*number, part.into());
                    }
                }
                // The other numbers in this range are tables.
                (0xc0..=0xcf, [_, _, _, _, _, _, listed @ ..])
                    if ![0xc4, 0xc8, 0xcc].contains(&marker) =>
                {
                    is_progressive = marker == PROGRESSIVE_FRAME;
                    let component = |entry: &[u8]| Component {
                        id: entry[0],
                        finished: 0,
                    };
                    components = listed.chunks(3).map(component).collect();
                }
                (SCAN, [_, listed @ .., first, last, approximation]) => {
                    found.scan_count += 1;
                    if found.scans.start == 0 {
                        found.scans.start = position;
                    }
                    let finished = match approximation & 0xf {
                        _ if !is_progressive => ALL_COEFFICIENTS,
                        0 => (*first..=*last.min(&63)).map(|at| 1 << at).sum(),
                        _ => 0,
                    };
                    for component in &mut components {
                        if listed.iter().step_by(2).any(|&id| id == component.id) {
                            component.finished |= finished;
                        }
                    }
                    is_last_scan = components
                        .iter()
                        .all(|each| each.finished == ALL_COEFFICIENTS);
                }
                _ => {}
            }
        }
    }
}

/// The next marker that is no part of a scan and does not start the file.
fn next_marker(file: &mut impl BufRead) -> io::Result<Option<u8>> {
    loop {
        file.skip_until(0xff)?;
        match file.fill_buf()?.first().copied() {
            Some(0 | 1 | 0xd0..=0xd8 | 0xff) => {}
            marker => {
                file.consume(usize::from(marker.is_some()));
                return Ok(marker);
            }
        }
    }
}

fn read_segment(file: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 2];
    file.read_exact(&mut length)?;
    let mut body = vec![0; usize::from(u16::from_be_bytes(length)).saturating_sub(2)];
    file.read_exact(&mut body)?;
    Ok(body)
}

fn mean_step(table: &[u8], has_byte_steps: bool) -> u8 {
    let step = |bytes: &[u8]| {
        bytes
            .iter()
            .fold(0, |step, &byte| step << 8 | u32::from(byte))
    };
    let steps = table.chunks(if has_byte_steps { 1 } else { 2 }).take(64);
    steps.map(step).sum::<u32>().div_ceil(64).clamp(1, 255) as u8
}
