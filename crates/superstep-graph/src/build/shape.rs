use serde::{Deserialize, Serialize};
use superstep_core::{Component, Payload, Result};

use super::{Carries, Mode, Plan};

/// A graph's outline. It is stored with every run, so a run can be drawn without its program.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    /// The graph's name.
    pub name: String,
    /// Its mode.
    pub mode: Mode,
    /// Its nodes, without `start` and `end`.
    pub nodes: Vec<NodeShape>,
    /// Its edges.
    pub edges: Vec<EdgeShape>,
    /// Its branches.
    pub branches: Vec<BranchShape>,
}

/// A node in a [`Shape`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NodeShape {
    /// Its key.
    pub key: String,
    /// What sort of work it does.
    pub component: Component,
    /// What implements it; may be empty.
    pub implementation: String,
    /// Whether it waits for a value on every incoming edge.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub joins: bool,
    /// The graphs that run inside it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub graphs: Vec<Shape>,
}

/// An edge in a [`Shape`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EdgeShape {
    /// Its source.
    pub from: String,
    /// Its target.
    pub to: String,
    /// Whether it carries the source's output.
    pub data: bool,
    /// Whether it starts the target.
    pub control: bool,
    /// Whether it carries the source's failure.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub on_error: bool,
}

/// A branch in a [`Shape`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BranchShape {
    /// Its source.
    pub from: String,
    /// The nodes it may choose.
    pub targets: Vec<String>,
}

impl Shape {
    /// The graph with this name that runs in the node at `path`; this one if the path is empty.
    pub fn graph_at(&self, path: &str, name: &str) -> Option<&Self> {
        if path.is_empty() {
            return Some(self);
        }
        self.nodes.iter().find_map(|node| match path.strip_prefix(&node.key)? {
            "" => node.graphs.iter().find(|graph| graph.name == name),
            rest => {
                node.graphs.iter().find_map(|graph| graph.graph_at(rest.strip_prefix('/')?, name))
            }
        })
    }

    /// Whether a run of one can continue on the other: the same name and nodes, joined the same way.
    pub fn matches(&self, other: &Self) -> bool {
        let same_node = |(a, b): (&NodeShape, &NodeShape)| {
            let mut graphs = a.graphs.iter().zip(&b.graphs);
            // A chain's numbered keys say nothing of what a stage does.
            let same_work = !a.key.starts_with("node_") || a.implementation == b.implementation;
            (&a.key, a.component) == (&b.key, b.component)
                && same_work
                && a.graphs.len() == b.graphs.len()
                && graphs.all(|(a, b)| a.matches(b))
        };
        (&self.name, self.mode, &self.edges, &self.branches)
            == (&other.name, other.mode, &other.edges, &other.branches)
            && self.nodes.len() == other.nodes.len()
            && self.nodes.iter().zip(&other.nodes).all(same_node)
    }
}

impl Plan {
    pub(crate) fn shape(&self) -> Shape {
        let key = |index: usize| self.nodes[index].key.clone();
        let nodes = self.nodes.iter().skip(2).map(|node| NodeShape {
            key: node.key.clone(),
            component: node.spec.component,
            implementation: node.spec.implementation.clone(),
            joins: node.spec.joins,
            graphs: node.spec.nested.iter().map(|plan| plan.shape()).collect(),
        });
        let edges = self.nodes.iter().flat_map(|node| {
            node.links.iter().map(|link| EdgeShape {
                from: node.key.clone(),
                to: key(link.target),
                data: link.data == Carries::Always,
                control: link.control == Carries::Always,
                on_error: link.on_error,
            })
        });
        let branches =
            self.nodes.iter().flat_map(|node| &node.branches).map(|branch| BranchShape {
                from: key(branch.from),
                targets: branch.targets.iter().copied().map(key).collect(),
            });
        Shape {
            name: self.name.clone(),
            mode: self.mode,
            nodes: nodes.collect(),
            edges: edges.filter(|edge| edge.data || edge.control || edge.on_error).collect(),
            branches: branches.collect(),
        }
    }

    pub(crate) fn shape_payload(&self) -> Result<Payload> {
        if let Some(shape) = self.shape.get() {
            return Ok(shape.clone());
        }
        let shape = Payload::of(&self.shape())?;
        Ok(self.shape.get_or_init(|| shape).clone())
    }
}
