//! Proves that two nodes of a DAG never both run.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::model::{Graph, Link, Route};

/// A point at which a run takes exactly one way.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Choice<'a> {
    /// The branch with this index; a way is the target of an arm.
    Branch(usize),
    /// Whether this node succeeds.
    Outcome(&'a str),
}

impl Choice<'_> {
    fn ways(self, graph: &Graph) -> usize {
        let Self::Branch(index) = self else { return 2 };
        let branch = &graph.branches[index];
        BTreeSet::from_iter(branch.cases.iter().map(|case| &case.to).chain(&branch.otherwise)).len()
    }
}

/// For each choice that must be made before a node can run, the ways that lead to it.
type Needs<'a> = BTreeMap<Choice<'a>, BTreeSet<&'a str>>;

pub(super) struct Exclusions<'a>(HashMap<&'a str, Needs<'a>>);

impl<'a> Exclusions<'a> {
    /// `order` has every node after its sources.
    pub(super) fn new(graph: &'a Graph, links: &[Link<'a>], order: &[&'a str]) -> Self {
        let mut incoming: HashMap<&str, Vec<&Link<'a>>> = HashMap::new();
        links.iter().for_each(|link| incoming.entry(link.to).or_default().push(link));
        let can_fail = BTreeSet::from_iter(graph.error_edges.iter().map(|(_, edge)| &*edge.from));
        let mut known: HashMap<&str, Needs<'a>> = HashMap::new();
        for node in order {
            let links = incoming.remove(node).unwrap_or_default();
            // A link without control starts a node only if the node has no other sort.
            let is_controlled = links.iter().any(|link| link.carries_control);
            let starts = links.iter().filter(|link| link.carries_control || !is_controlled);
            let needs = starts.map(|link| {
                let mut needs = known.get(link.from).cloned().unwrap_or_default();
                if let Route::Arm(index) = link.route
                    && !graph.branches[index].multi
                {
                    needs.insert(Choice::Branch(index), [link.to].into());
                }
                if can_fail.contains(link.from) && link.carries_control {
                    let way = if link.route == Route::Error { "failed" } else { "succeeded" };
                    needs.insert(Choice::Outcome(link.from), [way].into());
                }
                needs
            });
            let mut needs = needs.reduce(either).unwrap_or_default();
            // Once every way has met again, the choice says nothing more.
            needs.retain(|choice, ways| ways.len() < choice.ways(graph));
            known.insert(node, needs);
        }
        Self(known)
    }

    pub(super) fn never_both(&self, one: &str, other: &str) -> bool {
        self.0[one].iter().any(|(choice, ways)| {
            self.0[other].get(choice).is_some_and(|others| ways.is_disjoint(others))
        })
    }
}

/// What is needed to reach a node by one link or by another.
fn either<'a>(mut one: Needs<'a>, other: Needs<'a>) -> Needs<'a> {
    one.retain(|choice, ways| other.get(choice).inspect(|more| ways.extend(*more)).is_some());
    one
}
