//! People reach a tool's graph through the tool's name: `assess/risk/score`. The engine runs every
//! tool in one node of the agent's loop, so it calls the same place `assess/tools/score`.

use superstep_core::{Address, Segment};
use superstep_file::Bundle;

/// The node of an agent's loop that runs its tools.
const TOOLS: &str = "tools";

/// The path of some work, as people know it.
pub(super) fn drawn(address: &Address) -> String {
    let segments: Vec<Segment<'_>> = address.segments().collect();
    let names = (0..segments.len()).filter_map(|at| match &segments[at..] {
        [Segment::Node { name, .. }, Segment::Part(_call), Segment::Part(tool), ..]
            if name == TOOLS =>
        {
            Some(&**tool)
        }
        [Segment::Node { name, .. }, ..] => Some(&**name),
        _ => None,
    });
    names.collect::<Vec<_>>().join("/")
}

/// The engine's name for a path that may go through tools.
pub(super) fn for_engine(path: &str, graphs: &Bundle) -> String {
    let mut end = 0;
    let names = path.split('/').map(|name| {
        let so_far = &path[..end + name.len()];
        end += name.len() + 1;
        let is_tool =
            !name.is_empty() && graphs.graph_at(so_far).is_some() && !graphs.has_node(so_far);
        if is_tool { TOOLS } else { name }
    });
    names.collect::<Vec<_>>().join("/")
}
