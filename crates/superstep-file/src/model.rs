//! A graph file read into typed parts, with its types worked out. The loader and the export
//! both build from this.

pub(crate) mod fields;
mod guess;
mod infer;
mod node;
mod read;
mod site;

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexMap;
use serde_json::Map;
use superstep_core::Json;
use superstep_core::schema::{Mismatch, Schema, Types};

pub use fields::{Branch, Case, Common, Edge, Mode, On, Only, Retry};
pub(crate) use infer::{infer, needed_by};
pub use node::{Node, Wrapper};
pub(crate) use read::read;
pub(crate) use site::Site;

pub use crate::kinds::{RustGraph, RustNames, duration, variant};
use crate::place::Place;
use crate::source::Source;
pub use crate::text::Text;

/// Where a graph's input enters.
pub const START: &str = "start";
/// Where its output leaves.
pub const END: &str = "end";

pub(crate) const INTERRUPT_LISTS: [&str; 2] = ["interrupt_before", "interrupt_after"];

/// The graphs of a bundle by file, each after those that it uses.
pub type Graphs = IndexMap<String, Graph>;

/// One graph. Parts of the file that could not be read are left out.
pub struct Graph {
    /// The file, as its bundle names it.
    pub file: String,
    /// The graph's name.
    pub name: String,
    /// What it is for.
    pub description: Option<String>,
    /// How its nodes are scheduled.
    pub mode: Mode,
    /// Pregel's step limit, if the file sets one.
    pub max_steps: Option<u32>,
    /// The file's `types`, in canonical order.
    pub declared_types: Map<String, Json>,
    /// Those and the built-in types.
    pub types: Types,
    /// What it takes.
    pub input: Port,
    /// What it gives.
    pub output: Port,
    /// The type of its state.
    pub state: Port,
    /// The state that a run starts with, defaults filled in. `None` if the file declares no state.
    pub initial_state: Option<Json>,
    /// Its nodes, in file order.
    pub nodes: IndexMap<String, Node>,
    /// Its edges, each with its index in the file.
    pub edges: Vec<(usize, Edge)>,
    /// The same for the edges that are taken on an error, which are not in `edges`.
    pub error_edges: Vec<(usize, Edge)>,
    /// Its branches. One that could not be read has an empty `from`.
    pub branches: Vec<Branch>,
    /// The nodes to pause before.
    pub interrupt_before: Vec<String>,
    /// The nodes to pause after.
    pub interrupt_after: Vec<String>,
    /// Inputs to try, by name.
    pub samples: IndexMap<String, Json>,
    pub(crate) notes: IndexMap<String, fields::Note>,
    pub(crate) layout: HashMap<String, [f64; 2]>,
    /// All its code, but for Jinja that does not parse.
    pub(crate) sources: Vec<Source>,
    guesses: guess::Guesses,
}

/// The type of an input, an output or the state.
#[derive(Clone, Debug, Default)]
pub struct Port {
    /// The declared type, else the inferred one.
    pub schema: Schema,
    /// The type reference, if the file gives one.
    pub declared: Option<String>,
    /// What is known of a value before it passes the port.
    pub(crate) arriving: Schema,
}

impl Port {
    /// Whether values must be checked and reshaped as they pass. If not, a stream passes as it comes.
    pub fn is_checked(&self) -> bool {
        !self.schema.is_any() && self.arriving != self.schema
    }

    fn arrives_as(&mut self, arriving: Schema, schema: Schema) {
        (self.arriving, self.schema) = (arriving, schema);
    }
}

/// One way from a node to another: an edge or a branch arm.
pub(crate) struct Link<'a> {
    pub(crate) from: &'a str,
    pub(crate) to: &'a str,
    pub(crate) route: Route,
    pub(crate) carries_data: bool,
    pub(crate) carries_control: bool,
    /// Target paths and their source paths; `None` delivers the whole value.
    pub(crate) map: Option<&'a BTreeMap<String, String>>,
    pub(crate) place: Place,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Route {
    Edge,
    Error,
    /// An arm of the branch with this index.
    Arm(usize),
}

impl Graph {
    /// The nodes, and `start`, whose output some expression reads. No other output is kept.
    pub fn remembered(&self) -> Vec<&str> {
        let read = crate::source::fields_read(&self.sources, "nodes");
        let start = self.sources.iter().any(|source| source.reads.uses(START)).then_some(START);
        start
            .into_iter()
            .chain(self.nodes.keys().map(String::as_str).filter(|name| read.includes(name)))
            .collect()
    }

