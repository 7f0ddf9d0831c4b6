use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use superstep_core::{Json, Payload, Result};

use super::event::present;
use super::{Change, Settlement};

/// One running graph in a [`Checkpoint`](super::Checkpoint).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GraphCheckpoint {
    /// The graph's name.
    pub name: String,
    /// Its input.
    pub input: Payload,
    /// Its state, if it has any.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub state: Option<Json>,
    /// The last superstep settled.
    pub step: u32,
    /// The superstep from which the step limit counts.
    pub counted_from: u32,
    /// Each node that has settled, `start` included.
    pub visited: BTreeMap<String, Visited>,
    /// The nodes that are ready or running, and `end` once it is ready.
    pub next: BTreeSet<String>,
    /// The nodes of a DAG that will not run.
    pub skipped: BTreeSet<String>,
    /// The values waiting on edges, by target and then source.
    pub inbox: BTreeMap<String, BTreeMap<String, Payload>>,
    /// The latest output of each node that others read by name.
    pub outputs: BTreeMap<String, Payload>,
    /// Settled nodes whose breakpoint has not yet paused the run.
    pub pausing: Vec<String>,
    /// Updates to enclosing graphs' state, which wait for this graph's node to settle.
    pub outward: Vec<Change>,
}

/// A node's latest settled visit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Visited {
    /// How many visits it has had.
    pub visits: u32,
    /// The superstep of the latest.
    pub step: u32,
    /// What its branches chose then.
    pub chosen: Vec<String>,
    /// For each of its branches, the result of each case that was tested then.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cases: Vec<Vec<bool>>,
    /// Whether it failed and took its error edges instead.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub diverted: bool,
}

impl GraphCheckpoint {
    pub(super) fn new(name: &str, input: &Payload, state: Option<Json>) -> Self {
        Self {
            name: name.to_owned(),
            input: input.clone(),
            state,
            step: 0,
            counted_from: 0,
            visited: BTreeMap::new(),
            next: BTreeSet::new(),
            skipped: BTreeSet::new(),
            inbox: BTreeMap::new(),
            outputs: BTreeMap::new(),
            pausing: Vec::new(),
            outward: Vec::new(),
        }
    }

    /// The number that the node's current or coming visit has.
    pub fn next_visit(&self, node: &str) -> u32 {
        self.visited.get(node).map_or(0, |visited| visited.visits) + 1
    }

    pub(super) fn settle(
        &mut self,
        settlement: &Settlement,
        visited: Visited,
        output: &Payload,
    ) -> Result<()> {
        let node = &settlement.node;
        for change in &settlement.changes {
            match change.outward.checked_sub(1) {
                Some(outward) => self.outward.push(Change { outward, ..change.clone() }),
                None => change.apply(self.state.get_or_insert_default())?,
            }
        }
        for target in &settlement.sent {
            self.inbox.entry(target.clone()).or_default().insert(node.clone(), output.clone());
        }
        if settlement.remembered {
            self.outputs.insert(node.clone(), output.clone());
        }
        if settlement.pauses {
            self.pausing.push(node.clone());
        }
        self.visited.insert(node.clone(), visited);
        Ok(())
    }
}
