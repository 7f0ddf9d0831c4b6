//! What a kind is given while it is typed, checked and built.

use std::collections::HashMap;

use superstep_connect::Connections;
use superstep_core::schema::Schema;
use superstep_core::{Error, Json, Result};
use superstep_graph::Runnable;

use crate::model::{Graph, Graphs};

/// The graph that a node is in, and those that it may use.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'a> {
    pub(crate) graph: &'a Graph,
    pub(crate) graphs: &'a Graphs,
}

impl<'a> Surroundings<'a> {
    pub(super) fn used(&self, path: &str) -> Option<&'a Graph> {
        self.graph.used(path, self.graphs)
    }

    pub(super) fn built_in(&self, type_reference: &str) -> Schema {
        self.graph.types.get(type_reference).unwrap_or_default()
    }
}

/// The types that reach a node.
pub(crate) struct Arrival<'a> {
    pub(crate) input: &'a Schema,

    /// Its `output`, if the file gives one.
    pub(crate) declared: Option<&'a Schema>,
}

/// What checking a node can draw on.
pub(crate) struct Checking<'a> {
    pub(crate) around: Surroundings<'a>,
    pub(crate) connections: &'a Connections,
}

/// What building a node can draw on.
pub(crate) struct Materials<'a> {
    pub(crate) around: Surroundings<'a>,
    pub(crate) connections: &'a Connections,
    pub(crate) built: &'a HashMap<&'a str, Runnable<Json, Json>>,
}

impl Materials<'_> {
    pub(super) fn used(&self, path: &str) -> Result<(&Graph, Runnable<Json, Json>)> {
        let found = self
            .around
            .used(path)
            .and_then(|graph| Some((graph, self.built.get(&*graph.file)?.clone())));
        found.ok_or_else(|| Error::refused(format!("{path} has not been loaded")))
    }
}

/// A graph file that a node names.
pub(crate) struct GraphUse<'a> {
    /// The dotted field that names it.
    pub(crate) field: String,
    pub(crate) path: &'a str,
    pub(crate) tool: Option<&'a str>,
}
