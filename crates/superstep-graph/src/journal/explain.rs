//! Why a node has not run.

use std::collections::BTreeMap;

use serde::Serialize;

use super::GraphCheckpoint;
use crate::{Mode, Shape};

/// A node that has heard from some of its sources and waits for the rest.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Wait {
    /// The node.
    pub node: String,
    /// The sources that it has heard from.
    pub has: Vec<String>,
    /// The others.
    pub lacks: Vec<String>,
}

/// A node of a DAG that will not run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Skip {
    /// The node.
    pub node: String,
    /// Each node that could have started it, and why it did not.
    pub because: Vec<(String, SkipCause)>,
}

/// Why a node did not start one that follows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SkipCause {
    /// Its branch went another way.
    NotChosen,
    /// It was skipped itself.
    Skipped,
    /// It failed and took its error edges.
    Failed,
    /// It succeeded, and only an error edge leads from it to the other.
    Succeeded,
}

impl GraphCheckpoint {
    /// The joins that are waiting, and in a DAG any node that is.
    pub fn waits(&self, shape: &Shape) -> Vec<Wait> {
        let is_dag = shape.mode != Mode::Pregel;
        let is_over = |node: &str| self.visited.contains_key(node) || self.skipped.contains(node);
        let sources = sources(shape);
        let waiting = shape.nodes.iter().filter(|node| {
            !self.next.contains(&node.key) && if is_dag { !is_over(&node.key) } else { node.joins }
        });
        let waits = waiting.filter_map(|node| {
            let sources =
                sources.get(&*node.key)?.iter().filter(|(_, link)| is_dag || link.has_value);
            let inbox = self.inbox.get(&node.key);
            let (has, lacks): (Vec<_>, Vec<_>) =
                sources.map(|(from, _)| (*from).to_owned()).partition(|from| {
                    if is_dag {
                        is_over(from)
                    } else {
                        inbox.is_some_and(|it| it.contains_key(from))
                    }
                });
            (!has.is_empty() && !lacks.is_empty()).then(|| Wait {
                node: node.key.clone(),
                has,
                lacks,
            })
        });
        waits.collect()
    }

    /// The nodes that were skipped.
    pub fn skips(&self, shape: &Shape) -> Vec<Skip> {
        let sources = sources(shape);
        let skip = |node: &String| {
            let causes = sources.get(&**node).into_iter().flatten().filter_map(|(from, link)| {
                let cause = match self.visited.get(*from) {
                    None => SkipCause::Skipped,
                    Some(visit) if visit.diverted => SkipCause::Failed,
                    Some(_) if link.is_branch => SkipCause::NotChosen,
                    Some(_) if link.on_error => SkipCause::Succeeded,
                    Some(_) => return None,
                };
                Some(((*from).to_owned(), cause))
            });
            Skip { node: node.clone(), because: causes.collect() }
        };
        self.skipped.iter().map(skip).collect()
    }
}

#[derive(Default)]
struct Link {
    has_value: bool,
    is_branch: bool,
    on_error: bool,
}

/// What leads to each node, by target and then source.
fn sources(shape: &Shape) -> BTreeMap<&str, BTreeMap<&str, Link>> {
    let mut sources = BTreeMap::<&str, BTreeMap<&str, Link>>::new();
    for edge in &shape.edges {
        let link = sources.entry(&edge.to).or_default().entry(&edge.from).or_default();
        (link.has_value, link.on_error) = (edge.data || edge.on_error, edge.on_error);
    }
    for branch in &shape.branches {
        for target in &branch.targets {
            let link = sources.entry(target).or_default().entry(&branch.from).or_default();
            (link.has_value, link.is_branch) = (true, true);
        }
    }
    sources
}
