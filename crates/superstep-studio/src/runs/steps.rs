//! Folds a journal's barriers into supersteps.

use std::collections::HashMap;

use superstep_core::Address;
use superstep_graph::journal::Settlement;

use super::paths::{drawn, items};
use super::tracked::Tracked;
use super::view::{Route, Step};

#[derive(Default)]
pub(super) struct Steps {
    pub list: Tracked<Step>,
    /// For each step, its graph and the entry after which its state can be read.
    positions: Vec<(Address, u64)>,
    /// A DAG settles node by node; those of one depth make one step.
    by_number: HashMap<(Address, u32), u32>,
    visits: HashMap<(Address, String), u32>,
}

impl Steps {
    /// The id of a graph's step, which is added if it is new.
    pub(super) fn reach(&mut self, graph: &Address, number: u32, seq: u64, at: f64) -> u32 {
        let next = self.list.next_id();
        let id = *self.by_number.entry((graph.clone(), number)).or_insert(next);
        if id == next {
            self.positions.push((graph.clone(), seq));
            self.list.push(Step {
                id,
                graph: drawn(graph),
                items: items(graph),
                number,
                ..Step::default()
            });
        }
        self.positions[id as usize].1 = seq;
        self.list.edit(id).at = at;
        id
    }

    /// Adds a node to a step, and returns the address of the visit that settled.
    pub(super) fn settle(&mut self, id: u32, settlement: &Settlement) -> Address {
        let step = self.list.edit(id);
        let from = &settlement.node;
        if step.number > 0 {
            step.nodes.push(from.clone());
        }
        let only_chosen = settlement.chosen.iter().filter(|to| !settlement.sent.contains(to));
        let targets = settlement.sent.iter().chain(only_chosen);
        step.routes.extend(targets.map(|to| Route {
            from: from.clone(),
            to: to.clone(),
            on_error: settlement.diverted,
        }));
        for change in settlement.changes.iter().filter(|change| change.outward == 0) {
            if !step.changed.contains(&change.field) {
                step.changed.push(change.field.clone());
            }
        }
        let graph = &self.positions[id as usize].0;
        let visits = self.visits.entry((graph.clone(), from.clone())).or_default();
        *visits += 1;
        graph.node(from, *visits)
    }

    pub(super) fn position(&self, id: u32) -> Option<(Address, u64)> {
        self.positions.get(id as usize).cloned()
    }
}
