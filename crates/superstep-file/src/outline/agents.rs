//! What the canvas shows of agents: the tools and sub-agents on a card, and each agent's inside.
//!
//! This reads a node as it is written, so an agent with errors is drawn too.

mod inside;

use serde::{Deserialize, Serialize};
use specta::Type;
use superstep_core::Json;

use super::Outline;
use crate::bundle::relative_to;
use crate::kinds::{AGENT_KINDS, Streaming};
use crate::model::{Graph, Node};
use crate::text::Text;

/// The tools and sub-agents that hang on a card.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct Attached {
    /// The kind of the node that holds them.
    pub kind: String,
    /// That node's place in its file.
    pub field: Vec<String>,
    /// That node's path in a run, from its file's graph.
    pub path: String,
    /// Whether that node runs as a graph, which has an [`AgentDrawing`].
    pub has_inside: bool,
    /// Whether it is a fixed part of the agent at `field`, such as a planner, and takes no more.
    pub is_built_in: bool,
    /// The sub-agents, then the tools.
    pub parts: Vec<Attachment>,
}

/// A tool or a sub-agent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct Attachment {
    /// Its name; for an MCP server, the connection's.
    pub name: String,
    /// What it is to its owner.
    pub role: AttachmentRole,
    /// The kind of node that it is, or is most like.
    pub kind: String,
    /// What it is for.
    pub description: Option<String>,
    /// Whether some call to it waits for a person.
    pub approval: bool,
    /// The place of its entry in the file.
    pub field: Vec<String>,
    /// Its path in a run, from its file's graph.
    pub path: String,
    /// The graph that it runs, as the bundle names it.
    pub file: Option<String>,
}

/// What an [`Attachment`] is to its owner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum AttachmentRole {
    /// A sub-agent.
    Agent,
    /// A tool.
    Tool,
    /// An MCP server, which stands for all its tools.
    Server,
}

/// The graph that an agent runs as.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
pub struct AgentDrawing {
    /// The agent, with all that hangs on it.
    pub agent: Attached,
    /// Its loop, or its sub-agents in order.
    pub outline: Outline,
}

/// A node of a file, or one written inside another.
struct Written<'a> {
    file: &'a str,
    json: &'a Json,
    field: Vec<String>,
    path: String,
    /// Whether it is an agent with nothing to loop over, which is one model call.
    is_one_call: bool,
}

/// What hangs on the card of one of a file's nodes; `None` for a kind that holds neither.
pub(super) fn attached(file: &str, node: &Node, json: &Json) -> Option<Attached> {
    let node = Written::top(file, node, json);
    (node.is_agent() || node.kind() == "tools").then(|| node.attached())
}

/// The inside of every agent in a file, at any depth, each before those that it holds.
pub(super) fn drawings(graph: &Graph, json: &Json) -> Vec<AgentDrawing> {
    let mut drawings = Vec::new();
    for node in graph.nodes.values() {
        Written::top(&graph.file, node, &json["nodes"][&node.name]).draw(&mut drawings);
    }
    drawings
}

impl<'a> Written<'a> {
    fn top(file: &'a str, node: &Node, json: &'a Json) -> Self {
        let (field, path) = (vec!["nodes".into(), node.name.clone()], node.name.clone());
        let streaming = node.behaviour.as_ref().map(|behaviour| behaviour.streaming());
        Self { file, json, field, path, is_one_call: matches!(streaming, Some(Streaming::Reply)) }
    }

    fn kind(&self) -> &'a str {
        self.json["kind"].as_str().unwrap_or_default()
    }

    fn is_agent(&self) -> bool {
        AGENT_KINDS.contains(&self.kind())
    }

    fn has_inside(&self) -> bool {
        self.is_agent() && !self.is_one_call
    }

    fn draw(&self, drawings: &mut Vec<AgentDrawing>) {
        if self.has_inside() {
            drawings.push(AgentDrawing { agent: self.attached(), outline: inside::of(self) });
            drawings.extend(inside::built_in(self));
        }
        self.parts().for_each(|(_, inline)| inline.draw(drawings));
    }

    fn attached(&self) -> Attached {
        Attached {
            kind: self.kind().to_owned(),
            field: self.field.clone(),
            path: self.path.clone(),
            has_inside: self.has_inside(),
            is_built_in: false,
            parts: self.parts().map(|(part, _)| part).collect(),
        }
    }

    /// Each attachment, with the node that is written in it, if any.
    fn parts(&self) -> impl Iterator<Item = (Attachment, Self)> {
        ["agents", "tools"].into_iter().flat_map(move |list| {
            let entries = self.json[list].as_array().into_iter().flatten();
            entries.enumerate().map(move |(index, entry)| self.part(list, index, entry))
        })
    }

    fn part(&self, list: &str, index: usize, entry: &'a Json) -> (Attachment, Self) {
        let (server, graph) = (entry["mcp"].as_str(), entry["graph"].as_str());
        let name = server.or(entry["name"].as_str()).unwrap_or_default();
        let field = [&self.field[..], &[list.to_owned(), index.to_string()]].concat();
        let inline = Self {
            file: self.file,
            json: &entry["node"],
            field: [&field[..], &["node".to_owned()]].concat(),
            path: format!("{}/{name}", self.path),
            is_one_call: false,
        };
        let (role, kind) = match (list, server, graph) {
            ("agents", ..) => (AttachmentRole::Agent, inline.kind()),
            (_, Some(_), _) => (AttachmentRole::Server, "mcp"),
            (_, _, Some(_)) => (AttachmentRole::Tool, "subgraph"),
            _ => (AttachmentRole::Tool, inline.kind()),
        };
        let part = Attachment {
            name: name.to_owned(),
            role,
            kind: kind.to_owned(),
            description: text(&entry["description"]).or_else(|| text(&inline.json["description"])),
            approval: entry["approval"] == true || !entry["approval_for"][0].is_null(),
            field,
            path: inline.path.clone(),
            file: graph.filter(|path| !path.is_empty()).map(|path| relative_to(self.file, path)),
        };
        (part, inline)
    }
}

fn text(json: &Json) -> Option<String> {
    Text::from_json(json).map(|text| text.to_string()).filter(|text| !text.is_empty())
}
