//! A compiled graph: names resolved to indices, and each pair of nodes joined by one link.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Walker};
use superstep_core::schema::{Schema, Type};
use superstep_core::{Json, Payload};

use super::draft::{Draft, DraftBranch, Hooks, START_INDEX};
use super::{Decide, Mapping, Mode, Source};
use crate::node::Spec;
use crate::state::StateSpec;

pub(crate) struct Plan {
    pub(crate) name: String,
    pub(crate) mode: Mode,
    pub(crate) max_steps: u32,
    /// Whether a node is settled as soon as it finishes, rather than with its whole wave.
    pub(crate) eager: bool,
    pub(crate) internal: bool,
    pub(crate) state: Option<StateSpec>,
    pub(crate) nodes: Vec<PlanNode>,
    pub(crate) by_key: HashMap<String, usize>,
    /// How many data links there are, each with a slot for the value waiting on it.
    pub(crate) slots: usize,
    /// Whether a retry must continue inside a nested graph, which takes a journal.
    pub(crate) retries_nested: bool,
    pub(super) shape: OnceLock<Payload>,
}

pub(crate) struct PlanNode {
    pub(crate) key: String,
    pub(crate) spec: Spec,
    pub(crate) hooks: Hooks,
    pub(crate) statics: Vec<(String, Json)>,
    /// The data links that come in, in edge order. Their slots are consecutive.
    pub(crate) inputs: Vec<Input>,
    pub(crate) first_slot: usize,
    pub(crate) links: Vec<PlanLink>,
    pub(crate) branches: Vec<DraftBranch>,
    pub(crate) reachable: bool,
    /// How many links come in from reachable nodes.
    pub(crate) predecessors: u32,
    /// Whether any link that comes in carries control.
    pub(crate) controlled: bool,
    /// In a DAG, the length of the longest path from `start`.
    pub(crate) depth: u32,
    /// Whether its input is built from mappings or constants.
    pub(crate) mapped: bool,
    /// Whether the barrier needs its whole output.
    pub(crate) needs_value: bool,
    /// Whether it has error edges.
    pub(crate) diverts: bool,
}

pub(crate) struct Input {
    pub(crate) source: usize,
    pub(crate) mappings: Vec<Mapping>,
}

#[derive(Clone, Copy)]
pub(crate) struct PlanLink {
    pub(crate) target: usize,
    pub(crate) data: Carries,
    pub(crate) control: Carries,
    /// Whether it carries the source's failure.
    pub(crate) on_error: bool,
    /// Which of the target's inputs this is, if it carries data.
    pub(crate) input: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Carries {
    Never,
    IfChosen,
    Always,
}

/// Which way a settled node's output goes.
#[derive(Clone, Copy)]
pub(crate) enum Route<'a> {
    /// Down its edges, and to these targets of its branches, which are sorted.
    Chosen(&'a [usize]),
    /// Down its error edges.
    Diverted,
}

impl PlanLink {
    pub(crate) fn sends(self, route: Route<'_>) -> bool {
        self.carries(self.data, route)
    }

    pub(crate) fn starts(self, route: Route<'_>) -> bool {
        self.carries(self.control, route)
    }

    fn carries(self, what: Carries, route: Route<'_>) -> bool {
        match (route, what) {
            (Route::Diverted, _) => self.on_error,
            (Route::Chosen(chosen), Carries::IfChosen) => {
                chosen.binary_search(&self.target).is_ok()
            }
            (Route::Chosen(_), what) => what == Carries::Always,
        }
    }

    fn to(target: usize) -> Self {
        Self { target, data: Carries::Never, control: Carries::Never, on_error: false, input: 0 }
    }

    fn has_slot(self) -> bool {
        self.data != Carries::Never || self.on_error
    }
}

impl Carries {
    fn always_if(flag: bool) -> Self {
        if flag { Self::Always } else { Self::Never }
    }
}

impl Plan {
    /// Works on any draft, so that checks can use it; only a checked one may be run.
    pub(super) fn new(draft: &Draft) -> Self {
        let mut nodes: Vec<PlanNode> =
            (0..draft.nodes.len()).map(|index| PlanNode::new(draft, index)).collect();
        connect(draft, &mut nodes);
        let mut slots = 0;
        for node in &mut nodes {
            node.first_slot = slots;
            slots += node.inputs.len();
            node.mapped |= node.inputs.iter().any(|input| !input.mappings.is_empty());
            node.needs_value |=
                node.branches.iter().any(|branch| !matches!(branch.decide, Decide::Stream(_)));
        }
        measure(draft, &mut nodes);
        let retries = |spec: &Spec| {
            spec.nested.iter().any(|plan| plan.retries_nested || spec.retry.is_some())
        };
        let default_steps = u32::try_from(nodes.len() - 2).unwrap_or(u32::MAX).saturating_add(10);
        Self {
            name: draft.name.clone(),
            mode: draft.mode,
            max_steps: draft.max_steps.unwrap_or(default_steps),
            eager: draft.eager && draft.mode != Mode::Pregel,
            internal: draft.internal,
            state: draft.state.clone(),
            by_key: draft.nodes.keys().cloned().zip(0..).collect(),
            slots,
            retries_nested: nodes.iter().any(|node| retries(&node.spec)),
            nodes,
            shape: OnceLock::new(),
        }
    }

    pub(crate) fn is_dag(&self) -> bool {
        self.mode != Mode::Pregel
    }

