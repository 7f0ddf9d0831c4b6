use std::sync::Arc;

use superstep_agent::TOOL_RESULTS;
use superstep_core::{Data, Json, Result, Value};
use superstep_graph::{Ctx, START};

use super::missing;

/// The variables of expressions, as Rust types.
pub trait Variables {
    /// The graph's input, if the graph remembers its `start`.
    fn start<T: Data>(&self) -> Result<Arc<T>>;

    /// In a handler or a branch: the node's input, if the node notes it.
    fn input<T: Data>(&self) -> Result<Arc<T>>;

    /// The latest output of a node that the graph remembers, once it has run.
    fn latest<T: Data>(&self, node: &str) -> Result<Option<Arc<T>>>;

    /// In an agent's handler: what a tool last gave, even null, once it has been called.
    fn tool_output<T: Data>(&self, tool: &str) -> Result<Option<T>>;
}

impl Variables for Ctx {
    fn start<T: Data>(&self) -> Result<Arc<T>> {
        self.latest(START)?.ok_or_else(|| missing(START))
    }

    fn input<T: Data>(&self) -> Result<Arc<T>> {
        self.noted("input").ok_or_else(|| missing("input"))?.into_shared()
    }

    fn latest<T: Data>(&self, node: &str) -> Result<Option<Arc<T>>> {
        self.output_of(node).map(Value::into_shared).transpose()
    }

    fn tool_output<T: Data>(&self, tool: &str) -> Result<Option<T>> {
        let Some(results) = self.noted(TOOL_RESULTS) else { return Ok(None) };
        results.shared::<Json>()?.get(tool).map(|it| Value::new(it.clone()).take()).transpose()
    }
}
