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
            (_, true) => Some(name_is_taken(name)),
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
    problems.extend(namesakes(owner));
    problems
}

/// An agent takes what was said under its name for its own, at whatever depth that was. Two
/// namesakes are reported by the innermost agent around both.
fn namesakes(owner: &Node) -> Vec<FieldProblem> {
    let (mut problems, mut taken) = (Vec::new(), vec![owner.name.as_str()]);
    taken.extend(conversing(owner).map(|(_, member)| member.name.as_str()));
    for (index, member) in conversing(owner) {
        let inner = names_within(member, &format!("agents.{index}"));
        for (field, name) in inner.iter().filter(|(_, name)| *name != member.name) {
            if taken.contains(name) {
                problems.push(problem(field.clone(), name_is_taken(name)));
            }
        }
        taken.extend(inner.into_iter().map(|(_, name)| name));
    }
    problems
}

/// The sub-agents that share an agent's conversation, which a deep agent's do not.
fn conversing(owner: &Node) -> impl Iterator<Item = (&usize, &Node)> {
    owner.agents.iter().filter(|_| owner.kind != "deep_agent")
}

/// The field and the name of each agent in the conversation of the one whose entry is at `entry`.
fn names_within<'a>(owner: &'a Node, entry: &str) -> Vec<(String, &'a str)> {
    let names = conversing(owner).flat_map(|(index, member)| {
        let entry = format!("{entry}.node.agents.{index}");
        [vec![(format!("{entry}.name"), member.name.as_str())], names_within(member, &entry)]
    });
    names.flatten().collect()
}

fn name_is_taken(name: &str) -> String {
    format!("there is already an agent `{name}`")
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
