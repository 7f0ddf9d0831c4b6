//! Finds what is wrong with a graph whose parts have been read.

mod exclusive;
mod expressions;
mod fixes;
mod keywords;
mod races;
mod state;
mod structure;
mod types;

use superstep_connect::Connections;
use superstep_core::Json;

use crate::kinds::{Checking, Surroundings};
use crate::model::{Graph, Graphs};
use crate::place::{Findings, Place};

/// The checks that need only the graph files.
pub(crate) fn on_its_own(graph: &Graph, json: &Json, findings: &mut Findings) {
    structure::check(graph, findings);
    for (name, schema) in &graph.declared_types {
        keywords::check(schema, &Place::top("types").at(name), findings);
    }
    types::check(graph, findings);
    expressions::check(graph, json, findings);
    state::check(graph, findings);
}

/// Each kind's own checks.
pub(crate) fn with_connections(
    graph: &Graph,
    graphs: &Graphs,
    connections: &Connections,
    findings: &mut Findings,
) {
    let with = Checking { around: Surroundings { graph, graphs }, connections };
    for (place, node) in graph.placed_nodes() {
        let Some(kind) = &node.behaviour else { continue };
        for problem in kind.check(node, &with).into_iter().chain(node.tool_problems(&with)) {
            findings.error(place.along(&problem.field), problem.message);
        }
        match kind.takes(&with.around) {
            Some(wanted) => {
                if let Err(mismatch) = node.input.schema.fits(&wanted) {
                    let taker = kind.subgraph().unwrap_or("the node");
                    findings
                        .error(place.at("input"), format!("{taker} cannot take this: {mismatch}"));
                }
            }
            None if node.input.declared.is_none() && node.is_inner() => {
                let message = "name the type of the tool's arguments, or `any` if it has none";
                findings.error(place.at("input"), message);
            }
            None => {}
        }
    }
}
