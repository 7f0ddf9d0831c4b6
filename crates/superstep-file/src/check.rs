//! Finds what is wrong with a graph whose parts have been read.

mod branches;
mod connections;
mod exclusive;
mod expressions;
mod fixes;
mod keywords;
mod races;
mod state;
mod structure;
mod types;

use std::collections::HashSet;

use superstep_connect::{Connections, FieldProblem};
use superstep_core::Json;

use crate::kinds::{Checking, Surroundings};
use crate::model::{Graph, Graphs};
use crate::place::{Findings, Place};
use crate::recent::Recent;

/// The problems of nodes with SQL or a script, by the node's text and the names of the connections.
/// Finding them starts SQLite or a JavaScript engine, which is too slow to repeat at every edit.
static COMPILED: Recent<(String, blake3::Hash), Vec<FieldProblem>> = Recent::new();

/// The checks that need only the graph files.
pub(crate) fn on_its_own(graph: &Graph, json: &Json, findings: &mut Findings) {
    structure::check(graph, findings);
    branches::check(graph, findings);
    for (name, schema) in &graph.declared_types {
        keywords::check(schema, &Place::top("types").at(name), findings);
    }
    types::check(graph, findings);
    types::check_missing_rows(graph, findings);
    expressions::check(graph, json, findings);
    state::check(graph, findings);
}

/// Each kind's own checks.
pub(crate) fn with_connections(
    graph: &Graph,
    json: &Json,
    graphs: &Graphs,
    connections: &Connections,
    findings: &mut Findings,
) {
    let with = Checking { around: Surroundings { graph, graphs }, connections };
    let foreign = graph.sources.iter().filter(|source| !source.language.is_jinja());
    let compiled =
        HashSet::<_>::from_iter(foreign.filter_map(|it| Some(it.place.keys().split_last()?.1)));
    let known = Vec::from_iter(connections.describe().into_iter().map(|it| (it.kind, it.name)));
    let known = blake3::hash(format!("{known:?}").as_bytes());
    for (place, node) in graph.placed_nodes() {
        let Some(kind) = &node.behaviour else { continue };
        let own = match compiled.contains(place.keys()) {
            true => {
                COMPILED.get_or((place.find(json).to_string(), known), || kind.check(node, &with))
            }
            false => kind.check(node, &with),
        };
        for problem in own.into_iter().chain(node.tool_problems(&with)) {
            let place = place.along(&problem.field);
            if connections::ask_to_choose(&place, &kind.uses(), connections, findings).is_none() {
                findings.error(place, problem.message);
            }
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
