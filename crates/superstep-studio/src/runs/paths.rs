//! People reach what runs in a tool through the tool's name: `assess/risk/score`. The engine runs
//! every tool in one node, so its address for that is `assess#1/tools#1/@call/@risk/@risk/score#1`.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use specta::Type;
use superstep_core::{Address, RunInfo, Segment};

use crate::Failure;

/// The node of an agent's loop that runs its tools, and its implementation.
pub(super) const TOOLS: &str = "tools";
const AGENT_TOOLS: &str = "agent_tools";
/// The tool in which a deep agent runs its sub-agents.
const TASK: &str = "task";

/// A graph in a run, as people know it. The default is the root.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, Type)]
pub struct Place {
    /// The path of the node or tool that runs it; empty for the root.
    pub graph: String,
    /// For each `each` node around it, outermost first, which item it belongs to.
    pub items: Vec<u32>,
}

/// Turns addresses into paths. The few that are ambiguous are settled by what has started so far.
#[derive(Default)]
pub(crate) struct Paths {
    /// Nodes that are named like the one in an agent's loop, and are not it.
    namesakes: HashSet<String>,
    deep_agents: HashSet<String>,
}

impl Paths {
    pub(crate) fn learn(&mut self, RunInfo { address, implementation, .. }: &RunInfo) {
        let last = address.segments().next_back();
        if implementation == "deep_agent" {
            self.deep_agents.insert(address.node_path());
        } else if implementation != AGENT_TOOLS
            && matches!(last, Some(Segment::Node { name, .. }) if name == TOOLS)
        {
            self.namesakes.insert(address.node_path());
        }
    }

    /// The path of some work, as people know it.
    pub(crate) fn drawn(&self, address: &Address) -> String {
        let segments: Vec<Segment<'_>> = address.segments().collect();
        let (mut nodes, mut names) = (Vec::new(), Vec::new());
        for at in 0..segments.len() {
            let [Segment::Node { name, .. }, inside @ ..] = &segments[at..] else { continue };
            nodes.push(&**name);
            let (tool, rest) = match inside {
                [call @ Segment::Part(_), Segment::Part(tool), rest @ ..]
                    if item(call).is_none() =>
                {
                    (&**tool, rest)
                }
                _ => {
                    names.push(&**name);
                    continue;
                }
            };
            if name != TOOLS || at == 0 || self.namesakes.contains(&nodes.join("/")) {
                names.push(name);
            }
            let is_deep = || self.deep_agents.contains(&nodes[..nodes.len() - 1].join("/"));
            names.push(match rest {
                [Segment::Part(agent), ..] if tool == TASK && is_deep() => agent,
                _ => tool,
            });
        }
        names.join("/")
    }

    /// The place of the graph that runs at an address.
    pub(super) fn place(&self, graph: &Address) -> Place {
        Place { graph: self.drawn(graph), items: items(graph) }
    }
}

impl Place {
    /// The refusal for a place at which nothing has run.
    pub fn absent(&self) -> Failure {
        let items: String = self.items.iter().map(|item| format!(" [item {item}]")).collect();
        Failure::new(format!("no graph had begun at `{}`{items} by then", self.graph))
    }

    /// The path of one of its nodes.
    pub fn path_of(&self, node: &str) -> String {
        if self.graph.is_empty() { node.to_owned() } else { format!("{}/{node}", self.graph) }
    }
}

/// Which item some work belongs to, for each `each` node around it.
pub(super) fn items(address: &Address) -> Vec<u32> {
    address.segments().filter_map(|segment| item(&segment)).collect()
}

fn item(segment: &Segment<'_>) -> Option<u32> {
    let Segment::Part(label) = segment else { return None };
    label.strip_prefix("item ")?.parse().ok()
}
