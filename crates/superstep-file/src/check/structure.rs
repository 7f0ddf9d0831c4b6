//! Checks the names that a file uses, then asks the engine about the shape that they make.

use std::collections::HashMap;

use superstep_core::schema::did_you_mean;

use crate::model::{END, Graph, INTERRUPT_LISTS, START};
use crate::place::{Findings, Place};
use crate::{Edit, Fix, Severity, load};

/// Each hint is a comparison with every name in the graph.
const MOST_HINTS: usize = 20;

pub(super) fn check(graph: &Graph, findings: &mut Findings) {
    check_names(graph, findings);
    let places: HashMap<_, _> =
        graph.links().into_iter().rev().map(|link| ((link.from, link.to), link.place)).collect();
    for problem in load::skeleton(graph).problems() {
        let fix = match (problem.code, problem.node.clone()) {
            (Some("uneven_arms"), Some(before)) => {
                Some(Fix { label: "Add a join".into(), edits: vec![Edit::InsertJoin { before }] })
            }
            (Some("cycle"), _) => Some(Fix::set("Use Pregel mode", &Place::top("mode"), "pregel")),
            _ => None,
        };
        let edge =
            problem.edge.as_ref().and_then(|(from, to)| places.get(&(from.as_str(), to.as_str())));
        let (place, message) = match (edge, problem.node.as_deref()) {
            (Some(place), _) => (place.clone(), problem.message),
            (None, Some(end @ (START | END))) => {
                (Place::top("edges"), format!("at `{end}`: {}", problem.message))
            }
            (None, Some(node)) => (Place::node(node), problem.message),
            (None, None) if problem.message.starts_with("max_steps") => {
                (Place::top("max_steps"), problem.message)
            }
            (None, None) => (Place::top("edges"), problem.message),
        };
        let is_error = problem.severity == superstep_graph::Severity::Error;
        findings.add(if is_error { Severity::Error } else { Severity::Warning }, place, message);
        findings.offer(fix);
    }
}

fn check_names(graph: &Graph, findings: &mut Findings) {
    let mut hints_left = MOST_HINTS;
    let mut require = |name: &str, place: Place, ends: &[&str]| {
        if !graph.nodes.contains_key(name) && !ends.contains(&name) {
            let known = graph.nodes.keys().map(String::as_str).chain(ends.iter().copied());
            let hint = if hints_left > 0 { did_you_mean(name, known) } else { String::new() };
            hints_left = hints_left.saturating_sub(1);
            findings.error(place, format!("there is no node `{name}`{hint}"));
        }
    };
    for (index, edge) in graph.edges.iter().chain(&graph.error_edges) {
        require(&edge.from, Place::top("edges").at(index).at("from"), &[START, END]);
    }
    for (index, branch) in
        graph.branches.iter().enumerate().filter(|(_, branch)| !branch.from.is_empty())
    {
        require(&branch.from, Place::top("branches").at(index).at("from"), &[START, END]);
    }
    for link in graph.links() {
        let is_else = link.place.keys().last().is_some_and(|key| key == "else");
        require(link.to, if is_else { link.place } else { link.place.at("to") }, &[START, END]);
    }
    for (key, names) in
        INTERRUPT_LISTS.iter().zip([&graph.interrupt_before, &graph.interrupt_after])
    {
        names
            .iter()
            .enumerate()
            .for_each(|(index, name)| require(name, Place::top(key).at(index), &[]));
    }
}
