//! Compressed files, which are known by their first bytes.

use std::io::{BufRead, Read, Write};

use anyhow::{Result, bail};

/// `zstd --long=31`, which large public dumps are packed with.
const LARGEST_ZSTD_WINDOW_LOG: u32 = 31;
/// The usual levels of gzip and xz take several times as long, to save a few bytes in a hundred.
const LEVEL: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Compression {
    Gzip,
    Zstandard,
    Bzip2,
    Xz,
    /// A format that is only named, so that its bytes are not taken for text.
    Unread(&'static str),
}

impl Compression {
    pub fn of(start: &[u8]) -> Option<Self> {
        Some(match start {
            [0x1f, 0x8b, ..] => Self::Gzip,
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Zstandard,
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31, 0x41, 0x59, ..]
            | [b'B', b'Z', b'h', b'1'..=b'9', 0x17, 0x72, 0x45, ..] => Self::Bzip2,
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Self::Xz,
            [b'P', b'K', 3, 4, ..] => Self::Unread("zip"),
            [b'7', b'z', 0xbc, 0xaf, ..] => Self::Unread("7z"),
            [0x04, 0x22, 0x4d, 0x18, ..] => Self::Unread("lz4"),
            _ => return None,
        })
    }

    /// What a file of this name is to be written with.
    pub fn by_extension(name: &str) -> Option<Self> {
        Some(match &*name.rsplit_once('.')?.1.to_ascii_lowercase() {
            "gz" => Self::Gzip,
            "zst" | "zstd" => Self::Zstandard,
            "bz2" => Self::Bzip2,
            "xz" => Self::Xz,
            _ => return None,
        })
    }

    /// Each decoder reads on through concatenated streams, and fails on one that is cut short.
    pub fn decoder(self, bytes: impl BufRead + 'static) -> Result<Box<dyn Read>> {
        Ok(match self {
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(bytes)),
            Self::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(bytes)),
            Self::Xz => Box::new(liblzma::bufread::XzDecoder::new_multi_decoder(bytes)),
            Self::Zstandard => {
                let mut decoder = zstd::Decoder::with_buffer(bytes)?;
                decoder.window_log_max(LARGEST_ZSTD_WINDOW_LOG)?;
                Box::new(decoder)
            }
            Self::Unread(name) => {
                bail!("is packed as {name}; unpack it, as only gzip, zstd, bzip2 and xz are read")
            }
        })
    }
}

/// Has `fill` write to `sink`, through an encoder if there is a compression.
pub fn write<W: Write + Send>(
    compression: Option<Compression>,
    mut sink: W,
    fill: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>,
) -> Result<()> {
    macro_rules! through {
        ($encoder:expr) => {{
            let mut encoder = $encoder;
            fill(&mut encoder)?;
            Ok(encoder.finish().map(drop)?)
        }};
    }
    match compression {
        None => fill(&mut sink),
        Some(Compression::Gzip) => through!(flate2::write::GzEncoder::new(
            sink,
            flate2::Compression::new(LEVEL)
        )),
        Some(Compression::Zstandard) => through!(zstd::Encoder::new(sink, LEVEL as i32)?),
        Some(Compression::Bzip2) => through!(bzip2::write::BzEncoder::new(
            sink,
            bzip2::Compression::best()
        )),
        Some(Compression::Xz) => through!(liblzma::write::XzEncoder::new(sink, LEVEL)),
        Some(Compression::Unread(name)) => bail!("cannot be packed as {name}"),
    }
}

/// A file's name without the extension that says how it is compressed, if it has one.
pub fn strip_extension(name: &str) -> Option<&str> {
    Compression::by_extension(name).and(Some(name.rsplit_once('.')?.0))
}
