use std::sync::Arc;

use superstep_core::{Address, Result, Value};

use super::Ctx;

pub(super) type Condition = Arc<dyn Fn(&Probe<'_>) -> Result<bool> + Send + Sync>;

/// Where a run pauses. Paths name nodes through their subgraphs, as in `review/approve`.
///
/// A condition that fails pauses the run too, and the [`Pause`](superstep_core::Pause) says why.
#[derive(Clone, Default)]
#[must_use]
pub struct Breakpoints {
    pub(super) at_nodes: Vec<AtNode>,
    pub(super) changes: Vec<OnChange>,
    pub(super) steps: Vec<(Address, u32)>,
    pub(super) on_error: bool,
}

#[derive(Clone)]
pub(super) struct AtNode {
    pub(super) side: Side,
    pub(super) path: String,
    pub(super) condition: Option<Condition>,
}

#[derive(Clone)]
pub(super) struct OnChange {
    pub(super) graph: String,
    pub(super) field: String,
    pub(super) condition: Option<Condition>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Before,
    After,
}

/// What a breakpoint's condition sees. Streams are gathered for it.
pub struct Probe<'a> {
    /// The node's visit, to read the state through.
    pub ctx: &'a Ctx,
    /// The input of the node's graph, if the run has a journal.
    pub start: Option<Value>,
    /// The node's input. For a change of state, the field's old value.
    pub input: Option<Value>,
    /// The node's output, once it has one. For a change of state, the field's new value.
    pub output: Option<Value>,
}

impl Breakpoints {
    /// None at all.
    pub fn new() -> Self {
        Self::default()
    }

    /// Pauses before each visit to a node.
    pub fn before(self, path: impl Into<String>) -> Self {
        self.at(Side::Before, path.into(), None)
    }

    /// Pauses after each visit to a node, unless its graph ends there.
    pub fn after(self, path: impl Into<String>) -> Self {
        self.at(Side::After, path.into(), None)
    }

    /// Pauses before the visits for which `condition` holds.
    pub fn before_if(
        self,
        path: impl Into<String>,
        condition: impl Fn(&Probe<'_>) -> Result<bool> + Send + Sync + 'static,
    ) -> Self {
        self.at(Side::Before, path.into(), Some(Arc::new(condition)))
    }

    /// Pauses after the visits for which `condition` holds. It sees the state after the step.
    pub fn after_if(
        self,
        path: impl Into<String>,
        condition: impl Fn(&Probe<'_>) -> Result<bool> + Send + Sync + 'static,
    ) -> Self {
        self.at(Side::After, path.into(), Some(Arc::new(condition)))
    }

    /// Pauses after a step that gives a state field, such as `risk.score`, another value.
    /// `graph` is the path of the node that the graph runs in, and empty for the root.
    pub fn on_change(mut self, graph: impl Into<String>, field: impl Into<String>) -> Self {
        self.changes.push(OnChange { graph: graph.into(), field: field.into(), condition: None });
        self
    }

    /// As [`on_change`](Self::on_change), for the changes for which `condition` holds.
    pub fn on_change_if(
        mut self,
        graph: impl Into<String>,
        field: impl Into<String>,
        condition: impl Fn(&Probe<'_>) -> Result<bool> + Send + Sync + 'static,
    ) -> Self {
        let condition: Option<Condition> = Some(Arc::new(condition));
        self.changes.push(OnChange { graph: graph.into(), field: field.into(), condition });
        self
    }

    /// Pauses after a step in which something failed and the run went on: by a retry, down an
    /// error edge, or by telling a model. Any other failure stops the run by itself.
    pub fn on_error(self) -> Self {
        Self { on_error: true, ..self }
    }

    /// Keeps the graph at this address from going past superstep `step`.
    pub fn after_step(mut self, graph: Address, step: u32) -> Self {
        self.steps.push((graph, step));
        self
    }

    pub(super) fn is_empty(&self) -> bool {
        self.at_nodes.is_empty()
            && self.changes.is_empty()
            && self.steps.is_empty()
            && !self.on_error
    }

    /// Every node path that these name.
    pub(super) fn paths(&self) -> impl Iterator<Item = &String> {
        let graphs =
            self.changes.iter().map(|change| &change.graph).filter(|path| !path.is_empty());
        self.at_nodes.iter().map(|at| &at.path).chain(graphs)
    }

    fn at(mut self, side: Side, path: String, condition: Option<Condition>) -> Self {
        self.at_nodes.push(AtNode { side, path, condition });
        self
    }
}

impl std::fmt::Debug for Breakpoints {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.paths()).finish()
    }
}
