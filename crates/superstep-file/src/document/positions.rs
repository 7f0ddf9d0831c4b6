//! The line and column of every value in a JSON text.

use std::collections::HashMap;
use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

/// A line and a column in characters, both from 1.
type LineColumn = (u32, u32);

/// Where a value starts, and where its parts do.
#[derive(Debug, Default)]
pub(super) struct Positions {
    at: LineColumn,
    parts: HashMap<String, Positions>,
}

/// A key that an object has twice.
pub(super) struct Repeat {
    pub(super) key: String,
    pub(super) at: LineColumn,
}

impl Positions {
    /// `source` must be valid JSON.
    pub(super) fn of(source: &str) -> Result<Self, Repeat> {
        Cursor { source, offset: 0, at: (1, 1) }.index(source.trim_start())
    }

    pub(super) fn find(&self, path: &[String]) -> LineColumn {
        let inner =
            path.split_first().and_then(|(key, rest)| Some(self.parts.get(key)?.find(rest)));
        inner.unwrap_or(self.at)
    }
}

/// serde_json counts columns in bytes.
pub(super) fn of_error(source: &str, error: &serde_json::Error) -> LineColumn {
    let line = error.line().max(1);
    let text = source.lines().nth(line - 1).unwrap_or_default();
    let column = text.char_indices().take_while(|(offset, _)| *offset < error.column()).count();
    (line as u32, column.max(1) as u32)
}

/// Moves forward through the source, so that all positions together cost one pass.
struct Cursor<'a> {
    source: &'a str,
    offset: usize,
    at: LineColumn,
}

impl<'a> Cursor<'a> {
    /// `value` is a slice of the source.
    fn index(&mut self, value: &'a str) -> Result<Positions, Repeat> {
        let offset = value.as_ptr().addr() - self.source.as_ptr().addr();
        for c in self.source[self.offset..offset].chars() {
            self.at = if c == '\n' { (self.at.0 + 1, 1) } else { (self.at.0, self.at.1 + 1) };
        }
        self.offset = offset;
        let mut positions = Positions { at: self.at, parts: HashMap::new() };
        for (key, part) in parts_of(value).unwrap_or_default() {
            let part = self.index(part.get())?;
            if positions.parts.contains_key(&key) {
                return Err(Repeat { key, at: part.at });
            }
            positions.parts.insert(key, part);
        }
        Ok(positions)
    }
}

fn parts_of(value: &str) -> serde_json::Result<Vec<(String, &RawValue)>> {
    if value.starts_with('{') {
        serde_json::Deserializer::from_str(value).deserialize_map(Entries)
    } else if value.starts_with('[') {
        let items: Vec<&RawValue> = serde_json::from_str(value)?;
        Ok(items.into_iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect())
    } else {
        Ok(Vec::new())
    }
}

/// Reads an object's entries as a list, which unlike a map keeps a repeated key.
struct Entries;

impl<'de> Visitor<'de> for Entries {
    type Value = Vec<(String, &'de RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}
