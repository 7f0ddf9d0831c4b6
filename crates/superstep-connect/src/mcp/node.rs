//! The `mcp` node.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use superstep_agent::ToolOutput;
use superstep_core::schema::Schema;
use superstep_core::{Data, Json, Part, Result, Value};
use superstep_graph::{Ctx, Effect, IntoNode, Modes, NodeDef};

use super::McpServer;
use super::call::Rules;
use crate::problem::Problems;
use crate::{Connections, Expr, FieldProblem, Scope};

/// The settings of a node that calls one tool of an MCP server.
///
/// It outputs the structured result if there is one, else the text. A result with images or other
/// media is `{"text", "media"}`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Mcp {
    connection: String,
    tool: String,
    arguments: String,
    rules: Rules,
}

impl Mcp {
    /// Calls `tool` on the server named `connection`, with the node's input as its arguments.
    pub fn new(connection: impl Into<String>, tool: impl Into<String>) -> Self {
        let (connection, tool) = (connection.into(), tool.into());
        Self { connection, tool, arguments: "input".into(), rules: Rules::default() }
    }

    /// Sends the value of an [`Expr`] as the arguments.
    pub fn arguments(self, expression: impl Into<String>) -> Self {
        Self { arguments: expression.into(), ..self }
    }

    /// Says what repeating the call would do. Otherwise it is [`Effect::Once`], unless the server
    /// marks the tool read-only.
    pub fn effect(mut self, effect: Effect) -> Self {
        self.rules.effect = Some(effect);
        self
    }

    /// Limits the wait for the server's reply, in place of 60 seconds.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.rules.timeout = timeout;
        self
    }

    /// What a result must fit when a person supplies it after an unknown outcome.
    pub fn output_schema(mut self, schema: Schema) -> Self {
        self.rules.supplied = schema;
        self
    }

    /// Every mistake in these settings. The server is not started, so its tools are not checked.
    pub fn problems(&self, connections: &Connections) -> Vec<FieldProblem> {
        self.compile(connections).err().unwrap_or_default().0
    }

    /// The node.
    pub fn node<I: Data, O: Data>(&self, connections: &Connections) -> Result<NodeDef<I, O>> {
        let compiled = Arc::new((self.compile(connections)?, self.clone()));
        let run = move |input: Arc<I>, ctx: Ctx| {
            let compiled = Arc::clone(&compiled);
            async move {
                let ((server, arguments), Self { tool, rules, .. }) = &*compiled;
                let arguments = arguments.eval(&Scope::of(&ctx).with_shared("input", input))?;
                Value::new(as_json(server.call(&ctx, rules, tool, arguments).await?)).take()
            }
        };
        Ok(Modes::new().invoke_shared(run).into_node().implementation("mcp"))
    }

    fn compile(&self, connections: &Connections) -> Result<(McpServer, Expr), Problems> {
        let mut problems = Problems::default();
        let server = problems.check("connection", connections.mcp(&self.connection));
        if self.tool.is_empty() {
            problems.add("tool", "name one of the server's tools");
        }
        let arguments = problems.check("arguments", Expr::new(&self.arguments));
        problems.or(server.zip(arguments))
    }
}

fn as_json(ToolOutput { value, parts }: ToolOutput) -> Json {
    let media = Vec::from_iter(parts.into_iter().filter_map(|part| match part {
        Part::Media(media) => Some(media),
        Part::Text { .. } => None,
    }));
    if media.is_empty() { value } else { json!({ "text": value, "media": media }) }
}
