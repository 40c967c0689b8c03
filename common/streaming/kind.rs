//! The kinds of line, each a letter together with the type of its value.

use std::fmt::Display;
use std::marker::PhantomData;

use super::routed_key;

/// The first letter of a key says that its value is a `T`. No letter has two meanings, which
/// `tests/layers.rs` checks. Capitals and digits are for the shared layers, and small letters for what only one
/// measure needs.
pub struct Kind<T> {
    letter: char,
    value: PhantomData<fn() -> T>,
}

/// The key of a line whose value is a `T`.
pub struct Key<T> {
    pub(super) text: String,
    value: PhantomData<fn() -> T>,
}

impl<T> Clone for Kind<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Kind<T> {}

impl<T> Kind<T> {
    pub const fn new(letter: char) -> Self {
        assert!(letter.is_ascii_alphanumeric());
        Self {
            letter,
            value: PhantomData,
        }
    }

    /// For a reducer that counts on getting this kind first.
    pub const fn sorts_before<U>(self, other: Kind<U>) -> bool {
        self.letter < other.letter
    }

    /// What follows the letter in `key`, if the key is of this kind.
    pub fn rest_of(self, key: &str) -> Option<&str> {
        key.strip_prefix(self.letter)
    }

    pub fn has_key(self, key: &str) -> bool {
        key.starts_with(self.letter)
    }

    pub(super) fn starts(self, line: &[u8]) -> bool {
        line.first() == Some(&(self.letter as u8))
    }

    /// A key that sorts by `rest` among those of this kind.
    pub fn key(self, rest: impl Display) -> Key<T> {
        Key {
            text: format!("{}{rest}", self.letter),
            value: PhantomData,
        }
    }
}

impl<T> Key<T> {
    pub fn into_text(self) -> String {
        self.text
    }

    /// A key that sorts likewise, and lands on `reducer`.
    pub fn routed(self, reducer: u32, reducers: u32) -> Self {
        Self {
            text: routed_key(&self.text, reducer, reducers),
            ..self
        }
    }
}

impl<T> From<Kind<T>> for Key<T> {
    fn from(kind: Kind<T>) -> Self {
        kind.key("")
    }
}
