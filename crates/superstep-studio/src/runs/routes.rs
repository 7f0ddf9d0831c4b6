//! Finds the engine's paths for a path that may go through tools: `paths`, the other way round.

use superstep_core::Component;
use superstep_graph::Shape;

use super::paths::TOOLS;

/// A graph that a path leads to.
pub(super) struct Reached<'a> {
    pub shape: &'a Shape,
    /// The engine's node names on the way. All the tools of one node share them.
    pub nodes: Vec<&'a str>,
}

/// The graphs that a path may mean, the likeliest first. A shape does not say which tool runs which.
pub(super) fn graphs_at<'a>(root: &'a Shape, path: &str) -> Vec<Reached<'a>> {
    let names: Vec<&str> = path.split_terminator('/').collect();
    let mut found = Vec::new();
    follow(root, &names, &[], &mut found);
    found.sort_by_key(|reached| Some(&&*reached.shape.name) != names.last());
    found
}

fn follow<'a>(shape: &'a Shape, names: &[&str], way: &[&'a str], found: &mut Vec<Reached<'a>>) {
    let Some((name, rest)) = names.split_first() else {
        return found.push(Reached { shape, nodes: way.to_vec() });
    };
    let node = |key: &str| shape.nodes.iter().find(|node| node.key == key);
    let (node, rest) = match (node(name), node(TOOLS), rest) {
        (Some(node), _, [_tool, rest @ ..]) if node.component == Component::Tools => (node, rest),
        (Some(node), ..) => (node, rest),
        // An agent's loop is left out of the path to its tools.
        (None, Some(tools), _) if !way.is_empty() => (tools, rest),
        (None, ..) => return,
    };
    let way = [way, &[&*node.key]].concat();
    node.graphs.iter().for_each(|graph| follow(graph, rest, &way, found));
}
