use superstep_agent::ToolDef;
use superstep_core::schema::Schema;
use superstep_core::{Data, Result};
use superstep_graph::{Graph, NodeDef};

/// A node as a tool, with its retries, time limit and effect. Its input is the call's arguments,
/// and its expressions see the state and outputs of the graph that the caller is in.
pub fn node_tool<A: Data, R: Data>(
    name: &str,
    description: &str,
    arguments: Schema,
    node: NodeDef<A, R>,
) -> Result<ToolDef> {
    let mut graph = Graph::<A, R>::new(name);
    let (start, end, call) = (graph.start(), graph.end(), graph.add("call", node.named(name)));
    graph.internal().edge(start, call).edge(call, end);
    Ok(ToolDef::graph_with(name, description, arguments, graph.compile()?))
}
