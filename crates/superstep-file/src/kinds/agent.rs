use std::num::NonZeroU32;

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use schemars::JsonSchema;
use serde::Deserialize;
use superstep::ToolDef;
use superstep_connect::{Connections, FieldProblem};
use superstep_core::schema::Schema;
use superstep_core::{Json, Result};
use superstep_graph::NodeDef;

use super::model::Model;
use super::{
    Arrival, Behaviour, Family, Fields, GraphUse, Materials, RustNames, Surroundings, problem,
};
use crate::form;
use crate::model::{Node, Text};
use crate::place::{Findings, Place};

/// The longest tool name that Chat Completions servers take.
const LONGEST_TOOL_NAME: usize = 64;

/// Calls a model, runs the tools that it asks for, and repeats until it stops asking. The output
/// is as for `model`. Its `set` and `append` also see each tool's last result, as `tool_results.NAME`.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Agent {
    #[serde(skip)]
    #[schemars(!skip, flatten)]
    model: Model,
    /// The tools that the model may call.
    #[serde(default)]
    tools: Vec<Tool>,
    /// The most model calls; 20 if left out.
    max_iterations: Option<NonZeroU32>,
}

#[derive(Deserialize, JsonSchema)]
struct Tool {
    /// What the model calls it: letters, digits, `_` and `-`.
    name: String,
    /// Tells the model when to use it. The graph's own description if left out.
    description: Option<Text>,
    /// The graph to run, relative to this file. Its input type describes the arguments.
    #[schemars(extend("x-editor" = "graph"))]
    graph: String,
    /// Whether each call first waits for a person to approve, edit or reject it.
    #[serde(default)]
    approval: bool,
}

impl Fields for Agent {
    const KIND: &str = "agent";
    const FAMILY: Family = Family::Model;

    fn starter() -> Json {
        Model::starter()
    }

    /// In two parts, because serde's `flatten` would not say which field is wrong.
    fn read(json: &Json, place: &Place, findings: &mut Findings) -> Option<Self> {
        let model = Model::read(json, place, findings)?;
        Some(Self { model, ..form::read(json, place, findings)? })
    }
}

impl Behaviour for Agent {
    fn summary(&self) -> String {
        let tools: Vec<&str> = self.tools.iter().map(|tool| &*tool.name).collect();
        if tools.is_empty() {
            self.model.summary()
        } else {
            format!("{} with {}", self.model.connection(), tools.join(", "))
        }
    }

    fn gives(&self, arrival: &Arrival<'_>, around: &Surroundings<'_>) -> Schema {
        self.model.gives(arrival, around)
    }

    fn check(
        &self,
        node: &Node,
        around: &Surroundings<'_>,
        connections: &Connections,
    ) -> Vec<FieldProblem> {
        let mut problems = self.model.check(node, around, connections);
        for (index, Tool { name, .. }) in self.tools.iter().enumerate() {
            let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
            let message = if !is_plain || !(1..=LONGEST_TOOL_NAME).contains(&name.len()) {
                format!("a tool's name is 1 to {LONGEST_TOOL_NAME} letters, digits, `_` and `-`")
            } else if self.tools[..index].iter().any(|earlier| earlier.name == *name) {
                format!("there is already a tool `{name}`")
            } else {
                continue;
            };
            problems.push(problem(format!("tools.{index}.name"), message));
        }
        problems
    }

    fn graph_uses(&self) -> Vec<GraphUse<'_>> {
        let tools = self.tools.iter().enumerate();
        tools
            .map(|(index, tool)| GraphUse {
                field: format!("tools.{index}.graph"),
                path: &tool.graph,
                tool: Some(&tool.name),
            })
            .collect()
    }

    fn update_variables(&self) -> &'static [&'static str] {
        &["tool_results"]
    }

    fn build(&self, node: &Node, with: &Materials<'_>) -> Result<NodeDef<Json, Json>> {
        let mut prompt = self.model.prompt(node)?;
        for tool in &self.tools {
            let (graph, runnable) = with.used(&tool.graph)?;
            let description =
                tool.description.as_deref().or(graph.description.as_deref()).unwrap_or_default();
            let built =
                ToolDef::graph_with(&tool.name, description, graph.input.schema.clone(), runnable);
            prompt = prompt.tool(if tool.approval { built.approval() } else { built });
        }
        self.max_iterations
            .iter()
            .fold(prompt, |prompt, limit| prompt.max_iterations(limit.get()))
            .node(with.connections)
    }

    fn export(&self, node: &Node, names: &mut dyn RustNames) -> TokenStream {
        let prompt = self.model.export_prompt(node, names);
        let tools = self.tools.iter().map(|Tool { name, description, graph, approval }| {
            let used = names.graph(graph);
            let description = names.text(name, description.as_deref().or(used.description.as_deref()).unwrap_or_default());
            let (module, approval) = (used.module, approval.then(|| quote!(.approval())));
            quote!(ToolDef::graph_with(#name, #description, #module::input_schema()?, #module::build(connections)?.compile()?) #approval)
        });
        let limit = self.max_iterations.iter().map(|limit| Literal::u32_unsuffixed(limit.get()));
        quote!(#prompt #(.tool(#tools))* #(.max_iterations(#limit))* .node(connections)?)
    }
}
