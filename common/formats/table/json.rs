//! JSON values as cells.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::Row;
use super::cell::{NUMBERS_ARE_NO_TEXT, Value};

const DEEPEST_NESTING: usize = 100;

/// An object's members, in the order of its text.
pub(super) struct Members<'a>(pub Vec<(Text<'a>, &'a RawValue)>);

/// A string. Half a surrogate pair, as cutting a text inside an emoji leaves, becomes U+FFFD.
pub(super) struct Text<'a>(pub Cow<'a, str>);

/// An object's members, with each string unescaped as it is passed. A document is one long string, which would
/// else be read twice.
pub(super) struct Fields<'a> {
    line: &'a str,
    pub fields: Vec<(Text<'a>, Field<'a>)>,
}

pub(super) enum Field<'a> {
    Text(Text<'a>),
    Json(&'a RawValue),
}

impl<'a> Fields<'a> {
    pub fn parse(line: &'a str) -> serde_json::Result<Self> {
        let (mut parser, fields) = (serde_json::Deserializer::from_str(line), Vec::new());
        let fields = parser.deserialize_map(Self { line, fields })?;
        parser.end().map(|()| fields)
    }

    /// A key without escapes is a part of the line, which shows what comes after it.
    fn is_string_after(&self, key: &Text) -> bool {
        let end = key.0.as_bytes().as_ptr_range().end.addr();
        let rest = end
            .checked_sub(self.line.as_ptr().addr())
            .and_then(|end| self.line.get(end + 1..));
        matches!(key.0, Cow::Borrowed(_))
            && rest.is_some_and(|rest| rest.trim_start_matches([' ', ':']).starts_with('"'))
    }
}

/// Adds a string unescaped, null as nothing, and every other value as it was typed.
pub(super) fn push_value(row: &mut Row, json: &str) -> serde_json::Result<()> {
    match json.as_bytes() {
        b"null" => row.push(""),
        [b'"', ..] => row.push(&serde_json::from_str::<Text>(json)?.0),
        [b'[' | b'{', ..] => row.push_value(json, Value::Json),
        _ => row.push(json),
    }
    Ok(())
}

/// The value that a path such as `a.b` leads to in an object. A key may have dots of its own.
pub(super) fn member<'a>(object: &'a str, path: &str) -> Option<&'a str> {
    let Members(members) = serde_json::from_str(object).ok()?;
    members
        .into_iter()
        .rev()
        .find_map(|(key, value)| match path.strip_prefix(&*key.0)? {
            "" => Some(value.get()),
            rest => member(value.get(), rest.strip_prefix('.')?),
        })
}

/// The values in a list or an object, at any depth, with spaces between them.
pub(super) fn words(json: &str) -> Result<String, String> {
    let mut leaves = Leaves::default();
    leaves
        .add(json, 0)
        .map_err(|error| format!("cannot be read: {error}"))?;
    match leaves.has_number && !leaves.has_string {
        true => Err(NUMBERS_ARE_NO_TEXT.into()),
        false => Ok(leaves.text),
    }
}

#[derive(Default)]
struct Leaves {
    text: String,
    has_string: bool,
    has_number: bool,
}

impl Leaves {
    fn add(&mut self, json: &str, depth: usize) -> anyhow::Result<()> {
        anyhow::ensure!(depth < DEEPEST_NESTING, "it is nested too deeply");
        let inner: Vec<&RawValue> = match json.as_bytes() {
            b"null" => Vec::new(),
            [b'[', ..] => serde_json::from_str(json)?,
            [b'{', ..] => {
                let Members(members) = serde_json::from_str(json)?;
                members.into_iter().map(|(_, value)| value).collect()
            }
            [b'"', ..] => {
                self.has_string = true;
                self.push(&serde_json::from_str::<Text>(json)?.0);
                return Ok(());
            }
            _ => {
                self.has_number = true;
                self.push(json);
                return Ok(());
            }
        };
        let mut inner = inner.into_iter();
        inner.try_for_each(|value| self.add(value.get(), depth + 1))
    }

    fn push(&mut self, leaf: &str) {
        let space = if self.text.is_empty() { "" } else { " " };
        self.text.extend([space, leaf]);
    }
}

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

impl<'a> Visitor<'a> for Fields<'a> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key()? {
            let field = match self.is_string_after(&key) {
                true => Field::Text(map.next_value()?),
                false => Field::Json(map.next_value()?),
            };
            self.fields.push((key, field));
        }
        Ok(self)
    }
}

impl<'a> Deserialize<'a> for Text<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        // Only as bytes does serde_json let a lone surrogate through.
        let bytes: Cow<'a, [u8]> = serde_bytes::deserialize(deserializer)?;
        Ok(Self(match bytes {
            Cow::Borrowed(bytes) => str::from_utf8(bytes).map_err(D::Error::custom)?.into(),
            Cow::Owned(bytes) => String::from_utf8(bytes)
                .unwrap_or_else(|error| {
                    // Each of a surrogate's three bytes is replaced.
                    String::from_utf8_lossy(error.as_bytes()).replace("���", "�")
                })
                .into(),
        }))
    }
}