    /// The node at a path such as `review/approve`.
    pub(crate) fn find(&self, path: &str) -> Option<&PlanNode> {
        let own = |key: &str| {
            self.by_key.get(key).filter(|index| **index > 1).map(|index| &self.nodes[*index])
        };
        own(path).or_else(|| {
            path.match_indices('/').find_map(|(at, _)| {
                own(&path[..at])?.spec.nested.iter().find_map(|plan| plan.find(&path[at + 1..]))
            })
        })
    }

    /// The graph with this name that runs in the node at `path`; the root if the path is empty.
    pub(crate) fn find_graph<'a>(
        self: &'a Arc<Self>,
        path: &str,
        name: &str,
    ) -> Option<&'a Arc<Self>> {
        if path.is_empty() {
            return Some(self);
        }
        self.find(path)?.spec.nested.iter().find(|plan| plan.name == name)
    }
}

impl PlanNode {
    /// Whether it is sure to give `what` whenever it runs.
    pub(super) fn always(&self, what: Carries) -> bool {
        what == Carries::Always && !self.diverts
    }

    /// Whether an attempt may be followed by something else, so that its streams must be whole.
    pub(crate) fn can_recover(&self) -> bool {
        self.spec.retry.is_some() || self.diverts
    }

    fn new(draft: &Draft, index: usize) -> Self {
        let node = &draft.nodes[index];
        Self {
            key: draft.key(index).to_owned(),
            spec: node.spec.clone(),
            hooks: node.hooks.clone(),
            statics: node.statics.clone(),
            inputs: Vec::new(),
            first_slot: 0,
            links: Vec::new(),
            branches: Vec::new(),
            reachable: false,
            diverts: false,
            predecessors: 0,
            controlled: false,
            depth: 0,
            mapped: !node.statics.is_empty(),
            needs_value: node.hooks.remembered || !node.hooks.after.is_empty(),
        }
    }
}

/// Folds edges and branches into one link for each pair of nodes.
fn connect(draft: &Draft, nodes: &mut [PlanNode]) {
    let mut known = HashMap::new();
    let mut add = |nodes: &mut [PlanNode], from: usize, new: PlanLink, mappings: &[Mapping]| {
        let (to, links) = (new.target, &mut nodes[from].links);
        let position = *known.entry((from, to)).or_insert_with(|| {
            links.push(PlanLink::to(to));
            links.len() - 1
        });
        let old = links[position];
        let (data, control) = (old.data.max(new.data), old.control.max(new.control));
        let mut link = PlanLink { data, control, on_error: old.on_error || new.on_error, ..old };
        if link.has_slot() && !old.has_slot() {
            let mappings =
                mappings.iter().map(|mapping| resolve(mapping, &nodes[from].spec.output)).collect();
            link.input = nodes[to].inputs.len();
            nodes[to].inputs.push(Input { source: from, mappings });
        }
        nodes[to].controlled |= link.control != Carries::Never || link.on_error;
        nodes[from].diverts |= link.on_error;
        nodes[from].links[position] = link;
    };
    for edge in &draft.edges {
        let (data, control) = (Carries::always_if(edge.data), Carries::always_if(edge.control));
        let link = PlanLink { data, control, on_error: edge.on_error, ..PlanLink::to(edge.to) };
        add(nodes, edge.from, link, &edge.mappings);
    }
    let data = if draft.mode == Mode::Workflow { Carries::Never } else { Carries::IfChosen };
    for branch in &draft.branches {
        for target in &branch.targets {
            add(
                nodes,
                branch.from,
                PlanLink { data, control: Carries::IfChosen, ..PlanLink::to(*target) },
                &[],
            );
        }
        nodes[branch.from].branches.push(branch.clone());
    }
}

/// Lets a mapping pass over a field that its source declares optional.
fn resolve(mapping: &Mapping, source: &Schema) -> Mapping {
    let Source::Path { path, .. } = &mapping.from else { return mapping.clone() };
    let parents = std::iter::once(0).chain(path.match_indices('.').map(|(at, _)| at));
    let optional = parents.zip(path.split('.')).any(|(end, field)| {
        source.at(&path[..end]).is_ok_and(|parent| match parent.shape() {
            Type::Record(record) => record.fields.get(field).is_some_and(|field| !field.required),
            _ => false,
        })
    });
    Mapping { to: mapping.to.clone(), from: Source::Path { path: path.clone(), optional } }
}

pub(super) fn digraph(draft: &Draft) -> DiGraph<(), (), usize> {
    let mut graph = DiGraph::default();
    for _ in &draft.nodes {
        graph.add_node(());
    }
    graph.extend_with_edges(draft.connections());
    graph
}

/// Works out which nodes can run, what each waits for, and its depth.
fn measure(draft: &Draft, nodes: &mut [PlanNode]) {
    let graph = digraph(draft);
    for node in Dfs::new(&graph, NodeIndex::new(START_INDEX)).iter(&graph) {
        nodes[node.index()].reachable = true;
    }
    // A graph with a cycle is not a DAG, and has no use for depths or counts.
    for node in petgraph::algo::toposort(&graph, None).unwrap_or_default() {
        let PlanNode { reachable: true, depth, .. } = nodes[node.index()] else { continue };
        for link in nodes[node.index()].links.clone() {
            let target = &mut nodes[link.target];
            target.predecessors += 1;
            target.depth = target.depth.max(depth + 1);
        }
    }
}
