//! The line and column of any value in a JSON text.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::OnceLock;

use serde_json::value::RawValue;

/// A line and a column in characters, both from 1.
type LineColumn = (u32, u32);

/// Finds values in one valid JSON text. It reads only as deep as it is asked to.
#[derive(Debug)]
pub(super) struct Positions {
    line_starts: Vec<usize>,
    root: Extent,
}

#[derive(Debug)]
struct Extent {
    bytes: Range<usize>,
    parts: OnceLock<HashMap<String, Extent>>,
}

impl Positions {
    pub(super) fn of(source: &str) -> Self {
        let breaks = source.match_indices('\n').map(|(offset, _)| offset + 1);
        Self {
            line_starts: [0].into_iter().chain(breaks).collect(),
            root: Extent::of(source, source.trim_start()),
        }
    }

    /// Where the value at `path` starts, or the nearest one that encloses it.
    pub(super) fn find(&self, source: &str, path: &[String]) -> LineColumn {
        let mut extent = &self.root;
        for key in path {
            let Some(part) = extent.parts(source).get(key) else { break };
            extent = part;
        }
        self.at(source, extent.bytes.start)
    }

    fn at(&self, source: &str, offset: usize) -> LineColumn {
        let line = self.line_starts.partition_point(|start| *start <= offset);
        (line as u32, source[self.line_starts[line - 1]..offset].chars().count() as u32 + 1)
    }
}

impl Extent {
    /// `value` is a slice of `source`.
    fn of(source: &str, value: &str) -> Self {
        let start = value.as_ptr().addr() - source.as_ptr().addr();
        Self { bytes: start..start + value.len(), parts: OnceLock::new() }
    }

    fn parts(&self, source: &str) -> &HashMap<String, Self> {
        self.parts.get_or_init(|| {
            let parts = parts_of(&source[self.bytes.clone()]).unwrap_or_default().into_iter();
            parts.map(|(key, part)| (key, Self::of(source, part.get()))).collect()
        })
    }
}

fn parts_of(value: &str) -> serde_json::Result<HashMap<String, &RawValue>> {
    if value.starts_with('{') {
        serde_json::from_str(value)
    } else if value.starts_with('[') {
        let items: Vec<&RawValue> = serde_json::from_str(value)?;
        Ok(items.into_iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect())
    } else {
        Ok(HashMap::new())
    }
}
