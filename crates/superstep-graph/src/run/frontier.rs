//! Which nodes are ready, and the values waiting on the edges into them.

use smallvec::SmallVec;
use superstep_core::{Error, ErrorKind, Result};

use crate::build::{END_INDEX, Plan, Route};
use crate::flow::Flow;
use crate::journal::GraphCheckpoint;

/// The values for one visit, each with its position among the node's inputs.
pub(super) type Inputs = SmallVec<[(usize, Flow); 1]>;

pub(super) struct Frontier {
    inbox: Vec<Option<Flow>>,
    nodes: Vec<Progress>,
    /// Never holds `end`, which has its own flag.
    pub(super) ready: Vec<usize>,
    pub(super) at_end: bool,
    /// Nodes of a DAG found to be skipped since this was last emptied.
    pub(super) skipped: Vec<usize>,
}

#[derive(Clone, Copy, Default)]
struct Progress {
    visits: u32,
    /// How many of its slots hold a value.
    filled: u32,
    /// In a DAG, how many predecessors have finished or been skipped.
    resolved: u32,
    /// In a DAG, whether one of them started it. In Pregel, whether it is in `ready`.
    activated: bool,
}

impl Frontier {
    pub(super) fn new(plan: &Plan) -> Self {
        Self {
            inbox: std::iter::repeat_with(|| None).take(plan.slots).collect(),
            nodes: vec![Progress::default(); plan.nodes.len()],
            ready: Vec::new(),
            at_end: false,
            skipped: Vec::new(),
        }
    }

    /// Puts the stored values back, then replays who started whom. A changed graph may have lost
    /// nodes that the run is done with.
    pub(super) fn restore(&mut self, plan: &Plan, graph: &GraphCheckpoint) {
        for (target, values) in &graph.inbox {
            let Some(&target) = plan.by_key.get(target) else { continue };
            for (position, input) in plan.nodes[target].inputs.iter().enumerate() {
                if let Some(value) = values.get(&plan.nodes[input.source].key) {
                    self.deliver(plan, target, position, Flow::Value(value.clone().into()));
                }
            }
        }
        for (key, visited) in &graph.visited {
            let Some(&source) = plan.by_key.get(key) else { continue };
            self.nodes[source].visits = visited.visits;
            if plan.is_dag() || visited.step == graph.step {
                let chosen = known(plan, &visited.chosen);
                self.signal(
                    plan,
                    source,
                    if visited.diverted { Route::Diverted } else { Route::Chosen(&chosen) },
                );
            }
        }
        if plan.is_dag() {
            self.ready.retain(|node| self.nodes[*node].visits == 0);
        }
        self.skipped.clear();
    }

