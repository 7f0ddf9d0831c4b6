//! The `tools` of an `agent` or a `tools` node: graphs, inline nodes and MCP servers.

use std::num::NonZeroU32;
use std::time::Duration;

use proc_macro2::TokenStream;
use quote::quote;
use schemars::JsonSchema;
use serde::Deserialize;
use superstep::declared::node_tool;
use superstep::{AgentTool, ToolDef, Tools};
use superstep_connect::{FieldProblem, McpTools};
use superstep_core::{Error, Json, Result};

use super::{Checking, GraphUse, Materials, RustNames, duration, problem};
use crate::load;
use crate::model::{Node, Text};

/// The longest tool name that Chat Completions servers take.
const LONGEST_NAME: usize = 64;

/// The kinds that can be written inside a tool. The others shape a graph, so they need a graph tool.
pub(crate) const INLINE_KINDS: [&str; 11] = [
    "http",
    "sql",
    "script",
    "retrieve",
    "mcp",
    "transform",
    "ask",
    "model",
    "load",
    "index",
    "rust",
];

/// The common fields that are about a node's place in a graph, which an inline node does not have.
pub(crate) const NOT_INLINE: [&str; 5] = ["input_key", "output_key", "static", "set", "append"];

/// The kinds that are agents, which can be sub-agents and tools.
pub(crate) const AGENT_KINDS: [&str; 7] =
    ["agent", "supervisor", "deep_agent", "sequential", "parallel", "loop", "plan_execute"];

fn tool_kinds() -> Vec<&'static str> {
    [&INLINE_KINDS[..], &AGENT_KINDS].concat()
}

#[derive(Deserialize, JsonSchema)]
#[schemars(extend("x-one-of" = ["graph", "node", "mcp"]))]
pub(crate) struct Tool {
    /// What the model calls it: letters, digits, `_` and `-`. Needed with `graph` and `node`.
    #[schemars(extend("x-for" = ["graph", "node"]))]
    name: Option<String>,
    /// Tells the model when to use it. The graph's or node's own description if left out.
    #[schemars(extend("x-for" = ["graph", "node"]))]
    description: Option<Text>,
    /// A graph to run, relative to this file. Its input type describes the arguments.
    #[schemars(extend("x-editor" = "graph"))]
    graph: Option<String>,
    /// A node to run, such as `http`, `sql`, `script` or `retrieve`. Its `input` type describes the
    /// arguments, and it sees this graph's `state`, `start` and `nodes`. An agent is sent a `request`.
    #[schemars(extend("type" = "object", "x-editor" = "node", "x-kinds" = tool_kinds(), "x-omit" = NOT_INLINE))]
    pub(crate) node: Option<Json>,
    /// An MCP server, from the workspace's connections, whose tools to offer.
    #[schemars(extend("x-editor" = "mcp"))]
    pub(crate) mcp: Option<String>,
    /// With `mcp`: the tools to offer. All of them if left out.
    #[schemars(extend("items" = { "type": "string", "x-editor": "mcp_tool" }, "x-for" = ["mcp"]))]
    only: Option<Vec<String>>,
    /// With `mcp`: text to put before each tool's name, to keep two servers' tools apart.
    #[schemars(extend("x-for" = ["mcp"], "x-advanced" = true))]
    prefix: Option<String>,
    /// With `mcp`: the limit on one call, in milliseconds; a minute if left out.
    #[schemars(extend("x-for" = ["mcp"], "x-advanced" = true))]
    timeout_ms: Option<NonZeroU32>,
    /// Whether each call first waits for a person to approve, edit or reject it.
    #[serde(default)]
    approval: bool,
    /// Whether its result is the agent's answer, with no further model call.
    #[serde(default)]
    #[schemars(extend("x-for" = ["graph", "node"], "x-advanced" = true))]
    return_directly: bool,
    /// With `mcp`: the tools that need approval, if not all do.
    #[schemars(extend("items" = { "type": "string", "x-editor": "mcp_tool" }, "x-for" = ["mcp"]))]
    approval_for: Option<Vec<String>>,
}

