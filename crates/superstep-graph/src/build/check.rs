//! Finds every problem in a graph's structure.

use std::collections::HashSet;
use std::fmt;

use petgraph::graph::NodeIndex;
use petgraph::visit::{Dfs, Reversed, Walker};
use serde::Serialize;

use super::draft::{Draft, END_INDEX, START_INDEX};
use super::plan::digraph;
use super::{Carries, Mode, Plan, check_inputs};

/// Something wrong with a graph, or that looks it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Problem {
    /// Whether it stops the graph compiling.
    pub severity: Severity,
    /// Names a sort of problem that an editor can offer to fix: `cycle` or `uneven_arms`.
    pub code: Option<&'static str>,
    /// What is wrong.
    pub message: String,
    /// The key of the node it concerns.
    pub node: Option<String>,
    /// The source and target of the edge it concerns.
    pub edge: Option<(String, String)>,
    /// The path in the node's input that it concerns.
    pub field: Option<String>,
}

/// Whether a [`Problem`] stops a graph compiling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// It does.
    Error,
    /// It does not, but the graph may not do what was meant.
    Warning,
}

impl Problem {
    pub(super) fn error(message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            code: None,
            message: message.into(),
            node: None,
            edge: None,
            field: None,
        }
    }

    fn warning(message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(message) }
    }

    fn coded(self, code: &'static str) -> Self {
        Self { code: Some(code), ..self }
    }

    pub(super) fn on_node(self, key: &str) -> Self {
        Self { node: Some(key.to_owned()), ..self }
    }

    pub(super) fn on_edge(self, from: &str, to: &str) -> Self {
        Self { edge: Some((from.to_owned(), to.to_owned())), ..self }
    }

    pub(super) fn on_field(self, path: &str) -> Self {
        Self { field: Some(path.to_owned()), ..self }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.edge, &self.node) {
            (Some((from, to)), _) => write!(f, "edge `{from}` → `{to}`: ")?,
            (None, Some(node)) => write!(f, "node `{node}`: ")?,
            (None, None) => {}
        }
        f.write_str(&self.message)
    }
}

pub(super) fn problems(draft: &Draft) -> Vec<Problem> {
    let plan = Plan::new(draft);
    let mut problems = draft.mistakes.clone();
    check_settings(draft, &mut problems);
    check_connections(draft, &mut problems);
    check_paths(draft, &plan, &mut problems);
    if plan.is_dag() {
        check_cycles(draft, &mut problems);
    } else {
        check_uneven_arms(&plan, &mut problems);
    }
    check_inputs::check(&plan, &mut problems);
    problems
}

fn check_settings(draft: &Draft, problems: &mut Vec<Problem>) {
    match (draft.mode, draft.max_steps) {
        (Mode::Pregel, Some(0)) => problems.push(Problem::error("max_steps must be at least 1")),
        (Mode::Dag | Mode::Workflow, Some(_)) => {
            problems
                .push(Problem::error("max_steps is for Pregel graphs; a DAG has no step limit"));
        }
        _ => {}
    }
    for (key, node) in &draft.nodes {
        if let Some(why) = &node.spec.broken {
            problems.push(Problem::error(why.message().replace('\n', "\n  ")).on_node(key));
        }
        if node.spec.retry.is_some_and(|retry| retry.attempts == 0) {
            problems.push(Problem::error("retry needs at least 1 attempt").on_node(key));
        }
    }
}

