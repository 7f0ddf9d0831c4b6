//! Keeps the cases in `NAME.test.json` true to a graph that is renamed.

use superstep_connect::Reads;
use superstep_core::Json;
use superstep_core::schema::Schema;

use super::field::respelt;
use super::marks::Marked;
use super::{Project, tests_file};
use crate::code::{Language, has_word};
use crate::model::Node;
use crate::{Bundle, edit};

fn items<'a>(parent: &'a mut Json, key: &str) -> impl Iterator<Item = &'a mut Json> + use<'a> {
    parent.get_mut(key).and_then(Json::as_array_mut).into_iter().flatten()
}

fn assertions(tests: &mut Json) -> impl Iterator<Item = &mut Json> {
    items(tests, "cases")
        .filter_map(|case| case.get_mut("expect"))
        .flat_map(|it| items(it, "assert"))
}

/// The node paths, each ending in `/`, at which a bundle's root runs `file`.
fn paths_to(bundle: &Bundle, file: &str) -> Vec<String> {
    const MOST: usize = 10_000;
    let (mut found, mut pending) =
        (Vec::new(), Vec::from_iter(bundle.root_graph().map(|it| (it, String::new()))));
    // A graph that contains itself has no end of paths.
    for _ in 0..MOST {
        let Some((graph, path)) = pending.pop() else { break };
        for node in graph.nodes.values() {
            for used in node.graph_uses() {
                let tool = used.tool.map(|tool| format!("{tool}/")).unwrap_or_default();
                let inner = graph.used(used.path, bundle.graphs());
                pending.extend(inner.map(|inner| (inner, format!("{path}{}/{tool}", node.name))));
            }
        }
        found.extend((graph.file == file).then_some(path));
    }
    found
}

pub(super) fn rename_node(project: &mut Project, file: &str, old: &str, new: &str) {
    for user in project.with_users([file.to_owned()]) {
        let paths = if project.tests.contains_key(&user) {
            paths_to(&project.bundle(&user), file)
        } else {
            continue;
        };
        let Some(tests) = project.tests.get_mut(&user) else { continue };
        for path in paths {
            let _ = path; // PENDING
        }
        let mut doubts = Vec::new();
        for assertion in assertions(tests) {
            if user == file {
                edit::rename::in_assertion(assertion, old, new);
            }
            let quotes = |text: &&str| {
                ["'", "\"", "/"].iter().any(|lead| text.contains(&format!("{lead}{old}")))
            };
            let text =
                assertion.as_str().filter(quotes).filter(|text| old != new && has_word(text, old));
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

fn node_at<'a>(bundle: &'a Bundle, path: &Json) -> Option<&'a Node> {
    let path = path.as_str()?;
    let (parent, name) = path.rsplit_once('/').unwrap_or(("", path));
    bundle.graphs().get(bundle.graph_at(parent)?)?.nodes.get(name)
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
    let sent = |path: &Json| node_at(marked, path).map(Node::sends).unwrap_or_default();
    let mut doubts = Vec::new();
    for case in items(tests, "cases") {
        in_key(case, "input", &graph.input.schema);
        in_key(case, "state", &graph.state.schema);
        for answer in items(case, "answers") {
            let asked = node_at(marked, &answer["node"]).map(|node| node.output.schema.clone());
            in_key(answer, "answer", &asked.unwrap_or_default());
        }
        for edit in
            items(case, "edits").filter(|edit| edit["graph"].as_str().is_none_or(str::is_empty))
        {
            in_key(edit, "state", &graph.state.schema);
            items(edit, "inputs")
                .for_each(|input| in_key(input, "value", &sent(&input["from"].clone())));
        }
        if let Some(expect) = case.get_mut("expect") {
            in_key(expect, "output", &graph.output.schema);
            in_key(expect, "state", &graph.state.schema);
            items(expect, "steps")
                .for_each(|step| in_key(step, "output", &sent(&step["node"].clone())));
        }
        // What was sent to the outside, and what came back, is a record of what happened.
        if has_word(&case["calls"].to_string(), field.old) {
            doubts.push(format!(
                "the recorded calls of the case {} still have `{}`",
                case["name"], field.old
            ));
        }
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
