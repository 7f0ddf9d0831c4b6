use superstep_core::{Data, Json, Result, Value};
use superstep_graph::{Ctx, field};

use crate::desk::Desk;
use crate::{SessionValues, TOOL_RESULTS};

/// The key under which a tool call notes its id, for the tool to find.
pub(crate) const CALL_ID: &str = "tool_call_id";

/// What a [`Ctx`] knows about tools and the agent around it.
pub trait ToolContext {
    /// In an agent node's handlers and branches: the tool's latest good result in this visit.
    fn tool_result<T: Data>(&self, tool: &str) -> Result<Option<T>>;

    /// In a tool, or a graph that it runs: the id of the call.
    fn tool_call_id(&self) -> Option<String>;

    /// Inside an agent: the session value under this key.
    fn session_value<T: Data>(&self, key: &str) -> Result<Option<T>>;

    /// Inside an agent: all the session values that it sees.
    fn session_values(&self) -> Result<SessionValues>;

    /// Inside an agent: sets a session value, if this work succeeds.
    fn set_session_value<T: Data>(&self, key: impl Into<String>, value: T) -> Result<()>;
}

impl ToolContext for Ctx {
    fn tool_result<T: Data>(&self, tool: &str) -> Result<Option<T>> {
        let Some(results) = self.noted(TOOL_RESULTS) else { return Ok(None) };
        Value::new(results.shared::<Json>()?[tool].clone()).take()
    }

    fn tool_call_id(&self) -> Option<String> {
        self.noted_around(CALL_ID)?.take().ok()
    }

    fn session_value<T: Data>(&self, key: &str) -> Result<Option<T>> {
        Value::new(self.state::<Desk>()?.value(key).cloned().unwrap_or_default()).take()
    }

    fn session_values(&self) -> Result<SessionValues> {
        Ok(self.state::<Desk>()?.visible_values())
    }

    fn set_session_value<T: Data>(&self, key: impl Into<String>, value: T) -> Result<()> {
        let entry = (key.into(), Value::new(value).take()?);
        self.update(field!(Desk.changed).merge(SessionValues::from_iter([entry])))
    }
}
