//! Text, byte for byte: its encoding, its byte-order mark and its line ends stay as they are.

use std::io::{Read, Write};

use anyhow::Result;
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use super::Selection;
use crate::formats::file::encoding_named;
use crate::streaming::heartbeat;

/// An even number, so that no chunk ends inside a unit of UTF-16.
const CHUNK_BYTES: u64 = 256 << 10;

pub fn copy(
    mut from: impl Read,
    to: &mut dyn Write,
    encoding: Option<&str>,
    selection: &mut Selection,
) -> Result<()> {
    let mut chunk = Vec::with_capacity(CHUNK_BYTES as usize);
    from.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk)?;
    let (encoding, mark_bytes) = match Encoding::for_bom(&chunk) {
        Some((encoding, bytes)) => (Some(encoding), bytes),
        None => (encoding.map(encoding_named).transpose()?, 0),
    };
    let [feed, carriage]: [&[u8]; 2] = match encoding {
        Some(encoding) if encoding == UTF_16LE => [b"\n\0", b"\r\0"],
        Some(encoding) if encoding == UTF_16BE => [b"\0\n", b"\0\r"],
        _ => [b"\n", b"\r"],
    };
    let mut kept: Vec<u8> = chunk.drain(..mark_bytes).collect();

    // The line at hand, and whether all of the one before it was read but for an LF after its CR.
    let (mut line, mut is_kept) = (1, selection.keeps(1)?);
    let (mut was_kept, mut is_after_carriage) = (true, false);
    loop {
        let mut start = 0;
        for found in memchr::memchr2_iter(b'\n', b'\r', &chunk) {
            let at = found - found % feed.len();
            let unit = chunk.get(at..at + feed.len());
            let Some(unit) = unit.filter(|&unit| unit == feed || unit == carriage) else {
                continue;
            };
            if !(is_after_carriage && at == start && unit == feed) {
                line += 1;
                (was_kept, is_kept) = (is_kept, selection.keeps(line)?);
            }
            if was_kept {
                kept.extend_from_slice(&chunk[start..at + unit.len()]);
            }
            (start, is_after_carriage) = (at + unit.len(), unit == carriage);
        }
        is_after_carriage &= start == chunk.len();
        if is_kept {
            kept.extend_from_slice(&chunk[start..]);
        }
        to.write_all(&kept)?;
        heartbeat(|| format!("line {line}"))?;
        kept.clear();
        chunk.clear();
        if from.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk)? == 0 {
            return selection.finish(line);
        }
    }
}

#[test]
fn the_kept_lines_stay_whole_wherever_a_chunk_ends() {
    let mut random = fastrand::Rng::with_seed(1);
    for case in 0..24 {
        let encode = |text: &str| -> Vec<u8> {
            match case % 3 {
                0 => text.into(),
                1 => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
                _ => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            }
        };
        let (mut whole, mut expected, mut left_out) =
            (encode("\u{feff}"), encode("\u{feff}"), Vec::new());
        let filler = CHUNK_BYTES as usize / encode("x").len() - 8 + case / 3;
        for number in 1..40 {
            let text = if number == 1 {
                "x".repeat(filler)
            } else {
                "\u{a0d}\u{10a}".into()
            };
            let ends = if number == 1 {
                0..1
            } else {
                0..3 + usize::from(number == 39)
            };
            let line = encode(&(text + ["\r\n", "\n", "\r", ""][random.usize(ends)]));
            whole.extend(&line);
            match random.bool() {
                true => expected.extend(line),
                false => left_out.push(Ok(number..number + 1)),
            }
        }
        let (left_out, mut copied): (super::LeftOut, _) = (&mut left_out.into_iter(), Vec::new());
        copy(
            &whole[..],
            &mut copied,
            None,
            &mut Selection(left_out.peekable()),
        )
        .unwrap();
        assert!(copied == expected, "case {case}");
    }
}
