//! Finds what is wrong with a graph whose parts have been read.

mod expressions;
mod state;
mod structure;
mod types;

use superstep_connect::Connections;

use crate::kinds::Surroundings;
use crate::model::{Graph, Graphs};
use crate::place::{Findings, Place};

/// The checks that need only the graph files.
pub(crate) fn on_its_own(graph: &Graph, findings: &mut Findings) {
    structure::check(graph, findings);
    types::check(graph, findings);
    expressions::check(graph, findings);
    state::check(graph, findings);
}

/// Each kind's own checks.
pub(crate) fn with_connections(
    graph: &Graph,
    graphs: &Graphs,
    connections: &Connections,
    findings: &mut Findings,
) {
    for node in graph.nodes.values() {
        let problems = node
            .behaviour
            .iter()
            .flat_map(|kind| kind.check(node, &Surroundings { graph, graphs }, connections));
        problems.for_each(|problem| {
            findings.error(Place::node(&node.name).along(&problem.field), problem.message)
        });
    }
}
