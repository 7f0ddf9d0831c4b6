//! What the studio changes about a run without touching its files: pins, and trying one node.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use superstep_core::Json;

use crate::model::{Graph, Graphs, Node};

/// Outputs that stand in for nodes, by file and then by node.
pub type Pins = BTreeMap<String, BTreeMap<String, Json>>;

/// One node of the root graph, run by itself. The run's input is what it sees as `start`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    /// The node's name.
    pub node: String,
    /// What it is given.
    pub input: Json,
    /// The state that it sees, if not the graph's initial one.
    pub state: Option<Json>,
    /// The outputs that it may read from `nodes`.
    pub nodes: BTreeMap<String, Json>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Overrides {
    pub(crate) pins: Pins,
    pub(crate) trial: Option<Trial>,
}

impl Overrides {
    pub(crate) fn is_empty(&self) -> bool {
        self.pins.is_empty() && self.trial.is_none()
    }

    pub(crate) fn pin(&self, graph: &Graph, node: &Node) -> Option<&Json> {
        self.pins.get(&graph.file)?.get(&node.name).filter(|_| !node.joins())
    }
}

/// The files that a node runs, at any depth.
pub(crate) fn files_below<'a>(graph: &Graph, node: &Node, graphs: &'a Graphs) -> Vec<&'a str> {
    let used_by = |graph: &Graph, node: &Node| {
        Vec::from_iter(node.graph_uses().iter().filter_map(|it| graph.used(it.path, graphs)))
    };
    let (mut files, mut pending) = (Vec::new(), used_by(graph, node));
    while let Some(graph) = pending.pop() {
        if !files.contains(&&*graph.file) {
            files.push(&*graph.file);
            pending.extend(graph.nodes.values().flat_map(|node| used_by(graph, node)));
        }
    }
    files
}