    /// Each join that has some of its values, with a source that it lacks.
    pub(super) fn starved_joins<'a>(
        &'a self,
        plan: &'a Plan,
    ) -> impl Iterator<Item = (&'a str, &'a str)> {
        let joins = plan
            .nodes
            .iter()
            .zip(&self.nodes)
            .filter(|(node, progress)| node.spec.joins && progress.filled > 0);
        joins.filter_map(|(join, _)| {
            let (missing, _) = join
                .inputs
                .iter()
                .zip(&self.inbox[join.first_slot..])
                .find(|(_, slot)| slot.is_none())?;
            Some((&*join.key, &*plan.nodes[missing.source].key))
        })
    }

    pub(super) fn next_visit(&self, node: usize) -> u32 {
        self.nodes[node].visits + 1
    }

    /// Copies of the values that a node's next visit will take.
    pub(super) fn peek(&mut self, plan: &Plan, node: usize) -> Inputs {
        let node = &plan.nodes[node];
        let slots = self.inbox[node.first_slot..][..node.inputs.len()].iter_mut().enumerate();
        slots.filter_map(|(position, slot)| Some((position, slot.as_mut()?.fork()))).collect()
    }

    /// Begins a visit: takes the node's values and gives the visit's number.
    pub(super) fn begin(&mut self, plan: &Plan, node: usize) -> (u32, Inputs) {
        let progress = &mut self.nodes[node];
        *progress = Progress { visits: progress.visits + 1, ..Progress::default() };
        let node = &plan.nodes[node];
        let slots = self.inbox[node.first_slot..][..node.inputs.len()].iter_mut().enumerate();
        let mut inputs = Inputs::new();
        for (position, slot) in slots {
            if let Some(value) = slot.take() {
                inputs.push((position, value));
            }
        }
        (progress.visits, inputs)
    }

    /// Sends a node's output on, and makes ready or skips what follows it.
    pub(super) fn send(&mut self, plan: &Plan, source: usize, route: Route<'_>, output: Flow) {
        let mut links = receivers(plan, source, route).peekable();
        match output {
            Flow::Value(value) => {
                while let Some((target, position)) = links.next() {
                    // The last one gets this handle, so a lone reader need not clone the value.
                    if links.peek().is_none() {
                        self.deliver(plan, target, position, Flow::Value(value));
                        break;
                    }
                    self.deliver(plan, target, position, Flow::Value(value.clone()));
                }
            }
            Flow::Stream(chunks) => {
                for ((target, position), copy) in
                    links.zip(chunks.copies(receivers(plan, source, route).count()))
                {
                    self.deliver(plan, target, position, copy);
                }
            }
        }
        self.signal(plan, source, route);
    }

    fn deliver(&mut self, plan: &Plan, target: usize, position: usize, value: Flow) {
        let replaced = self.inbox[plan.nodes[target].first_slot + position].replace(value);
        self.nodes[target].filled += u32::from(replaced.is_none());
    }

    fn signal(&mut self, plan: &Plan, source: usize, route: Route<'_>) {
        let mut next_skipped = self.skipped.len();
        for link in &plan.nodes[source].links {
            let (target, starts) = (&plan.nodes[link.target], link.starts(route));
            if plan.is_dag() {
                self.resolve(plan, link.target, starts || !target.controlled);
                continue;
            }
            let progress = &mut self.nodes[link.target];
            let is_ready = match target.spec.joins {
                true => {
                    (starts || link.sends(route)) && progress.filled as usize == target.inputs.len()
                }
                false => starts,
            };
            if is_ready && !std::mem::replace(&mut progress.activated, true) {
                self.make_ready(link.target);
            }
        }
        while let Some(&skipped) = self.skipped.get(next_skipped) {
            next_skipped += 1;
            plan.nodes[skipped]
                .links
                .iter()
                .for_each(|link| self.resolve(plan, link.target, false));
        }
    }

    fn resolve(&mut self, plan: &Plan, node: usize, starts: bool) {
        let progress = &mut self.nodes[node];
        progress.resolved += 1;
        progress.activated |= starts;
        match (progress.resolved == plan.nodes[node].predecessors, progress.activated) {
            (true, true) => self.make_ready(node),
            (true, false) if node != END_INDEX => self.skipped.push(node),
            _ => {}
        }
    }

    fn make_ready(&mut self, node: usize) {
        match node {
            END_INDEX => self.at_end = true,
            _ => self.ready.push(node),
        }
    }
}

/// The nodes that get a source's output, each with the position of that input.
pub(super) fn receivers<'a>(
    plan: &'a Plan,
    source: usize,
    route: Route<'a>,
) -> impl Iterator<Item = (usize, usize)> + 'a {
    let links = plan.nodes[source].links.iter();
    links.filter(move |link| link.sends(route)).map(|link| (link.target, link.input))
}

/// The sorted indices of those of these nodes that the graph has.
pub(super) fn known(plan: &Plan, keys: &[String]) -> Vec<usize> {
    let mut indices: Vec<usize> =
        keys.iter().filter_map(|key| plan.by_key.get(key)).copied().collect();
    indices.sort_unstable();
    indices
}

pub(super) fn index_of(plan: &Plan, key: &str) -> Result<usize> {
    plan.by_key.get(key).copied().ok_or_else(|| {
        Error::new(
            ErrorKind::Store,
            format!("the run has a node `{key}`, but graph `{}` does not", plan.name),
        )
    })
}
