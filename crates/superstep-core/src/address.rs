use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// Characters that have a meaning in an address, with their escapes. `%` must come first.
const ESCAPES: [(&str, &str); 4] = [("%", "%25"), ("/", "%2F"), ("#", "%23"), ("@", "%40")];

/// Where a piece of work sits in a run, such as `assess#1/tools#2/@call_7`.
///
/// `name#n` is the nth visit to a node and `@label` is a part of its work: a tool call, a model
/// call, a graph that it runs. The root graph's address is empty. The same work has the same
/// address after a retry or a resume.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Address(Arc<str>);

/// One step of an [`Address`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Segment<'a> {
    /// A visit to a node, counted from 1.
    Node {
        /// The node's key in its graph.
        name: Cow<'a, str>,
        /// Which visit this is.
        visit: u32,
    },
    /// A labelled part of the work before it.
    Part(Cow<'a, str>),
}

impl Address {
    /// The address of the root graph.
    pub fn root() -> Self {
        Self::default()
    }

    /// A visit to a node of the graph that runs at this address.
    pub fn node(&self, name: &str, visit: u32) -> Self {
        self.child([&escape(name), "#", itoa::Buffer::new().format(visit)])
    }

    /// A labelled part of the work at this address.
    pub fn part(&self, label: &str) -> Self {
        self.child(["", "@", &escape(label)])
    }

    fn child(&self, [before, mark, after]: [&str; 3]) -> Self {
        let slash = if self.is_root() { "" } else { "/" };
        Self([&self.0, slash, before, mark, after].concat().into())
    }

    /// Whether this is the root graph's address.
    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// The address one segment up; the root has none.
    pub fn parent(&self) -> Option<Self> {
        let parent = self.0.rsplit_once('/').map_or("", |(parent, _)| parent);
        (!self.is_root()).then(|| parent.into())
    }

    /// Whether `other` is this address or lies inside it.
    pub fn contains(&self, other: &Self) -> bool {
        let rest = other.0.strip_prefix(&*self.0);
        self.is_root() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    /// The segments, outermost first.
    pub fn segments(&self) -> impl DoubleEndedIterator<Item = Segment<'_>> {
        self.0.split_terminator('/').map(|text| match text.split_once('#') {
            Some((name, visit)) => {
                Segment::Node { name: unescape(name), visit: visit.parse().unwrap_or(0) }
            }
            None => Segment::Part(unescape(text.strip_prefix('@').unwrap_or(text))),
        })
    }

    /// The names of the nodes on the way here, such as `assess/tools`. Breakpoints use this form.
    pub fn node_path(&self) -> String {
        let names = self.segments().filter_map(|segment| match segment {
            Segment::Node { name, .. } => Some(name),
            Segment::Part(_) => None,
        });
        names.collect::<Vec<_>>().join("/")
    }

    /// The address as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

fn escape(name: &str) -> Cow<'_, str> {
    if !name.contains(['%', '/', '#', '@']) {
        return name.into();
    }
    ESCAPES.iter().fold(name.to_owned(), |text, (plain, coded)| text.replace(plain, coded)).into()
}

fn unescape(text: &str) -> Cow<'_, str> {
    if !text.contains('%') {
        return text.into();
    }
    let undo = ESCAPES.iter().rev();
    undo.fold(text.to_owned(), |text, (plain, coded)| text.replace(coded, plain)).into()
}

impl From<&str> for Address {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
