//! Folds a journal's barriers into supersteps, and keeps the history of each graph that ran.

use std::collections::HashMap;

use superstep_core::{Address, Payload};
use superstep_graph::journal::Settlement;

use super::paths::Place;
use super::tracked::Tracked;
use super::view::{Route, Step};
use crate::Failure;

#[derive(Default)]
pub(super) struct Steps {
    pub list: Tracked<Step>,
    extents: Vec<Extent>,
    pub instances: Vec<Instance>,
    by_address: HashMap<Address, usize>,
    /// A node in a loop runs its graph many times, all in one place.
    by_place: HashMap<Place, Vec<usize>>,
}

/// A step's graph, and its first and last barrier. A DAG has one for each node.
#[derive(Clone, Copy)]
struct Extent {
    instance: usize,
    first: u64,
    last: u64,
}

/// One graph, from its input to its output.
pub(super) struct Instance {
    pub address: Address,
    pub name: String,
    pub place: Place,
    pub began: When,
    pub initial_state: Option<Payload>,
    pub moves: Vec<(When, Move)>,
    by_number: HashMap<u32, u32>,
    visits: HashMap<String, u32>,
}

/// An entry's place and time.
#[derive(Clone, Copy)]
pub(super) struct When {
    pub seq: u64,
    pub at: f64,
}

/// Something that moved a graph on.
pub(super) enum Move {
    /// Each settlement comes with the address of its visit.
    Barrier {
        step: u32,
        nodes: Vec<(Address, Settlement)>,
    },
    StateEdit(Payload),
    InputEdit {
        from: String,
        to: String,
        value: Payload,
    },
}

/// A graph at one time.
#[derive(Clone, Debug)]
pub(crate) struct Position {
    pub(super) instance: usize,
    /// How many of its moves had been made.
    pub(super) moves: usize,
    /// Its latest step by then.
    pub(super) step: Option<u32>,
    /// The entry before that step.
    pub(super) from: u64,
    /// The entry of its latest move.
    pub(crate) to: u64,
}

impl Steps {
    pub(super) fn enter(
        &mut self,
        address: &Address,
        name: &str,
        place: Place,
        initial_state: Option<Payload>,
        began: When,
    ) {
        self.by_address.insert(address.clone(), self.instances.len());
        self.by_place.entry(place.clone()).or_default().push(self.instances.len());
        self.instances.push(Instance {
            address: address.clone(),
            name: name.to_owned(),
            place,
            began,
            initial_state,
            moves: Vec::new(),
            by_number: HashMap::new(),
            visits: HashMap::new(),
        });
    }

    /// Records a barrier. Returns its step's id and the addresses of the visits that settled.
    pub(super) fn settle(
        &mut self,
        graph: &Address,
        number: u32,
        settlements: &[Settlement],
        skipped: &[String],
        when: When,
    ) -> Option<(u32, Vec<Address>)> {
        let index = *self.by_address.get(graph)?;
        let (instance, next) = (&mut self.instances[index], self.list.next_id());
        let id = *instance.by_number.entry(number).or_insert(next);
        if id == next {
            self.extents.push(Extent { instance: index, first: when.seq, last: when.seq });
            let Place { graph, items } = instance.place.clone();
            self.list.push(Step { id, graph, items, number, ..Step::default() });
        }
        self.extents[id as usize].last = when.seq;
        let step = self.list.edit(id);
        step.at = when.at;
        step.skipped.extend_from_slice(skipped);
        let mut visits = Vec::new();
        for settlement in settlements {
            step.add(settlement);
            let count = instance.visits.entry(settlement.node.clone()).or_default();
            *count += 1;
            visits.push(graph.node(&settlement.node, *count));
        }
        let nodes = visits.iter().cloned().zip(settlements.iter().cloned()).collect();
        instance.moves.push((when, Move::Barrier { step: id, nodes }));
        Some((id, visits))
    }

    pub(super) fn edit(&mut self, graph: &Address, edit: Move, when: When) {
        if let Some(index) = self.by_address.get(graph) {
            self.instances[*index].moves.push((when, edit));
        }
    }

    /// The entry with which a step ended.
    pub(crate) fn end_of(&self, step: u32) -> Result<u64, Failure> {
        let extent = self.extents.get(step as usize);
        extent.map(|it| it.last).ok_or_else(|| Failure::new("the run has no such step"))
    }

    /// The graph at a place when a step ended, or now. `None` if none had begun there.
    pub(super) fn position(
        &self,
        step: Option<u32>,
        place: &Place,
    ) -> Result<Option<Position>, Failure> {
        let seq = step.map_or(Ok(u64::MAX), |step| self.end_of(step))?;
        // Two calls of one tool may run side by side, and the step says which is meant.
        let own = step.map(|step| self.extents[step as usize].instance);
        let own = own.filter(|index| self.instances[*index].place == *place);
        let latest = || {
            let there = self.by_place.get(place)?;
            there[..there.partition_point(|it| self.instances[*it].began.seq <= seq)]
                .last()
                .copied()
        };
        Ok(own.or_else(latest).map(|index| self.position_in(index, seq)))
    }

    /// The address of a step's graph, and the step's number there.
    pub(super) fn address_of(&self, step: u32) -> Result<(Address, u32), Failure> {
        self.end_of(step)?;
        let instance = &self.instances[self.extents[step as usize].instance];
        Ok((instance.address.clone(), self.list.get(step).number))
    }

    /// The id of a graph's step, by its number.
    pub(super) fn id_of(&self, graph: &Address, number: u32) -> Option<u32> {
        self.instances[*self.by_address.get(graph)?].by_number.get(&number).copied()
    }

    fn position_in(&self, index: usize, seq: u64) -> Position {
        let instance = &self.instances[index];
        let made = &instance.moves[..instance.moves.partition_point(|(when, _)| when.seq <= seq)];
        let step = made.iter().rev().find_map(|(_, made)| match made {
            Move::Barrier { step, .. } => Some(*step),
            _ => None,
        });
        Position {
            instance: index,
            moves: made.len(),
            step,
            from: step.map_or(instance.began.seq, |step| self.extents[step as usize].first - 1),
            to: made.last().map_or(instance.began.seq, |(when, _)| when.seq),
        }
    }
}

impl Step {
    fn add(&mut self, settlement: &Settlement) {
        let from = &settlement.node;
        if self.number > 0 {
            self.nodes.push(from.clone());
        }
        let only_chosen = settlement.chosen.iter().filter(|to| !settlement.sent.contains(to));
        self.routes.extend(settlement.sent.iter().chain(only_chosen).map(|to| Route {
            from: from.clone(),
            to: to.clone(),
            on_error: settlement.diverted,
        }));
        for change in settlement.changes.iter().filter(|change| change.outward == 0) {
            if !self.changed.contains(&change.field) {
                self.changed.push(change.field.clone());
            }
        }
    }

    /// The graph that it is a step of.
    pub fn place(&self) -> Place {
        Place { graph: self.graph.clone(), items: self.items.clone() }
    }
}