fn check_connections(draft: &Draft, problems: &mut Vec<Problem>) {
    let mut report = |(from, to), message: &str| {
        problems.push(Problem::error(message).on_edge(draft.key(from), draft.key(to)));
    };
    for ends in draft.connections() {
        match ends {
            (END_INDEX, _) => report(ends, "nothing can leave `end`"),
            (_, START_INDEX) => report(ends, "nothing can enter `start`"),
            _ => {}
        }
    }
    let mut seen = HashSet::new();
    let diverted: HashSet<_> =
        draft.edges.iter().filter(|edge| edge.on_error).map(|edge| (edge.from, edge.to)).collect();
    for edge in &draft.edges {
        let ends = (edge.from, edge.to);
        // One edge for data and another for control do not repeat each other.
        let kinds = [(edge.data, "data"), (edge.control, "control"), (edge.on_error, "error")];
        if kinds
            .into_iter()
            .filter(|(carried, kind)| *carried && !seen.insert((ends, *kind)))
            .count()
            > 0
        {
            report(ends, "this edge is there twice");
        }
        if edge.on_error && edge.from == START_INDEX {
            report(ends, "`start` cannot fail, so it has no error edge");
        }
        if !edge.mappings.is_empty() && diverted.contains(&ends) {
            report(
                ends,
                "it maps fields, so an error edge cannot join the same two nodes; put a node between",
            );
        }
        if !edge.data && !edge.mappings.is_empty() {
            report(ends, "an edge that carries only control has no fields to map");
        }
    }
    for branch in draft.branches.iter().filter(|branch| branch.targets.is_empty()) {
        problems.push(Problem::error("its branch has no target").on_node(draft.key(branch.from)));
    }
}

fn check_paths(draft: &Draft, plan: &Plan, problems: &mut Vec<Problem>) {
    let leaves = draft.connections().any(|(from, _)| from == START_INDEX);
    let enters = draft.connections().any(|(_, to)| to == END_INDEX);
    if !leaves {
        problems.push(Problem::error("nothing leaves `start`; connect it to the first node"));
    }
    if !enters {
        problems.push(Problem::error("nothing enters `end`; connect the last node to it"));
    }
    if !(leaves && enters) {
        return;
    }
    let graph = digraph(draft);
    let back = Dfs::new(Reversed(&graph), NodeIndex::new(END_INDEX)).iter(Reversed(&graph));
    let leads_to_end: HashSet<usize> = back.map(NodeIndex::index).collect();
    for (index, node) in plan.nodes.iter().enumerate().skip(1) {
        let warning = if !node.reachable {
            "no path from `start` reaches it"
        } else if !leads_to_end.contains(&index) {
            "no path leads from it to `end`, so the run may finish without waiting for it"
        } else {
            continue;
        };
        problems.push(Problem::warning(warning).on_node(&node.key));
    }
}

fn check_cycles(draft: &Draft, problems: &mut Vec<Problem>) {
    let graph = digraph(draft);
    for mut cycle in petgraph::algo::kosaraju_scc(&graph) {
        if cycle.len() > 1 || graph.contains_edge(cycle[0], cycle[0]) {
            cycle.sort();
            let keys: Vec<String> =
                cycle.iter().map(|node| format!("`{}`", draft.key(node.index()))).collect();
            let message =
                format!("a DAG cannot loop, but {} form a cycle; use Pregel mode", keys.join(", "));
            problems
                .push(Problem::error(message).coded("cycle").on_node(draft.key(cycle[0].index())));
        }
    }
}

/// Pregel does not wait: where plain edges of different lengths meet, each arrival counts alone.
fn check_uneven_arms(plan: &Plan, problems: &mut Vec<Problem>) {
    let mut arrival = vec![None; plan.nodes.len()];
    let mut warned = HashSet::new();
    let mut queue = std::collections::VecDeque::from([(START_INDEX, 0)]);
    while let Some((index, step)) = queue.pop_front() {
        for link in plan.nodes[index].links.iter().filter(|link| link.control == Carries::Always) {
            let target = &plan.nodes[link.target];
            match arrival[link.target] {
                None => {
                    arrival[link.target] = Some(step + 1);
                    queue.push_back((link.target, step + 1));
                }
                Some(first)
                    if first != step + 1 && !target.spec.joins && warned.insert(link.target) =>
                {
                    let result = match link.target {
                        END_INDEX => "the run ends with the first to arrive",
                        _ => "it runs once for each",
                    };
                    let message = format!(
                        "paths of different lengths meet here, so {result}; a join waits for all"
                    );
                    problems
                        .push(Problem::warning(message).coded("uneven_arms").on_node(&target.key));
                }
                Some(_) => {}
            }
        }
    }
}
