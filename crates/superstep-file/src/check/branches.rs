//! Points out a branch that can leave a run with nowhere to go.

use std::collections::HashSet;

use crate::Fix;
use crate::model::{END, Graph};
use crate::place::{Findings, Place};

/// Several cases may cover everything between them, and a path that runs beside others may just
/// end. One case on the only path is left.
pub(super) fn check(graph: &Graph, findings: &mut Findings) {
    let mut sources = HashSet::new();
    let edges = graph.edges.iter().map(|(_, edge)| &edge.from);
    let is_one_path =
        edges.chain(graph.branches.iter().map(|it| &it.from)).all(|it| sources.insert(it));
    if !is_one_path || graph.branches.iter().any(|branch| branch.multi) {
        return;
    }
    for (index, branch) in graph.branches.iter().enumerate() {
        let ([case], None) = (&branch.cases[..], &branch.otherwise) else { continue };
        if case.when.trim() != "true" {
            let place = Place::top("branches").at(index);
            let message = "this branch has no else, so the run fails when its case is false";
            findings.warning(place.clone(), message);
            let fix = Fix::set("Otherwise go to `end`", &place.at("else"), END);
            findings.offer((case.to != END).then_some(fix));
        }
    }
}