impl Tool {
    pub(crate) fn name(&self) -> &str {
        self.name.as_deref().unwrap_or_default()
    }

    fn described<'a>(&'a self, own: Option<&'a str>) -> &'a str {
        self.description.as_deref().or(own).unwrap_or_default()
    }

    fn server(&self, connection: &str) -> McpTools {
        let mut server = McpTools::new(connection);
        server = self.only.iter().fold(server, |server, names| server.only(names));
        server = self.prefix.iter().fold(server, |server, prefix| server.prefix(prefix));
        server = self.approval_for.iter().fold(server, |server, names| server.approval_for(names));
        let limit = self.timeout_ms.map(|limit| Duration::from_millis(limit.get().into()));
        server = limit.into_iter().fold(server, McpTools::timeout);
        if self.approval { server.approval() } else { server }
    }

    fn problems(
        &self,
        earlier: &[Tool],
        inline: Option<&Node>,
        with: &Checking<'_>,
    ) -> Vec<FieldProblem> {
        let forms = [self.graph.is_some(), self.node.is_some(), self.mcp.is_some()];
        if forms.into_iter().filter(|given| *given).count() != 1 {
            return vec![problem("", "give a tool exactly one of `graph`, `node` and `mcp`")];
        }
        let refuse = |fields: &[(&str, bool)], why: &str| {
            let given = fields.iter().filter(|(_, given)| *given);
            Vec::from_iter(given.map(|(field, _)| problem(*field, why)))
        };
        let Some(connection) = &self.mcp else {
            let for_servers = [
                ("only", self.only.is_some()),
                ("prefix", self.prefix.is_some()),
                ("timeout_ms", self.timeout_ms.is_some()),
                ("approval_for", self.approval_for.is_some()),
            ];
            let mut problems = refuse(&for_servers, "goes only with `mcp`");
            problems.extend(self.name_problem(earlier).map(|why| problem("name", why)));
            let agent = inline.filter(|node| node.agent_kind().is_some());
            let is_blank =
                |node: &Node| self.described(node.common.description.as_deref()).trim().is_empty();
            let why = "say what this agent is for, so that a model can choose it";
            problems.extend(refuse(&[("description", agent.is_some_and(is_blank))], why));
            return problems;
        };
        let named = [("name", self.name.is_some()), ("description", self.description.is_some())];
        let is_empty = self.only.as_ref().is_some_and(Vec::is_empty);
        [
            refuse(
                &named,
                "an MCP server names and describes its own tools; choose some with `only`",
            ),
            refuse(
                &[("return_directly", self.return_directly)],
                "goes only with `graph` and `node`",
            ),
            refuse(&[("only", is_empty)], "list a tool, or leave this out to offer all"),
            self.server(connection).problems(with.connections),
        ]
        .concat()
    }

    fn name_problem(&self, earlier: &[Tool]) -> Option<String> {
        let name = self.name();
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
        if !is_plain || !(1..=LONGEST_NAME).contains(&name.len()) {
            return Some(format!(
                "a tool's name is 1 to {LONGEST_NAME} letters, digits, `_` and `-`"
            ));
        }
        let is_taken = earlier.iter().any(|other| other.name == self.name);
        is_taken.then(|| format!("there is already a tool `{name}`"))
    }

    fn build(&self, inline: Option<&Node>, with: &Materials<'_>) -> Result<ToolDef> {
        let tool = match (inline, &self.graph) {
            (Some(node), _) => {
                let description = self.described(node.common.description.as_deref());
                match node.agent_kind() {
                    Some(kind) => AgentTool::new(kind.agent(node, description, with)?).into(),
                    None => {
                        let (arguments, body) =
                            (node.input.schema.clone(), load::node(node, with)?);
                        node_tool(self.name(), description, arguments, body)?
                    }
                }
            }
            (None, Some(path)) => {
                let (graph, runnable) = with.used(path)?;
                let description = self.described(graph.description.as_deref());
                ToolDef::graph_with(self.name(), description, graph.input.schema.clone(), runnable)
            }
            (None, None) => return Err(Error::refused("a tool is unfinished")),
        };
        let tool = if self.return_directly { tool.return_directly() } else { tool };
        Ok(if self.approval { tool.approval() } else { tool })
    }

