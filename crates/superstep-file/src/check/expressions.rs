//! Checks what expressions read against what they can see.

use superstep_core::schema::{Schema, did_you_mean};

use crate::model::{Graph, START};
use crate::place::{Findings, Place};
use crate::source::Source;

pub(super) fn check(graph: &Graph, findings: &mut Findings) {
    check_untyped_answers(graph, findings);
    for source in &graph.sources {
        let visible = graph.site(source.place.keys()).names();
        for unknown in source.reads.unknown(&visible) {
            let message = match unknown {
                "output" => "`output` exists only in `when`, `set` and `append`".to_owned(),
                _ => format!("unknown variable `{unknown}`{}", did_you_mean(unknown, &visible)),
            };
            findings.error(source.place.clone(), message);
        }
        source.reads.paths().for_each(|path| check_path(graph, source, path, findings));
    }
}

/// Any text is true to a condition, "no" included.
fn check_untyped_answers(graph: &Graph, findings: &mut Findings) {
    let is_bare = |when: &str| {
        matches!(Vec::from_iter(when.split_whitespace())[..], ["output"] | ["not", "output"])
    };
    for branch in graph.branches.iter().filter(|it| it.cases.iter().any(|case| is_bare(&case.when)))
    {
        let source = graph.nodes.get(&branch.from);
        if source.is_some_and(|node| node.kind == "ask" && node.output.schema.is_any()) {
            let message = "a branch tests this answer, and the text \"no\" would count as true; make this `boolean`";
            findings.warning(Place::node(&branch.from).at("output"), message);
        }
    }
}

fn check_path(graph: &Graph, source: &Source, path: &[String], findings: &mut Findings) {
    let keys: Vec<&str> = path.iter().map(String::as_str).collect();
    let (schema, fields): (Schema, _) = match &keys[..] {
        ["nodes", name, ..] if !graph.nodes.contains_key(*name) => {
            let hint = did_you_mean(name, graph.nodes.keys());
            return findings
                .error(source.place.clone(), format!("there is no node `{name}`{hint}"));
        }
        ["nodes", name, fields @ ..] => (graph.sent_by(name), fields),
        ["start", fields @ ..] => (graph.sent_by(START), fields),
        ["output", fields @ ..] => (graph.sent_by(&source.owner), fields),
        ["state", fields @ ..] => (graph.state.schema.clone(), fields),
        ["input", fields @ ..] => {
            let node = graph.site(source.place.keys()).node;
            (node.map(|node| node.input.schema.clone()).unwrap_or_default(), fields)
        }
        _ => return,
    };
    // Only a warning: the expression may be ready for it, with `default` or `is defined`.
    if let Err(mismatch) = schema.at(&fields.join("."))
        && !fields.iter().any(|field| field.contains('.') || field.parse::<i64>().is_ok())
    {
        let variable = keys[..keys.len() - fields.len()].join(".");
        findings.warning(
            source.place.clone(),
            format!("`{variable}.{}`: {}", mismatch.path, mismatch.message),
        );
    }
}
