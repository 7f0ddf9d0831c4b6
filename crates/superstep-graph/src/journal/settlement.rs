//! What finished work brings to a barrier, and what the barrier made of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use superstep_core::Payload;

use super::event::present;

/// What finished work leaves for its barrier, besides its output.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Kept {
    /// State updates made while it ran.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
    /// Values it noted for its handlers and branches.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub notes: BTreeMap<String, Payload>,
    /// What its stream branches chose; they cannot see the same chunks again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chosen: Option<Vec<String>>,
    /// Whether it failed, and its output is the failure that goes down its error edges.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub diverted: bool,
}

/// One node's part in a barrier.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Settlement {
    /// The node's key.
    pub node: String,
    /// Its output, if a handler replaced the one it finished with.
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub output: Option<Payload>,
    /// Its state updates, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
    /// The nodes that its branches chose.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub chosen: Vec<String>,
    /// For each of its branches, the result of each case that was tested.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cases: Vec<Vec<bool>>,
    /// The nodes that were sent its output, by an edge or a branch.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sent: Vec<String>,
    /// Whether later nodes can read its output by name.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub remembered: bool,
    /// Whether it has a breakpoint after it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub pauses: bool,
    /// Whether it failed, so that only its error edges were taken.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub diverted: bool,
}

/// An update to one field of a graph's state.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Change {
    /// What is done.
    pub op: Operation,
    /// To which field.
    pub field: String,
    /// With what.
    pub value: Payload,
    /// How many graphs further out the state is. It is applied when that graph's node settles.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub outward: u32,
}

/// What a [`Change`] does to its field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    /// Replaces it.
    Set,
    /// Adds one item to a list.
    Append,
    /// Adds a list's items to a list, or a map's entries to a map.
    Merge,
    /// Takes it out, so that it reads as absent. The value is not used.
    Remove,
}

impl Kept {
    pub(super) fn payloads_mut(&mut self) -> impl Iterator<Item = &mut Payload> {
        self.changes.iter_mut().map(|change| &mut change.value).chain(self.notes.values_mut())
    }
}

impl Settlement {
    pub(super) fn payloads_mut(&mut self) -> impl Iterator<Item = &mut Payload> {
        self.output.iter_mut().chain(self.changes.iter_mut().map(|change| &mut change.value))
    }
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}
