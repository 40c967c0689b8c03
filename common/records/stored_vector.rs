//! A vector between jobs, in whichever of two forms its reader chose.

use serde::{Deserialize, Deserializer};

use super::dense::DenseRow;
use super::vector::{Entry, PackedVector, Vector};

/// With fewer than one number in this many other than 0, vectors are sparse.
pub const SPARSE_BEYOND: u64 = 8;

/// The first byte tells the two apart.
#[derive(Clone, Copy)]
pub enum StoredVector<'a> {
    /// Scaled to length 1.
    Sparse(PackedVector<'a>),
    /// The numbers as they were given.
    Dense(DenseRow<'a>),
}

impl<'a> StoredVector<'a> {
    pub fn from_bytes(bytes: &'a [u8]) -> Self {
        match DenseRow::has_tag(bytes).then(|| DenseRow::from_bytes(bytes)) {
            Some(row) => Self::Dense(row.expect("a reader wrote it")),
            None => Self::Sparse(PackedVector::from_bytes(bytes)),
        }
    }

    pub fn bytes(self) -> &'a [u8] {
        match self {
            Self::Sparse(vector) => vector.bytes(),
            Self::Dense(row) => row.bytes(),
        }
    }

    /// How many of its numbers are not 0.
    pub fn entries(self) -> usize {
        match self {
            Self::Sparse(vector) => vector.entries().len(),
            Self::Dense(row) => row.non_zeros(),
        }
    }

    /// The length of a dense row that holds it.
    pub fn dimensions(self) -> u64 {
        match self {
            Self::Sparse(vector) => vector.last_feature() + 1,
            Self::Dense(row) => row.dimensions() as u64,
        }
    }

    /// Scaled to length 1.
    pub fn unpack_into(self, vector: &mut Vector) {
        match self {
            Self::Sparse(packed) => packed.unpack_into(vector),
            Self::Dense(row) => {
                let entries = (0..).zip(row.values()).filter(|&(_, weight)| weight != 0.0);
                vector.entries.clear();
                vector
                    .entries
                    .extend(entries.map(|(feature, weight)| Entry { feature, weight }));
                vector
                    .normalize()
                    .expect("a reader takes only finite numbers");
            }
        }
    }

    pub fn unpack(self) -> Vector {
        let mut vector = Vector::default();
        self.unpack_into(&mut vector);
        vector
    }

    /// Lends it as a sparse vector of length 1.
    pub fn with_packed<R>(self, borrow: impl FnOnce(PackedVector) -> R) -> R {
        match self {
            Self::Sparse(packed) => borrow(packed),
            Self::Dense(_) => self.unpack().with_packed(borrow),
        }
    }

    /// Appends bytes that are equal for equal vectors.
    ///
    /// Weights are rounded to 42 bits, since scaling `1, 2` and `0.1, 0.2` to length 1 may give
    /// different last bits. That moves a score by less than the slack of the threshold.
    pub(super) fn write_rounded(self, bytes: &mut Vec<u8>) {
        let write = |entry: Entry| {
            bytes.extend(entry.feature.to_le_bytes());
            bytes.extend(((entry.weight.to_bits() + (1 << 10)) >> 11).to_le_bytes());
        };
        match self {
            Self::Sparse(vector) => vector.entries().for_each(write),
            Self::Dense(_) => self.unpack().entries.into_iter().for_each(write),
        }
    }

    /// As a row of `dimensions` numbers, which is at least [`Self::dimensions`].
    pub fn to_row<'b>(self, dimensions: usize, buffer: &'b mut Vec<u8>) -> DenseRow<'b>
    where
        'a: 'b,
    {
        let mut values = match self {
            Self::Dense(row) if row.dimensions() == dimensions => return row,
            Self::Dense(row) => row.values(),
            Self::Sparse(_) => Vec::new(),
        };
        values.resize(dimensions, 0.0);
        if let Self::Sparse(vector) = self {
            vector
                .entries()
                .for_each(|entry| values[entry.feature as usize] = entry.weight);
        }
        DenseRow::narrow(&values, buffer)
    }
}

impl<'a> Deserialize<'a> for StoredVector<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        <&[u8]>::deserialize(deserializer).map(Self::from_bytes)
    }
}
