//! A server's tools, for a model to call.

use std::sync::Arc;
use std::time::Duration;

use superstep_agent::{Tool, ToolDef, ToolOutput, Tools};
use superstep_core::{Json, Result, ToolInfo, async_trait};
use superstep_graph::{Ctx, Effect};

use super::call::Rules;
use super::session::Session;
use super::{McpServer, McpToolInfo};
use crate::problem::Problems;
use crate::{Connections, FieldProblem};

/// Which of an MCP server's tools a model gets, and on what terms. Names here are the server's.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct McpTools {
    connection: String,
    only: Option<Vec<String>>,
    approve_all: bool,
    approve: Vec<String>,
    prefix: String,
    rules: Rules,
}

impl McpTools {
    /// Every tool of the server named `connection`.
    pub fn new(connection: impl Into<String>) -> Self {
        Self { connection: connection.into(), ..Self::default() }
    }

    /// Offers these tools and no others.
    pub fn only(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { only: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// Makes every call wait for a person.
    pub fn approval(self) -> Self {
        Self { approve_all: true, ..self }
    }

    /// Makes calls of these tools wait for a person.
    pub fn approval_for(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.approve.extend(names.into_iter().map(Into::into));
        self
    }

    /// Puts this before each name that the model sees, to tell two servers' tools apart.
    pub fn prefix(self, prefix: impl Into<String>) -> Self {
        Self { prefix: prefix.into(), ..self }
    }

    /// As [`Mcp::effect`](crate::Mcp::effect), for each of the tools.
    pub fn effect(mut self, effect: Effect) -> Self {
        self.rules.effect = Some(effect);
        self
    }

    /// As [`Mcp::timeout`](crate::Mcp::timeout), for each call.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.rules.timeout = timeout;
        self
    }

    /// Every mistake in these settings. The server is not started, so its tools are not checked.
    pub fn problems(&self, connections: &Connections) -> Vec<FieldProblem> {
        self.server(connections).err().unwrap_or_default().0
    }

    /// Adds them to `tools`. They are listed when a run needs them.
    pub fn add_to(&self, tools: Tools, connections: &Connections) -> Result<Tools> {
        let source = Arc::new(Source { server: self.server(connections)?, settings: self.clone() });
        Ok(tools.source(move |ctx| Arc::clone(&source).list(ctx)))
    }

    fn server(&self, connections: &Connections) -> Result<McpServer, Problems> {
        let mut problems = Problems::default();
        let server = problems.check("mcp", connections.mcp(&self.connection));
        for name in self.approve.iter().filter(|name| !self.offers(name)) {
            problems.add("approval", format!("`{name}` is not among the tools in `only`"));
        }
        problems.or(server)
    }

    fn offers(&self, name: &String) -> bool {
        self.only.as_ref().is_none_or(|only| only.contains(name))
    }
}

struct Source {
    server: McpServer,
    settings: McpTools,
}

impl Source {
    async fn list(self: Arc<Self>, ctx: Ctx) -> Result<Vec<ToolDef>> {
        let (settings, request) =
            (&self.settings, serde_json::json!({ "tools_of": self.server.name }));
        let list = |_| async { Ok(self.server.ready(Session::listed).await?.1.to_vec()) };
        let tools = ctx.outside(request, list).await?;
        // A misspelt name under `approval` would let the real tool run unasked.
        for name in settings.only.iter().flatten().chain(&settings.approve) {
            self.server.find(&tools, name)?;
        }
        let define = |info: &McpToolInfo| {
            let tool = ToolDef::new(Remote { source: Arc::clone(&self), info: info.clone() });
            let needs_approval = settings.approve_all || settings.approve.contains(&info.name);
            if needs_approval { tool.approval() } else { tool }
        };
        Ok(tools.iter().filter(|tool| settings.offers(&tool.name)).map(define).collect())
    }
}

/// It uses the ledger itself, so its [`ToolDef`] has no effect.
struct Remote {
    source: Arc<Source>,
    info: McpToolInfo,
}

#[async_trait]
impl Tool for Remote {
    fn info(&self) -> ToolInfo {
        ToolInfo {
            name: format!("{}{}", self.source.settings.prefix, self.info.name),
            description: self.info.description.clone(),
            parameters: self.info.input_schema.clone().into(),
        }
    }

    async fn invoke(&self, arguments: Json, ctx: Ctx) -> Result<ToolOutput> {
        let Source { server, settings } = &*self.source;
        server.call(&ctx, &settings.rules, &self.info.name, arguments).await
    }
}
