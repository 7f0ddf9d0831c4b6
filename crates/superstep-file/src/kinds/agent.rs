//! The kinds that are agents. Each can be a node, a sub-agent of another, or a tool.

mod chatting;
mod composed;
mod member;
mod plan;
mod reasoning;
mod workflows;

use proc_macro2::TokenStream;
use superstep::AgentDef;
use superstep_connect::FieldProblem;
use superstep_core::schema::Schema;
use superstep_core::{Json, Result};
use superstep_graph::NodeDef;

use super::chat::Chat;
use super::{
    Arrival, Behaviour, Checking, Entry, Materials, RustNames, Streaming, Surroundings, Tool,
    problem,
};
use crate::Use;
use crate::model::Node;

pub(super) fn entries() -> [Entry; 7] {
    [
        Entry::of::<chatting::Agent>(),
        Entry::of::<chatting::Supervisor>(),
        Entry::of::<chatting::DeepAgent>(),
        Entry::of::<workflows::Sequential>(),
        Entry::of::<workflows::Parallel>(),
        Entry::of::<workflows::Loop>(),
        Entry::of::<plan::PlanExecute>(),
    ]
}

/// What one kind of agent does. `about` is the description that others choose it by.
pub(crate) trait AgentKind: Send + Sync {
    fn summary(&self) -> String;

    fn check(&self, node: &Node, with: &Checking<'_>) -> Vec<FieldProblem>;

    /// The agent, for another to run.
    fn agent(&self, node: &Node, about: &str, with: &Materials<'_>) -> Result<AgentDef>;

    /// The same as a Rust expression.
    fn export_agent(&self, node: &Node, about: &str, names: &mut dyn RustNames) -> TokenStream;

    /// The agent as a node of the graph.
    fn node(&self, node: &Node, with: &Materials<'_>) -> Result<NodeDef<Json, Json>> {
        composed::node(self.agent(node, node.about(), with)?, self.prompt(), node)
    }

    /// The same as a Rust expression.
    fn export_node(&self, node: &Node, names: &mut dyn RustNames) -> TokenStream {
        composed::export_node(
            &self.export_agent(node, node.about(), names),
            self.prompt(),
            node,
            names,
        )
    }

    /// The template of the message that it is sent as a node, if it has no model to write that for.
    fn prompt(&self) -> Option<&str> {
        None
    }

    fn tools(&self) -> &[Tool] {
        &[]
    }

    fn uses(&self) -> Vec<Use> {
        Vec::new()
    }

    /// Whether it can end a loop around it.
    fn breaks_loop(&self, node: &Node) -> bool {
        member::any_breaks_loop(node)
    }

    /// Whether it is one model call, whose chunks go down its edges.
    fn streams(&self) -> bool {
        false
    }
}

impl<T: AgentKind> Behaviour for T {
    fn summary(&self) -> String {
        AgentKind::summary(self)
    }

    fn gives(&self, arrival: &Arrival<'_>, around: &Surroundings<'_>) -> Schema {
        Chat::gives(arrival, around)
    }

    fn check(&self, node: &Node, with: &Checking<'_>) -> Vec<FieldProblem> {
        let common = &node.common;
        let for_nodes = [
            ("retry", common.retry.is_some()),
            ("timeout_ms", common.timeout_ms.is_some()),
            ("effect", common.effect.is_some()),
        ];
        let misplaced = for_nodes.into_iter().filter(|(_, is_given)| *is_given && node.is_inner());
        let why = "is for the outermost agent, not one inside another";
        misplaced
            .map(|(field, _)| problem(field, why))
            .chain(AgentKind::check(self, node, with))
            .collect()
    }

    fn build(&self, node: &Node, with: &Materials<'_>) -> Result<NodeDef<Json, Json>> {
        self.node(node, with)
    }

    fn export(&self, node: &Node, names: &mut dyn RustNames) -> TokenStream {
        self.export_node(node, names)
    }

    fn tools(&self) -> &[Tool] {
        AgentKind::tools(self)
    }

    fn uses(&self) -> Vec<Use> {
        AgentKind::uses(self)
    }

    fn streaming(&self) -> Streaming {
        if self.streams() { Streaming::Reply } else { Streaming::Never }
    }

    fn update_variables(&self) -> &'static [&'static str] {
        &["tool_results", "session"]
    }

    fn as_agent(&self) -> Option<&dyn AgentKind> {
        Some(self)
    }
}

impl Node {
    pub(super) fn agent_kind(&self) -> Option<&dyn AgentKind> {
        self.behaviour.as_ref()?.as_agent()
    }

    /// What it is for, as a model is told.
    fn about(&self) -> &str {
        self.common.description.as_deref().unwrap_or_default()
    }
}