    /// The graph that a node of this one names by `path`.
    pub fn used<'a>(&self, path: &str, graphs: &'a Graphs) -> Option<&'a Graph> {
        graphs.get(&crate::bundle::relative_to(&self.file, path))
    }

    /// What leaves a node, or `start`.
    pub fn sent_by(&self, name: &str) -> Schema {
        match name {
            START => self.input.schema.clone(),
            _ => self.nodes.get(name).map(Node::sends).unwrap_or_default(),
        }
    }

    /// Every node, those inside others too, with its place in the file.
    pub(crate) fn placed_nodes(&self) -> impl Iterator<Item = (&Place, &Node)> {
        self.nodes.values().flat_map(Node::with_inline).map(|node| (&node.place, node))
    }

    /// What a link carries before any mapping.
    pub(crate) fn carried_by(&self, link: &Link<'_>) -> Schema {
        if link.route == Route::Error { Types::failure() } else { self.sent_by(link.from) }
    }

    /// What a node, or `end`, needs to be given.
    pub fn received_by(&self, name: &str) -> Schema {
        match name {
            END => self.output.schema.clone(),
            _ => self.nodes.get(name).map(Node::receives).unwrap_or_default(),
        }
    }

    /// The type reference that stands for exactly this schema in this file, if there is one.
    pub(crate) fn reference_to(&self, schema: &Schema) -> Option<String> {
        Some(schema.to_string()).filter(|name| self.types.get(name).is_ok_and(|it| it == *schema))
    }

    /// Checks a run's input. Only a type that the file declares refuses unknown fields.
    pub fn check_input(&self, input: Json) -> Result<Json, Mismatch> {
        match self.input.declared {
            Some(_) => self.input.schema.accept(input),
            None => self.input.schema.conform(input),
        }
    }

    /// Whether the graph declares a state, or uses one without.
    pub fn has_state(&self) -> bool {
        self.initial_state.is_some()
            || self.nodes.values().any(|node| node.updates_state() || node.may_read_all_state())
            || self.sources.iter().any(|source| source.reads.uses("state"))
    }

    /// The edges, then the branch arms, then the error edges.
    pub(crate) fn links<'a>(&'a self) -> Vec<Link<'a>> {
        let edge = |(index, edge): &'a (usize, Edge)| Link {
            from: &edge.from,
            to: &edge.to,
            route: edge.on.map_or(Route::Edge, |On::Error| Route::Error),
            carries_data: edge.only != Some(Only::Control),
            carries_control: edge.only != Some(Only::Data),
            map: Some(&edge.map).filter(|map| !map.is_empty()),
            place: Place::top("edges").at(index),
        };
        let arms = self
            .branches
            .iter()
            .enumerate()
            .filter(|(_, branch)| !branch.from.is_empty())
            .flat_map(|(index, branch)| {
                let place = Place::top("branches").at(index);
                let otherwise = branch.otherwise.as_ref().map(|to| (to, place.at("else")));
                let cases = branch
                    .cases
                    .iter()
                    .enumerate()
                    .map(move |(n, case)| (&case.to, place.at("cases").at(n)));
                let carries_data = self.mode != Mode::Workflow;
                cases.chain(otherwise).map(move |(to, place)| Link {
                    from: &branch.from,
                    to,
                    route: Route::Arm(index),
                    carries_data,
                    carries_control: true,
                    map: None,
                    place,
                })
            });
        self.edges.iter().map(edge).chain(arms).chain(self.error_edges.iter().map(edge)).collect()
    }
}

/// A note's key in `layout`, which no node's name can be.
pub(crate) fn note_key(id: &str) -> String {
    format!("notes/{id}")
}

/// Why a node cannot have this name.
pub(crate) fn name_problem(name: &str) -> Option<String> {
    if [START, END].contains(&name) {
        Some(format!("`{name}` is reserved; give the node another name"))
    } else if name.trim().is_empty() {
        Some("a node's name cannot be empty".into())
    } else {
        name.contains('/')
            .then(|| "a node's name cannot contain `/`, which separates the parts of a path".into())
    }
}
