//! Decides whether some nodes can be a graph of their own, and how they join the rest.

use std::collections::BTreeSet;

use crate::EditError;
use crate::edit::{Edited, Object, flow};
use crate::model::{Graph, Link, Mode, Route, START};
use crate::source::{Source, fields_read};

/// How values come in.
#[derive(Clone, Copy)]
pub(super) enum Entry<'a> {
    /// Every wire from outside ends at this node.
    Node(&'a str),
    /// Every such wire is an edge from this node outside.
    Source(&'a str),
}

/// How they go out.
#[derive(Clone, Copy)]
pub(super) enum Exit<'a> {
    /// Every wire to the outside starts at this node, which has no others.
    Node(&'a str),
    /// Every such wire ends at this node outside.
    Target(&'a str),
}

pub(super) struct Cut<'a> {
    pub(super) nodes: &'a [String],
    pub(super) entry: Entry<'a>,
    pub(super) exit: Exit<'a>,
    /// The nodes that have a wire to the outside.
    leaving: Vec<&'a str>,
}

fn refuse<T>(reason: impl Into<String>) -> Edited<T> {
    Err(EditError::new(reason))
}

fn distinct<'a>(links: &[&Link<'a>], end: impl Fn(&Link<'a>) -> &'a str) -> Vec<&'a str> {
    BTreeSet::from_iter(links.iter().map(|link| end(link))).into_iter().collect()
}

fn listed(names: &[&str]) -> String {
    Vec::from_iter(names.iter().map(|name| format!("`{name}`"))).join(" and ")
}

impl<'a> Cut<'a> {
    pub(super) fn new(graph: &'a Graph, written: &Object, nodes: &'a [String]) -> Edited<Self> {
        let has = |name: &str| nodes.iter().any(|node| node == name);
        let joins = |name: &str| graph.nodes.get(name).is_some_and(|node| node.joins());
        let links = graph.links();
        let entering = Vec::from_iter(links.iter().filter(|it| !has(it.from) && has(it.to)));
        let leaving = Vec::from_iter(links.iter().filter(|it| has(it.from) && !has(it.to)));
        if entering.is_empty() || leaving.is_empty() {
            return refuse("select nodes that have a wire coming in and a wire going out");
        }
        if let Some(link) = leaving.iter().find(|link| link.route == Route::Error) {
            return refuse(format!(
                "the error edge of `{}` would leave the subgraph; select `{}` too",
                link.from, link.to
            ));
        }
        let is_plain = |link: &&Link<'_>| link.route == Route::Edge && link.carries_control;
        let entry =
            match (&distinct(&entering, |it| it.to)[..], &distinct(&entering, |it| it.from)[..]) {
                ([join], _) if joins(join) => {
                    return refuse(format!("the join `{join}` must stay with its sources"));
                }
                ([node], _) => Entry::Node(node),
                (_, [source]) if entering.iter().all(|it| is_plain(it) && !joins(it.to)) => {
                    Entry::Source(source)
                }
                (nodes, _) => {
                    return refuse(format!(
                        "a subgraph has one way in, but wires come in to {}",
                        listed(nodes)
                    ));
                }
            };
        let last = distinct(&leaving, |it| it.from);
        let goes_on_inside = |name: &str| links.iter().any(|it| it.from == name && has(it.to));
        let carries_all = |link: &&Link<'_>| link.carries_data || graph.mode != Mode::Workflow;
        let exit = match (&last[..], &distinct(&leaving, |it| it.to)[..]) {
            ([node], _) if !goes_on_inside(node) => Exit::Node(node),
            ([_, _, ..], [join]) if joins(join) => {
                return refuse(format!("the join `{join}` must stay with its sources"));
            }
            (_, [target]) if leaving.iter().all(carries_all) => Exit::Target(target),
            (_, targets) => {
                return refuse(format!(
                    "a subgraph has one way out, but wires go from {} to {}",
                    listed(&last),
                    listed(targets)
                ));
            }
        };
        let cut = Self { nodes, entry, exit, leaving: last };
        let from_start =
            entering.iter().all(|it| it.from == START && it.map.is_none() && it.carries_data);
        cut.check_reads(graph, from_start)?;
        let on_loop = flow::looping(written);
        cut.check_state(
            graph,
            leaving.iter().any(|it| on_loop.contains(it.from) && on_loop.contains(it.to)),
        )?;
        Ok(cut)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.nodes.iter().any(|node| node == name)
    }

    /// The node whose place the subgraph takes.
    pub(super) fn last(&self) -> &'a str {
        self.leaving[0]
    }

    /// The branches of an exit node stay outside.
    fn takes_along(&self, source: &Source) -> bool {
        let stays = matches!(self.exit, Exit::Node(node) if node == source.owner)
            && source.place.owner().is_none();
        self.has(&source.owner) && !stays
    }

    /// A subgraph has its own `start` and `nodes`.
    fn check_reads(&self, graph: &Graph, gets_the_input: bool) -> Edited {
        for source in &graph.sources {
            let (owner, is_inside) = (&source.owner, self.takes_along(source));
            if is_inside && source.reads.uses(START) && !gets_the_input {
                return refuse(format!(
                    "`{owner}` reads `start`, which in a subgraph is the subgraph's own input"
                ));
            }
            if !is_inside && self.has(owner) && source.reads.uses("input") {
                return refuse(format!(
                    "the branch from `{owner}` reads `input`, which would become the subgraph's"
                ));
            }
            let read = fields_read([source], "nodes");
            let is_output =
                |name: &str| !is_inside && matches!(self.exit, Exit::Node(node) if node == name);
            let mut across =
                graph.nodes.keys().filter(|name| self.has(name) != is_inside && !is_output(name));
            if let Some(name) = across.find(|name| read.includes(name)) {
                return refuse(format!(
                    "`{owner}` reads the output of `{name}`; select both or neither"
                ));
            }
        }
        Ok(())
    }

    /// It has its own state too, which starts afresh each time that it runs.
    fn check_state(&self, graph: &Graph, runs_again: bool) -> Edited {
        let declared = graph.state.schema.fields().into_iter().map(|(name, _)| name);
        for field in graph.state_fields().into_iter().chain(declared) {
            let writes = |node: &&crate::model::Node| {
                node.common.set.contains_key(field) || node.common.append.contains_key(field)
            };
            let user = |inside: bool| {
                let mut nodes = graph.nodes.values().filter(|node| self.has(&node.name) == inside);
                let mut sources =
                    graph.sources.iter().filter(|source| self.takes_along(source) == inside);
                let node = nodes
                    .find(|node| writes(node) || node.may_read_all_state())
                    .map(|node| &node.name);
                node.or_else(|| {
                    Some(&sources.find(|it| fields_read([*it], "state").includes(field))?.owner)
                })
            };
            let Some(inside) = user(true) else { continue };
            if let Some(outside) =
                user(false).filter(|_| graph.nodes.values().any(|node| writes(&node)))
            {
                return refuse(format!(
                    "a subgraph has its own state, but `{inside}` shares `state.{field}` with `{outside}`; select both or neither"
                ));
            }
            if runs_again && graph.nodes.values().any(|node| writes(&node)) {
                return refuse(format!(
                    "these nodes are in a loop, and a subgraph would forget `state.{field}` each time round"
                ));
            }
        }
        Ok(())
    }
}
