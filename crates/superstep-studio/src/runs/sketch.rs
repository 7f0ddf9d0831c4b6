//! Draws the graph of a run that a program written in Rust recorded, which has only its shape.

use superstep_file::{
    Branch, Case, EdgeEnds, JsonText, Mode, Only, Outline, OutlineEdge, OutlineNode, UsedGraph,
};
use superstep_graph::{BranchShape, EdgeShape, Effect, NodeShape, Shape};

use super::routes::graphs_at;

/// The outline of the graph at a node path; `""` is the root.
pub(super) fn outline(root: &Shape, path: &str) -> Option<Outline> {
    let shape = graphs_at(root, path).into_iter().next()?.shape;
    Some(Outline {
        name: shape.name.clone(),
        mode: match shape.mode {
            superstep_graph::Mode::Pregel => Mode::Pregel,
            superstep_graph::Mode::Dag => Mode::Dag,
            superstep_graph::Mode::Workflow => Mode::Workflow,
        },
        nodes: shape.nodes.iter().map(node).collect(),
        edges: shape.edges.iter().filter(|it| !it.on_error).map(edge).collect(),
        error_edges: shape
            .edges
            .iter()
            .filter(|it| it.on_error)
            .map(|it| EdgeEnds { from: it.from.clone(), to: it.to.clone() })
            .collect(),
        branches: shape.branches.iter().map(branch).collect(),
        ..Outline::default()
    })
}

fn node(node: &NodeShape) -> OutlineNode {
    OutlineNode {
        name: node.key.clone(),
        kind: "rust".to_owned(),
        summary: node.implementation.clone(),
        description: None,
        input: "any".to_owned(),
        output: "any".to_owned(),
        position: None,
        config: JsonText("{}".to_owned()),
        effect: Effect::None,
        attached: None,
        graphs: Vec::from_iter(
            node.graphs.first().map(|graph| UsedGraph { tool: None, file: graph.name.clone() }),
        ),
    }
}

fn edge(edge: &EdgeShape) -> OutlineEdge {
    let only = match (edge.data, edge.control) {
        (true, true) => None,
        (true, false) => Some(Only::Data),
        (false, _) => Some(Only::Control),
    };
    OutlineEdge { from: edge.from.clone(), to: edge.to.clone(), only, map: Vec::new() }
}

fn branch(branch: &BranchShape) -> Branch {
    let cases = branch.targets.iter().map(|to| Case { when: String::new(), to: to.clone() });
    Branch { from: branch.from.clone(), multi: false, cases: cases.collect(), otherwise: None }
}
