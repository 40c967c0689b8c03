//! The kinds of payload, and what the layers that know no measure can do with one.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::histogram::{Histogram, HistogramRef};
use super::picture::Picture;
use super::set::SetRef;
use super::signature::{Curve, SignatureRef};
use super::stored_vector::StoredVector;

const EXHIBITED_FEATURES: usize = 5;

/// What a join compares of each record.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Payload {
    Vector,
    Set,
    Histogram { bins: usize },
    Signature,
}

/// Something that the report shows of a record.
#[derive(Serialize, Deserialize)]
pub enum Exhibit {
    Id(String),
    Text(String),
    Picture(Picture),
    Histogram(Histogram),
    Curves(Vec<Curve>),
}

impl Payload {
    pub fn histogram_bins(self) -> Option<usize> {
        match self {
            Self::Vector | Self::Set | Self::Signature => None,
            Self::Histogram { bins } => Some(bins),
        }
    }

    /// Whether it is masses, which `--show` prints as the cells of their row.
    pub fn is_distribution(self) -> bool {
        matches!(self, Self::Histogram { .. } | Self::Signature)
    }

    /// A hash that equal payloads share. `scratch` saves an allocation for each.
    pub fn fingerprint(self, bytes: &[u8], scratch: &mut Vec<u8>) -> u128 {
        scratch.clear();
        match self {
            Self::Vector => StoredVector::from_bytes(bytes).write_rounded(scratch),
            Self::Histogram { .. } => HistogramRef::from_bytes(bytes).write_rounded(scratch),
            Self::Set => return xxhash_rust::xxh3::xxh3_128(bytes),
            Self::Signature => return SignatureRef::from_bytes(bytes).fingerprint(),
        }
        xxhash_rust::xxh3::xxh3_128(scratch)
    }

    pub fn exhibit(self, bytes: &[u8]) -> Exhibit {
        match self {
            Self::Vector => Exhibit::Text(heaviest_features(StoredVector::from_bytes(bytes))),
            Self::Set => Exhibit::Text(first_features(SetRef::from_bytes(bytes))),
            Self::Histogram { .. } => {
                Exhibit::Histogram(HistogramRef::from_bytes(bytes).to_owned())
            }
            Self::Signature => Exhibit::Curves(SignatureRef::from_bytes(bytes).curves()),
        }
    }
}

fn heaviest_features(vector: StoredVector) -> String {
    let entries = vector.unpack().entries.into_iter();
    let more = ellipsis(entries.len());
    let heaviest = entries.k_largest_by_key(EXHIBITED_FEATURES, |entry| {
        (entry.weight.abs().to_bits(), !entry.feature)
    });
    let mut texts = heaviest.map(|entry| format!("{}:{:.2}", entry.feature, entry.weight));
    texts.join(" ") + more
}

fn first_features(set: SetRef) -> String {
    let features = set.features();
    let more = ellipsis(features.len());
    features.k_smallest(EXHIBITED_FEATURES).join(" ") + more
}

fn ellipsis(features: usize) -> &'static str {
    if features > EXHIBITED_FEATURES {
        " …"
    } else {
        ""
    }
}
