//! The `agents` of an agent.

use proc_macro2::TokenStream;
use quote::quote;
use schemars::JsonSchema;
use serde::Deserialize;
use superstep::AgentDef;
use superstep_connect::FieldProblem;
use superstep_core::{Error, Json, Result};

use crate::kinds::{AGENT_KINDS, Materials, NOT_INLINE, RustNames, problem};
use crate::model::{Node, Text, name_problem};

/// The nodes that agents' own graphs have.
const RESERVED: [&str; 6] = ["model", "tools", "answer", "planner", "replanner", "general-purpose"];

#[derive(Deserialize, JsonSchema)]
pub(super) struct Member {
    /// What other agents, traces and breakpoints call it.
    name: String,
    /// What it is for; models choose it by this. Its node's own description if left out.
    description: Option<Text>,
    /// The agent. Its templates see the conversation as `input`, the `session` values, and this
    /// graph's `state`, `start` and `nodes`.
    #[serde(rename = "node")]
    #[schemars(extend("type" = "object", "x-editor" = "node", "x-kinds" = AGENT_KINDS, "x-omit" = omitted()))]
    _node: Json,
}

fn omitted() -> Vec<&'static str> {
    [&NOT_INLINE[..], &["input", "retry", "timeout_ms", "effect"]].concat()
}

impl Member {
    pub(super) fn name(&self) -> &str {
        &self.name
    }

    fn about<'a>(&'a self, node: &'a Node) -> &'a str {
        self.description.as_deref().unwrap_or(node.about())
    }
}

pub(super) fn names(members: &[Member], separator: &str) -> String {
    Vec::from_iter(members.iter().map(Member::name)).join(separator)
}

/// `are_chosen` if a model picks among them.
pub(super) fn problems(members: &[Member], owner: &Node, are_chosen: bool) -> Vec<FieldProblem> {
    let mut problems = Vec::new();
    for (index, member) in members.iter().enumerate() {
        let name = member.name();
        let is_taken =
            name == owner.name || members[..index].iter().any(|other| other.name == name);
        let clash = match (RESERVED.contains(&name), is_taken) {
            (true, _) => {
                Some(format!("`{name}` names a part of every such agent; choose another name"))
            }
            (_, true) => Some(format!("there is already an agent `{name}`")),
            _ => name_problem(name).map(|why| why.to_string()),
        };
        problems.extend(clash.map(|why| problem(format!("agents.{index}.name"), why)));
        let is_blank =
            owner.agents.get(&index).is_some_and(|it| member.about(it).trim().is_empty());
        if are_chosen && is_blank {
            let why = "say what this agent is for, so that a model can choose it";
            problems.push(problem(format!("agents.{index}.description"), why));
        }
    }
    problems
}

pub(super) fn any_breaks_loop(owner: &Node) -> bool {
    owner.agents.values().any(|node| node.agent_kind().is_some_and(|kind| kind.breaks_loop(node)))
}

pub(super) fn build(
    members: &[Member],
    owner: &Node,
    with: &Materials<'_>,
) -> Result<Vec<AgentDef>> {
    let build = |(index, member): (usize, &Member)| {
        let found = owner.agents.get(&index).and_then(|node| Some((node, node.agent_kind()?)));
        let (node, kind) = found.ok_or_else(|| Error::refused("a sub-agent is unfinished"))?;
        kind.agent(node, member.about(node), with)
    };
    members.iter().enumerate().map(build).collect()
}

/// An `AgentDef` expression for each.
pub(super) fn export(
    members: &[Member],
    owner: &Node,
    names: &mut dyn RustNames,
) -> Vec<TokenStream> {
    let nodes = owner.agents.iter().filter_map(|(index, node)| Some((members.get(*index)?, node)));
    nodes.map(|(member, node)| node.export_agent(member.about(node), names)).collect()
}

impl Node {
    /// A call to a new function that makes this agent.
    pub(in crate::kinds) fn export_agent(
        &self,
        about: &str,
        names: &mut dyn RustNames,
    ) -> TokenStream {
        let Some(kind) = self.agent_kind() else { return quote!() };
        let returns = names.item("superstep::AgentDef");
        names.nested(self, returns, &|names| kind.export_agent(self, about, names))
    }
}
