//! Whether a run can go on with a graph that has changed since it began.

use std::sync::Arc;

use serde::Serialize;
use superstep_core::Address;

use super::edits::{adapted, check_input, checked_state, differing_fields};
use super::frontier::{Frontier, known, receivers};
use crate::build::{Plan, Route};
use crate::journal::{Checkpoint, GraphCheckpoint};
use crate::{END, START, Shape};

/// A difference between a graph and the one that a run began on, which matters where the run is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Incompatibility {
    /// The running graph that it is in.
    pub graph: Address,
    /// The path of the node it concerns; empty if that is the root graph as a whole.
    pub node: String,
    /// What it is.
    pub message: String,
    /// Whether the run cannot go on. Otherwise it is only worth knowing.
    pub blocks: bool,
}

struct Findings<'a> {
    address: &'a Address,
    graph: &'a GraphCheckpoint,
    found: &'a mut Vec<Incompatibility>,
}

pub(super) fn compare(
    root: &Arc<Plan>,
    old_root: &Shape,
    checkpoint: &Checkpoint,
) -> Vec<Incompatibility> {
    let mut found = Vec::new();
    for (address, graph) in &checkpoint.graphs {
        let mut around = std::iter::successors(Some(address.clone()), Address::parent);
        let path = address.node_path();
        let Some(old) = old_root.graph_at(&path, &graph.name) else { continue };
        if around.any(|work| checkpoint.result(&work).is_some()) {
            continue;
        }
        let mut findings = Findings { address, graph, found: &mut found };
        match root.find_graph(&path, &graph.name) {
            None => findings.add(
                None,
                true,
                format!("the run is inside graph `{}`, which `{path}` no longer runs", graph.name),
            ),
            Some(plan) if plan.mode != old.mode => {
                findings.add(None, true, format!("graph `{}` has changed its mode", graph.name))
            }
            Some(plan) => {
                findings.next_nodes(plan);
                findings.values(plan);
                findings.past_nodes(plan);
                findings.state(plan);
            }
        }
    }
    found
}

impl Findings<'_> {
    fn next_nodes(&mut self, plan: &Plan) {
        let mut frontier = Frontier::new(plan);
        frontier.restore(plan, self.graph);
        let ready = frontier.ready.iter().map(|node| &*plan.nodes[*node].key);
        let ready: Vec<&str> = ready.chain(frontier.at_end.then_some(END)).collect();
        for node in self.graph.next.iter().filter(|node| !ready.contains(&node.as_str())) {
            let why = if plan.by_key.contains_key(node) {
                "is now reached another way"
            } else {
                "is gone"
            };
            self.add(Some(node), true, format!("`{node}` runs next, and {why}"));
        }
        for node in ready.into_iter().filter(|node| !self.graph.next.contains(*node)) {
            self.add(Some(node), false, format!("`{node}` now runs next too"));
        }
    }

    fn values(&mut self, plan: &Plan) {
        let graph = self.graph;
        for (node, values) in graph.inbox.iter().filter(|(node, _)| !graph.skipped.contains(*node))
        {
            let Some(&target) = plan.by_key.get(node) else { continue };
            for (from, value) in values {
                if !plan.nodes[target]
                    .inputs
                    .iter()
                    .any(|input| plan.nodes[input.source].key == *from)
                {
                    self.add(Some(node), true, format!("a value is waiting on the edge from `{from}` to `{node}`, which is gone"));
                } else if let Err(why) =
                    value.parse().and_then(|value| check_input(plan, node, value))
                {
                    self.add(
                        Some(node),
                        true,
                        format!(
                            "the value from `{from}` that waits for `{node}` no longer fits: {}",
                            why.message()
                        ),
                    );
                }
            }
        }
        for (from, visit) in
            graph.visited.iter().filter(|(_, visit)| plan.is_dag() || visit.step == graph.step)
        {
            let (Some(&source), chosen) = (plan.by_key.get(from), known(plan, &visit.chosen))
            else {
                continue;
            };
            let route = if visit.diverted { Route::Diverted } else { Route::Chosen(&chosen) };
            for node in receivers(plan, source, route).map(|(target, _)| &plan.nodes[target].key) {
                let is_over = plan.is_dag() && graph.visited.contains_key(node);
                if !is_over && graph.inbox.get(node).is_none_or(|values| !values.contains_key(from))
                {
                    self.add(Some(node), true, format!("`{node}` now takes a value from `{from}`, which has already run without sending it one"));
                }
            }
        }
    }

    fn past_nodes(&mut self, plan: &Plan) {
        for (node, visit) in self.graph.visited.iter().filter(|(node, _)| *node != START) {
            match plan.by_key.get(node).map(|index| plan.nodes[*index].hooks.remembered) {
                None => self.add(Some(node), false, format!("`{node}` has run, and is gone")),
                Some(true) if !visit.diverted && !self.graph.outputs.contains_key(node) => {
                    self.add(Some(node), false, format!("the output of `{node}` is now read by name, but was not kept when it ran"));
                }
                Some(_) => {}
            }
        }
    }

    fn state(&mut self, plan: &Plan) {
        let name = &self.graph.name;
        let Some(before) = &self.graph.state else {
            if plan.state.is_some() {
                self.add(
                    None,
                    true,
                    format!("graph `{name}` now has state, and the run has none for it"),
                );
            }
            return;
        };
        let after = adapted(plan, before.clone());
        for field in differing_fields(before, &after) {
            match after.get(&field) {
                None => self.add(None, false, format!("state field `{field}` is dropped")),
                Some(value) if before.get(&field).is_none() => self.add(
                    None,
                    false,
                    format!("the new state field `{field}` starts as {value}"),
                ),
                Some(_) => self.add(
                    None,
                    false,
                    format!("state field `{field}` is brought in line with its new type"),
                ),
            }
        }
        if let Err(why) = checked_state(Some(plan), before, after) {
            self.add(
                None,
                true,
                format!("the state of `{name}` no longer fits its type: {}", why.message()),
            );
        }
    }

    fn add(&mut self, node: Option<&str>, blocks: bool, message: String) {
        let node = node
            .map_or_else(|| self.address.clone(), |node| self.address.node(node, 1))
            .node_path();
        self.found.push(Incompatibility { graph: self.address.clone(), node, message, blocks });
    }
}
