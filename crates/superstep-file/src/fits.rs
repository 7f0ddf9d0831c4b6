//! Which ports and kinds suit a wire that is being dragged.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use serde_json::json;
use specta::Type;
use superstep_core::Json;
use superstep_core::schema::{self, Schema};

use crate::model::{END, Graph, Graphs, START, needed_by};
use crate::{Bundle, Document, kinds};

/// The port that a wire is dragged from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum PortSide {
    /// It looks for an input.
    Output,
    /// It looks for an output.
    Input,
}

/// Where a wire can end.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct WireFits {
    /// The graph's nodes, and `start` or `end`.
    pub nodes: Vec<Fitting>,
    /// The kinds of a new node, best first.
    pub kinds: Vec<Fitting>,
}

/// How one node or kind suits a wire.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct Fitting {
    /// The node or the kind.
    pub name: String,
    /// How well.
    pub fit: WireFit,
    /// Why it does not.
    pub reason: Option<String>,
}

/// How sure it is that a wire's values suit its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum WireFit {
    /// All do.
    Exact,
    /// Some may, so each is checked in the run.
    Checked,
    /// None can without a mapping.
    No,
}

/// A graph with a new node of each kind, named after it.
static STARTERS: LazyLock<Bundle> = LazyLock::new(|| {
    let node = |kind: &str| {
        let mut node = kinds::starter_of(kind).unwrap_or_default();
        node["kind"] = kind.into();
        (kind.to_owned(), node)
    };
    let graph = Document::from_json(json!({ "nodes": Json::from_iter(kinds::names().map(node)) }));
    Bundle::of_documents("starters", |_| Ok(Ok(graph.clone())))
});

impl Bundle {
    /// Where a wire from a port of the root graph can end.
    pub fn wire_fits(&self, node: &str, side: PortSide) -> WireFits {
        let (Some(graph), Some(starters)) = (self.root_graph(), STARTERS.root_graph()) else {
            return WireFits::default();
        };
        let (own, terminal) = match side {
            PortSide::Output => (graph.sent_by(node), END),
            PortSide::Input => (graph.demanded_by(node, self.graphs()), START),
        };
        let judge = |graph: &Graph, graphs: &Graphs, name: &str| {
            let (verdict, other) = match side {
                PortSide::Output => {
                    let wanted = graph.demanded_by(name, graphs);
                    (own.fits(&wanted), wanted)
                }
                PortSide::Input => (graph.sent_by(name).fits(&own), graph.sent_by(name)),
            };
            let fit = match verdict {
                Ok(schema::Fit::Proved) => WireFit::Exact,
                Ok(schema::Fit::AtRunTime) => WireFit::Checked,
                Err(_) => WireFit::No,
            };
            let reason = verdict.err().map(|mismatch| mismatch.to_string());
            (Fitting { name: name.to_owned(), fit, reason }, other.is_any() || own.is_any())
        };
        let names = graph.nodes.keys().map(String::as_str).chain([terminal]);
        let mut kinds =
            Vec::from_iter(kinds::names().map(|it| judge(starters, STARTERS.graphs(), it)));
        // A kind that is made for this very type comes before those that take anything.
        kinds.sort_by_key(|(kind, is_vague)| (kind.fit, *is_vague));
        WireFits {
            nodes: names.map(|name| judge(graph, self.graphs(), name).0).collect(),
            kinds: kinds.into_iter().map(|(kind, _)| kind).collect(),
        }
    }
}

impl Graph {
    /// What a node, or `end`, needs whatever is connected to it now.
    pub(crate) fn demanded_by(&self, name: &str, graphs: &Graphs) -> Schema {
        let is_fixed = match self.nodes.get(name) {
            Some(node) => !node.joins() && needed_by(node, self, graphs).is_some(),
            None => self.output.declared.is_some(),
        };
        if is_fixed { self.received_by(name) } else { Schema::any() }
    }
}