    /// An expression for `tools` with this one added.
    fn export(
        &self,
        tools: TokenStream,
        inline: Option<&Node>,
        names: &mut dyn RustNames,
    ) -> TokenStream {
        let (name, approval) = (self.name(), self.approval.then(|| quote!(.approval())));
        if let Some(connection) = &self.mcp {
            let [only, approval_for] = [&self.only, &self.approval_for].map(|list| {
                list.iter().filter(|names| !names.is_empty()).map(|names| quote!([#(#names),*]))
            });
            let (prefix, limit) =
                (self.prefix.iter(), self.timeout_ms.iter().map(|it| duration(it.get())));
            return quote! {
                McpTools::new(#connection) #(.only(#only))* #(.prefix(#prefix))* #(.approval_for(#approval_for))*
                    #(.timeout(#limit))* #approval .add_to(#tools, connections)?
            };
        }
        let direct = self.return_directly.then(|| quote!(.return_directly()));
        let rules = quote!(#approval #direct);
        if let Some(node) = inline.filter(|node| node.agent_kind().is_some()) {
            let agent =
                node.export_agent(self.described(node.common.description.as_deref()), names);
            let tool = names.item("superstep::AgentTool");
            return quote!(#tools.tool(ToolDef::from(#tool::new(#agent)) #rules));
        }
        if let Some(node) = inline {
            let description =
                names.text("description", self.described(node.common.description.as_deref()));
            let (arguments, node) = (names.schema(&node.input), names.inline(node));
            return quote!(#tools.tool(node_tool(#name, #description, #arguments, #node)? #rules));
        }
        let used = names.graph(self.graph.as_deref().unwrap_or_default());
        let (description, module) =
            (names.text("description", self.described(used.description.as_deref())), used.module);
        quote! {
            #tools.tool(ToolDef::graph_with(#name, #description, #module::input_schema()?, #module::build(connections)?.compile()?) #rules)
        }
    }
}

pub(super) fn summary(tools: &[Tool]) -> String {
    Vec::from_iter(tools.iter().map(|tool| tool.mcp.as_deref().unwrap_or(tool.name()))).join(", ")
}

impl Node {
    pub(crate) fn tools(&self) -> &[Tool] {
        self.behaviour.as_ref().map_or(&[], |behaviour| behaviour.tools())
    }

    pub(crate) fn tool_graphs(&self) -> impl Iterator<Item = GraphUse<'_>> {
        self.tools().iter().enumerate().filter_map(|(index, tool)| {
            let (field, path) = (format!("tools.{index}.graph"), tool.graph.as_deref()?);
            Some(GraphUse { field, path, tool: Some(tool.name()) })
        })
    }

    pub(crate) fn tool_problems(&self, with: &Checking<'_>) -> Vec<FieldProblem> {
        let tools = self.tools();
        let problems = tools.iter().enumerate().flat_map(|(index, tool)| {
            let found = tool.problems(&tools[..index], self.inline.get(&index), with).into_iter();
            found.map(move |it| problem(format!("tools.{index}.{}", it.field), it.message))
        });
        problems.collect()
    }

    pub(crate) fn build_tools(&self, with: &Materials<'_>) -> Result<Tools> {
        self.tools().iter().enumerate().try_fold(Tools::default(), |tools, (index, tool)| {
            match &tool.mcp {
                Some(connection) => tool.server(connection).add_to(tools, with.connections),
                None => Ok(tools.tool(tool.build(self.inline.get(&index), with)?)),
            }
        })
    }

    /// An expression for its `Tools`, which may use `?` and `connections`.
    pub fn export_tools(&self, names: &mut dyn RustNames) -> TokenStream {
        self.tools().iter().enumerate().fold(quote!(Tools::default()), |tools, (index, tool)| {
            tool.export(tools, self.inline.get(&index), names)
        })
    }
}
