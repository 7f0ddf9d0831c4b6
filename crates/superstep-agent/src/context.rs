use superstep_core::{Data, Json, Result, Value};
use superstep_graph::Ctx;

use crate::TOOL_RESULTS;

/// The key under which a tool call notes its id, for the tool to find.
pub(crate) const CALL_ID: &str = "tool_call_id";

/// What a [`Ctx`] knows about tools.
pub trait ToolContext {
    /// In an agent node's handlers and branches: the tool's latest good result in this visit.
    fn tool_result<T: Data>(&self, tool: &str) -> Result<Option<T>>;

    /// In a tool, or a graph that it runs: the id of the call.
    fn tool_call_id(&self) -> Option<String>;
}

impl ToolContext for Ctx {
    fn tool_result<T: Data>(&self, tool: &str) -> Result<Option<T>> {
        let Some(results) = self.noted(TOOL_RESULTS) else { return Ok(None) };
        Value::new(results.shared::<Json>()?[tool].clone()).take()
    }

    fn tool_call_id(&self) -> Option<String> {
        self.noted_around(CALL_ID)?.take().ok()
    }
}
