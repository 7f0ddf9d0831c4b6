//! A run's graphs, parsed once however often its steps are looked at.

use std::sync::Arc;

use superstep_core::Payload;
use superstep_file::model::Graph;
use superstep_file::{Bundle, Outline};
use superstep_graph::Shape;

use super::pinned::Pinned;
use super::steps::Instance;
use super::{Runs, sketch};
use crate::Failure;

pub(crate) struct Definition {
    /// The shape and the definition as stored. They change when a run moves to a changed graph.
    stored: (Payload, Option<Payload>),
    shape: Shape,
    pub(super) pinned: Option<Pinned>,
}

impl Definition {
    /// The file of the graph at a path, in the version that entry `seq` was written with.
    pub(super) fn graph(&self, path: &str, seq: u64) -> Option<&Graph> {
        graph_at(self.pinned.as_ref()?.graphs_at(seq), path)
    }

    pub(super) fn shape_of(&self, graph: &Instance) -> Option<&Shape> {
        self.shape.graph_at(&graph.address.node_path(), &graph.name)
    }
}

pub(super) fn graph_at<'a>(graphs: &'a Bundle, path: &str) -> Option<&'a Graph> {
    graphs.graphs().get(graphs.graph_at(path)?)
}

impl Runs {
    pub(crate) async fn definition(&self, id: &str) -> Result<Arc<Definition>, Failure> {
        let record = self.holding(id)?.record(id).await?;
        let stored = (record.shape.clone(), record.definition.clone());
        if let Some(last) = self.last_definition.lock().as_ref().filter(|it| it.stored == stored) {
            return Ok(Arc::clone(last));
        }
        let definition =
            Definition { stored, shape: record.shape.parse()?, pinned: Pinned::of(&record) };
        Ok(Arc::clone(self.last_definition.lock().insert(Arc::new(definition))))
    }

    /// The graph that a run pinned, at a node path; `""` is the root.
    pub async fn outline(&self, id: &str, path: &str) -> Result<Option<Outline>, Failure> {
        let definition = self.definition(id).await?;
        let graphs = definition.pinned.as_ref().map(|pinned| pinned.graphs_at(u64::MAX));
        let drawn = graphs.and_then(|graphs| graphs.outline(graphs.graph_at(path)?));
        // An agent's loop, like a graph written in Rust, has no file.
        Ok(drawn.or_else(|| sketch::outline(&definition.shape, path)))
    }
}
