//! Keeps the cases in `NAME.test.json` true to a graph that is renamed.

use superstep_connect::Reads;
use superstep_core::schema::Schema;
use superstep_core::{Address, Json};

use super::field::respelt;
use super::marks::Marked;
use super::{Project, tests_file};
use crate::code::{Language, has_word};
use crate::model::{Graph, Node};
use crate::{Bundle, edit};

fn items<'a>(parent: &'a mut Json, key: &str) -> impl Iterator<Item = &'a mut Json> + use<'a> {
    parent.get_mut(key).and_then(Json::as_array_mut).into_iter().flatten()
}

fn assertions(tests: &mut Json) -> impl Iterator<Item = &mut Json> {
    items(tests, "cases")
        .filter_map(|case| case.get_mut("expect"))
        .flat_map(|it| items(it, "assert"))
}

/// Each graph that a bundle's root runs, with what comes before its nodes' names in a test's paths.
fn graphs_by_path(bundle: &Bundle) -> Vec<(String, &Graph)> {
    // A graph that contains itself has no end of paths.
    const MOST: usize = 10_000;
    let mut found = Vec::from_iter(bundle.root_graph().map(|root| (String::new(), root)));
    let mut next = 0;
    while let Some((path, graph)) = found.get(next).cloned().filter(|_| next < MOST) {
        let used = graph
            .nodes
            .values()
            .flat_map(|node| files_by_path(node, format!("{path}{}/", node.name)));
        found.extend(
            used.filter_map(|(path, file)| Some((path, graph.used(file, bundle.graphs())?))),
        );
        next += 1;
    }
    found
}

/// Tests name nodes as journals do: all of an agent's tools run in its one node `tools`.
fn files_by_path(node: &Node, path: String) -> Vec<(String, &str)> {
    let in_tools = if node.kind == "tools" { path.clone() } else { format!("{path}tools/") };
    let body =
        node.behaviour.as_ref().and_then(|kind| kind.subgraph()).map(|file| (path.clone(), file));
    let graphs = node.tool_graphs().map(|used| (in_tools.clone(), used.path));
    let tools = node.inline.values().flat_map(|tool| files_by_path(tool, in_tools.clone()));
    let agents = node.agents.values().flat_map(|agent| match &*node.kind {
        "deep_agent" => files_by_path(agent, in_tools.clone()),
        _ => files_by_path(agent, format!("{path}{}/", agent.name)),
    });
    body.into_iter().chain(graphs).chain(tools).chain(agents).collect()
}

pub(super) fn rename_node(project: &mut Project, file: &str, old: &str, new: &str) {
    let mut users = project.with_users([file.to_owned()]);
    users.retain(|user| old != new && project.tests.contains_key(user));
    for user in users {
        let bundle = project.bundle(&user);
        let (graphs, mut doubts) = (graphs_by_path(&bundle), Vec::new());
        let Some(tests) = project.tests.get_mut(&user) else { continue };
        for (path, _) in graphs.iter().filter(|(_, graph)| graph.file == file) {
            let is_shared = graphs
                .iter()
                .any(|(at, it)| at == path && it.file != file && it.nodes.contains_key(old));
            let (path, mut renamed) = (format!("{path}{old}"), tests.clone());
            match superstep::testing::rename_node(&mut renamed, &path, new) {
                true if is_shared => {
                    doubts.push(format!("`{path}` may be the node of that name in another tool"))
                }
                _ => *tests = renamed,
            }
        }
        for assertion in assertions(tests) {
            if user == file {
                edit::rename::in_assertion(assertion, old, new);
            }
            let quotes = |text: &&str| {
                ["'", "\"", "/"].iter().any(|lead| text.contains(&format!("{lead}{old}")))
            };
            let text = assertion.as_str().filter(quotes).filter(|text| has_word(text, old));
            doubts
                .extend(text.map(|text| format!("the assertion `{text}` has `{old}` in a string")));
        }
        project.left.extend(doubts.into_iter().map(|message| (tests_file(&user), None, message)));
    }
}

/// Lists a graph's test file if it names any of these nodes, which have moved to another graph.
pub(super) fn note_moved(project: &mut Project, file: &str, nodes: &[String]) {
    let text = project.tests.get(file).map(Json::to_string).unwrap_or_default();
    if let Some(node) = nodes.iter().find(|node| has_word(&text, node)) {
        let message = format!(
            "its cases name `{node}`, which is now in the subgraph; save them again from a run"
        );
        project.left.push((tests_file(file), None, message));
    }
}

fn node_at<'a>(graphs: &[(String, &'a Graph)], path: &str) -> Option<&'a Node> {
    graphs.iter().find_map(|(at, graph)| graph.nodes.get(path.strip_prefix(at)?))
}

/// `marked` is the tested graph, with the field marked.
pub(super) fn rename_field(project: &mut Project, marked: &Bundle, field: Marked<'_>) {
    let (Some(graph), Some(tests)) = (marked.root_graph(), project.tests.get_mut(marked.root()))
    else {
        return;
    };
    let in_key = |parent: &mut Json, key: &str, schema: &Schema| {
        parent.get_mut(key).into_iter().for_each(|value| field.in_value(value, schema));
    };
    let graphs = graphs_by_path(marked);
    let node = |item: &Json| node_at(&graphs, item["node"].as_str()?);
    let (mut doubts, mut recorded) = (Vec::new(), Vec::new());
    for case in items(tests, "cases") {
        in_key(case, "input", &graph.input.schema);
        in_key(case, "state", &graph.state.schema);
        for answer in items(case, "answers") {
            let asked = node(answer).map(|node| node.output.schema.clone());
            in_key(answer, "answer", &asked.unwrap_or_default());
        }
        for edit in items(case, "edits") {
            let edited =
                Address::from(edit["of"].as_str().or(edit["graph"].as_str()).unwrap_or_default())
                    .node_path();
            let Some((_, edited)) =
                graphs.iter().find(|(at, _)| at.trim_end_matches('/') == edited)
            else {
                continue;
            };
            in_key(edit, "state", &edited.state.schema);
            for input in items(edit, "inputs") {
                in_key(input, "value", &edited.sent_by(input["from"].as_str().unwrap_or_default()));
            }
        }
        if let Some(expect) = case.get_mut("expect") {
            in_key(expect, "output", &graph.output.schema);
            in_key(expect, "state", &graph.state.schema);
            for step in items(expect, "steps") {
                in_key(step, "output", &node(step).map(Node::sends).unwrap_or_default());
            }
        }
        // What was sent to the outside, and what came back, is a record of what happened.
        if has_word(&case["calls"].to_string(), field.old) {
            recorded.push(case["name"].to_string());
        }
    }
    if !recorded.is_empty() {
        let (cases, old) = (recorded.join(", "), field.old);
        doubts.push(format!("the recorded calls of {cases} still have `{old}`"));
    }
    for assertion in assertions(tests) {
        let Json::String(text) = assertion else { continue };
        let reads: Reads = Language::Expression.reads(text).unwrap_or_default();
        let site = graph.site(&[]);
        let terms = Language::Expression.terms(text, &|name| match name {
            "input" => Some(graph.input.schema.clone()),
            "output" => Some(graph.output.schema.clone()),
            _ => site.declared(name, &reads),
        });
        let (renamed, is_sure) = respelt(field, text, &terms, &Schema::any());
        doubts.extend(
            (!is_sure).then(|| format!("the assertion `{renamed}` may still read `{}`", field.old)),
        );
        *text = renamed;
    }
    project
        .left
        .extend(doubts.into_iter().map(|message| (tests_file(marked.root()), None, message)));
}
