//! A graph as it was written, with types erased and nothing yet checked.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use superstep_core::{Json, Result, Value};

use super::{Decide, Mapping, Problem};
use crate::Ctx;
use crate::flow::Flow;
use crate::node::Spec;
use crate::state::StateSpec;

pub(crate) const START_INDEX: usize = 0;
pub(crate) const END_INDEX: usize = 1;

/// How a graph decides what runs next.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// In supersteps: every node that was sent a value runs, and cycles are allowed.
    #[default]
    Pregel,
    /// Each node at most once, as soon as all its predecessors have finished or been skipped.
    Dag,
    /// A DAG whose branches carry control only: their targets declare their own data.
    Workflow,
}

#[derive(Clone)]
pub(super) struct Draft {
    pub(super) name: String,
    pub(super) mode: Mode,
    pub(super) max_steps: Option<u32>,
    pub(super) eager: bool,
    pub(super) internal: bool,
    pub(super) state: Option<StateSpec>,
    pub(super) nodes: IndexMap<String, DraftNode>,
    pub(super) edges: Vec<DraftEdge>,
    pub(super) branches: Vec<DraftBranch>,
    /// Mistakes that cannot be seen in the finished draft, such as a repeated key.
    pub(super) mistakes: Vec<Problem>,
}

#[derive(Clone)]
pub(super) struct DraftNode {
    pub(super) spec: Spec,
    pub(super) hooks: Hooks,
    pub(super) statics: Vec<(String, Json)>,
}

pub(crate) type Rewrite<T> = Arc<dyn Fn(T, &Ctx) -> Result<T> + Send + Sync>;

/// What a graph attaches to one of its nodes.
#[derive(Clone, Default)]
pub(crate) struct Hooks {
    pub(crate) before: Vec<Rewrite<Value>>,
    pub(crate) before_stream: Vec<Rewrite<Flow>>,
    /// These run at the barrier.
    pub(crate) after: Vec<Rewrite<Value>>,
    pub(crate) after_stream: Vec<Rewrite<Flow>>,
    pub(crate) remembered: bool,
    pub(crate) pause_before: bool,
    pub(crate) pause_after: bool,
}

#[derive(Clone)]
pub(super) struct DraftEdge {
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) data: bool,
    pub(super) control: bool,
    pub(super) on_error: bool,
    pub(super) mappings: Vec<Mapping>,
}

#[derive(Clone)]
pub(crate) struct DraftBranch {
    pub(crate) from: usize,
    pub(crate) targets: Vec<usize>,
    pub(crate) decide: Decide,
}

impl Hooks {
    pub(crate) fn rewrite_input(&self) -> bool {
        !(self.before.is_empty() && self.before_stream.is_empty())
    }
}

impl Draft {
    pub(super) fn key(&self, index: usize) -> &str {
        self.nodes.get_index(index).map_or("", |(key, _)| key)
    }

    /// Every pair of nodes joined by an edge or a branch.
    pub(super) fn connections(&self) -> impl Iterator<Item = (usize, usize)> {
        let edges = self.edges.iter().map(|edge| (edge.from, edge.to));
        let branches = self.branches.iter();
        edges.chain(branches.flat_map(|branch| branch.targets.iter().map(|to| (branch.from, *to))))
    }
}
