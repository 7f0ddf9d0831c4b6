//! People reach a tool's graph through the tool's name: `assess/risk/score`. The engine runs every
//! tool in one node, so it calls the same place `assess/tools/score` in an agent, and
//! `assess/score` if `assess` is a node of the kind `tools`.

use superstep_core::{Address, Segment};
use superstep_file::Bundle;

/// The node of an agent's loop that runs its tools.
const TOOLS: &str = "tools";

/// The path of some work, as people know it.
pub(super) fn drawn(address: &Address) -> String {
    let segments: Vec<Segment<'_>> = address.segments().collect();
    let mut names = Vec::new();
    for at in 0..segments.len() {
        let [Segment::Node { name, .. }, inside @ ..] = &segments[at..] else { continue };
        let tool = match inside {
            [call @ Segment::Part(_), Segment::Part(tool), ..] if item(call).is_none() => {
                Some(&**tool)
            }
            _ => None,
        };
        let is_in_agent = name == TOOLS && matches!(segments[..at], [.., Segment::Node { .. }]);
        names.extend((tool.is_none() || !is_in_agent).then_some(&**name));
        names.extend(tool);
    }
    names.join("/")
}

/// Which item some work belongs to, for each `each` node around it.
pub(super) fn items(address: &Address) -> Vec<u32> {
    address.segments().filter_map(|segment| item(&segment)).collect()
}

fn item(segment: &Segment<'_>) -> Option<u32> {
    let Segment::Part(label) = segment else { return None };
    label.strip_prefix("item ")?.parse().ok()
}

/// The engine's name for a path that may go through tools.
pub(super) fn for_engine(path: &str, graphs: &Bundle) -> String {
    let mut end = 0;
    let names = path.split('/').filter_map(|name| {
        let owner = &path[..usize::saturating_sub(end, 1)];
        let so_far = &path[..end + name.len()];
        end += name.len() + 1;
        let is_tool =
            !name.is_empty() && graphs.graph_at(so_far).is_some() && !graphs.has_node(so_far);
        if is_tool { is_agent(owner, graphs).then_some(TOOLS) } else { Some(name) }
    });
    names.collect::<Vec<_>>().join("/")
}

fn is_agent(path: &str, graphs: &Bundle) -> bool {
    let (graph, name) = path.rsplit_once('/').unwrap_or(("", path));
    let outline = graphs.graph_at(graph).and_then(|file| graphs.outline(file)).unwrap_or_default();
    outline.nodes.iter().any(|node| node.name == name && node.kind == "agent")
}
