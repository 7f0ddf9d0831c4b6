//! Moves some nodes of a graph into a new graph, and runs that in their place.

mod cut;

use std::collections::BTreeSet;

use serde_json::json;
use superstep_core::Json;

use super::files::{graph_file, path_between};
use super::{Leftover, Project, cases, new_among};
use crate::edit::{self, Edit, Edited, Object, Selected, entries, list_at, object_at};
use crate::model::{END, Graph, START};
use crate::{Document, EditError};
use cut::{Cut, Entry, Exit};

impl Project {
    /// Moves `nodes` of `file` to a graph called `name` beside it. It is refused, with the reason,
    /// if they cannot do without the rest, or if it causes any problem.
    pub fn extract(&mut self, file: &str, nodes: &[String], name: &str) -> Edited<Vec<Leftover>> {
        let (path, name) = graph_file(name)?;
        let inner_file = crate::bundle::relative_to(file, &path);
        self.require_free(&inner_file)?;
        let (bundle, written) = (self.bundle(file), self.document(file)?.clone());
        let (Some(graph), Json::Object(whole)) = (bundle.root_graph(), written.json()) else {
            return Ok(Vec::new());
        };
        let nodes = Vec::from_iter(graph.nodes.keys().filter(|it| nodes.contains(it)).cloned());
        let cut = Cut::new(graph, whole, &nodes)?;
        let files = BTreeSet::from([file.to_owned(), inner_file.clone()]);
        let before = self.problems(&BTreeSet::from([file.to_owned()]));

        let mut inner =
            edit::fragment(whole, &Selected { nodes: nodes.clone(), notes: Vec::new() });
        inner.insert("name".into(), name.into());
        let constants = wire_inside(&mut inner, whole, graph, &cut)?;
        let inner = Document::from_json(inner.into()).relocated(file, &inner_file, |file| file);
        let body = json!({ "kind": "subgraph", "graph": path_between(file, &inner_file), "static": constants });
        self.graphs.insert(inner_file, inner);
        self.rewrite(file, |outer| replace(outer, &cut, name, body))?;

        // A warning counts too: a path that has become shorter can make a node run twice.
        if let Some(problem) = new_among(self.problems(&files), before).first() {
            let subject =
                problem.node.as_ref().map(|node| format!("at `{node}`, ")).unwrap_or_default();
            return Err(EditError::new(format!(
                "these nodes do not work apart from the rest: {subject}{}",
                problem.message
            )));
        }
        cases::note_moved(self, file, &nodes);
        self.watching(&BTreeSet::new(), |_| Ok(()))
    }
}

/// Connects the new graph's `start` and `end`, and returns the constants that stay outside it.
fn wire_inside(inner: &mut Object, whole: &Object, graph: &Graph, cut: &Cut<'_>) -> Edited<Json> {
    let mut constants = Json::Null;
    let leaves = |link: &Json| link["from"].as_str().is_some_and(|from| cut.has(from));
    let section = |key: &str| whole.get(key).and_then(Json::as_array).into_iter().flatten();
    let input = match cut.entry {
        Entry::Node(name) => {
            list_at(inner, "edges")?.insert(0, json!({ "from": START, "to": name }));
            // They fill fields beside the mappings of the edges that now end at the subgraph.
            constants = inner["nodes"][name].get_mut("static").map(Json::take).unwrap_or_default();
            graph.received_by(name)
        }
        Entry::Source(source) => {
            let first = section("edges").filter(|it| {
                it["from"] == source && it["to"].as_str().is_some_and(|to| cut.has(to))
            });
            let first = first.cloned().map(|mut edge| {
                edge["from"] = START.into();
                edge
            });
            list_at(inner, "edges")?.splice(0..0, first);
            graph.sent_by(source)
        }
    };
    match cut.exit {
        Exit::Node(name) => list_at(inner, "edges")?.push(json!({ "from": name, "to": END })),
        Exit::Target(target) => {
            let to_end = |name: &mut Json| {
                if name == target {
                    *name = END.into();
                }
            };
            let last = section("edges").filter(|edge| leaves(edge) && edge["to"] == target);
            list_at(inner, "edges")?.extend(last.cloned());
            entries(inner, "edges").filter_map(|edge| edge.get_mut("to")).for_each(to_end);
            inner.insert(
                "branches".into(),
                section("branches").filter(|it| leaves(it)).cloned().collect(),
            );
            for branch in entries(inner, "branches") {
                branch.get_mut("else").into_iter().for_each(to_end);
                entries(branch, "cases").filter_map(|case| case.get_mut("to")).for_each(to_end);
            }
        }
    }
    inner.insert("input".into(), json!(graph.reference_to(&input).filter(|it| it != "any")));
    if !edit::flow::looping(inner).is_empty() {
        inner.insert(
            "max_steps".into(),
            json!(graph.max_steps.or(Some(graph.nodes.len() as u32 + 10))),
        );
    }
    // The input's type, and the state that the added branches read, may not have been copied.
    inner.insert("types".into(), whole.get("types").cloned().unwrap_or_default());
    inner.shift_remove("state");
    edit::keep_state(inner, whole.get("state").unwrap_or(&Json::Null));
    edit::types::prune(inner, []);
    Ok(constants)
}

/// Puts one node in the place of those that were cut out.
fn replace(outer: &mut Object, cut: &Cut<'_>, name: &str, body: Json) -> Edited {
    let (kept, is_taken) =
        (cut.last(), |name: &str| outer["nodes"].get(name).is_some() && !cut.has(name));
    let name = edit::nodes::free_name(name, |name| is_taken(name) || [START, END].contains(&name));
    let is_inside = |end: &Json| end.as_str().is_some_and(|name| cut.has(name));
    let enter = |to: &mut Json| {
        if is_inside(to) {
            *to = kept.into();
        }
    };
    let stays = |link: &Json| {
        !is_inside(&link["from"]) || matches!(cut.exit, Exit::Node(last) if link["from"] == last)
    };

    let edges = list_at(outer, "edges")?;
    edges.retain(|edge| {
        stays(edge) && (matches!(cut.entry, Entry::Node(_)) || !is_inside(&edge["to"]))
    });
    if let Entry::Source(source) = cut.entry {
        edges.push(json!({ "from": source, "to": kept }));
    }
    if let Exit::Target(target) = cut.exit {
        edges.push(json!({ "from": kept, "to": target }));
    }
    entries(outer, "edges").filter_map(|edge| edge.get_mut("to")).for_each(enter);
    list_at(outer, "branches")?.retain(stays);
    for branch in entries(outer, "branches") {
        branch.get_mut("else").into_iter().for_each(enter);
        entries(branch, "cases").filter_map(|case| case.get_mut("to")).for_each(enter);
    }
    for key in crate::model::INTERRUPT_LISTS {
        list_at(outer, key)?.retain(|node| !is_inside(node));
    }
    for node in cut.nodes.iter().filter(|node| *node != kept) {
        edit::apply(outer, &Edit::DeleteNode { name: node.clone() })?;
    }
    // Renaming the last node carries along whatever reads its output.
    object_at(outer, "nodes")?.insert(kept.into(), body);
    edit::rename::node(outer, kept, &name)
}
