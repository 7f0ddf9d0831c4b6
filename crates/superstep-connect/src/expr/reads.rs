//! What an expression or template takes from its scope.

use std::collections::BTreeSet;

/// The variables that an expression reads, each with the fields named after it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Reads(pub(super) BTreeSet<Vec<String>>);

/// The fields of one variable that are read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Fields {
    /// The variable is used whole or with a computed key, so any field may be read.
    All,
    /// Only these. Empty when the variable is not read.
    Named(BTreeSet<String>),
}

impl Reads {
    /// Every access as far as it is spelled out: `nodes.a['x'][i].y` gives `["nodes", "a", "x"]`.
    pub fn paths(&self) -> impl Iterator<Item = &[String]> {
        self.0.iter().map(Vec::as_slice)
    }

    /// Whether `variable` is read at all.
    pub fn uses(&self, variable: &str) -> bool {
        self.paths().any(|path| path[0] == variable)
    }

    /// Which fields of `variable` are read.
    pub fn fields(&self, variable: &str) -> Fields {
        let paths = self.paths().filter(|path| path[0] == variable);
        let named: Option<_> = paths.map(|path| path.get(1).cloned()).collect();
        named.map_or(Fields::All, Fields::Named)
    }

    /// Whether the value at `path` is read: itself, a part of it, or as part of something larger.
    pub(super) fn touches<'a>(&self, path: impl Iterator<Item = &'a str> + Clone) -> bool {
        self.paths().any(|read| read.iter().zip(path.clone()).all(|(a, b)| a == b))
    }

    /// The variables that are read but are not among `known`.
    pub fn unknown(&self, known: &[&str]) -> Vec<&str> {
        let mut variables: Vec<_> = self.paths().map(|path| path[0].as_str()).collect();
        variables.dedup();
        variables.retain(|variable| !known.contains(variable));
        variables
    }
}
