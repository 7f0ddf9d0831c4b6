//! Checks what expressions, templates and queries read against what they can see.

use indexmap::IndexMap;
use superstep_core::Json;

use crate::Fix;
use crate::code::{Fault, Language, accessor, faults, of_parameters};
use crate::model::{Graph, Site};
use crate::place::{Findings, Place};
use crate::source::Source;

pub(super) fn check(graph: &Graph, json: &Json, findings: &mut Findings) {
    check_untyped_answers(graph, findings);
    for source in &graph.sources {
        let site = graph.site(source.place.keys());
        let found = match (source.language, site.node) {
            (Language::Sql, Some(node)) => {
                of_parameters(&site, node.place.find(json), &source.text)
            }
            (language, _) => faults(&site, language, &source.text, &source.reads),
        };
        // A name that is misspelt the same way twice is one problem.
        let mut alike: IndexMap<&str, Vec<&Fault>> = IndexMap::new();
        found.iter().for_each(|fault| alike.entry(&fault.message).or_default().push(fault));
        for (message, faults) in alike {
            findings.add(faults[0].severity, source.place.clone(), message);
            let parameter = source.text.get(faults[0].at.clone()).unwrap_or_default();
            findings.offer(respelling(source, faults));
            if source.language == Language::Sql {
                findings.offer(origins(&site, parameter));
            }
        }
    }
}

/// The other values that have a field named like a query's parameter.
fn origins(site: &Site<'_>, parameter: &str) -> Vec<Fix> {
    let Some(node) = site.node else { return Vec::new() };
    let holders = [("start", &site.graph.input.schema), ("state", &site.graph.state.schema)];
    let holders = holders.into_iter().filter(|(_, schema)| schema.field(parameter).is_some());
    let reading = |(variable, _)| {
        let expression = format!("{variable}{}", accessor(parameter));
        Fix::set(format!("Use `{expression}`"), &node.place.at("params").at(parameter), expression)
    };
    holders.map(reading).collect()
}

fn respelling(source: &Source, mut faults: Vec<&Fault>) -> Option<Fix> {
    let (mut text, word) = (source.text.to_string(), faults[0].replacement.as_ref()?);
    faults.sort_by_key(|fault| std::cmp::Reverse(fault.at.start));
    for fault in faults.iter().filter(|fault| fault.replacement.is_some()) {
        text.replace_range(fault.at.clone(), word);
    }
    Some(Fix::set(format!("Change to `{word}`"), &source.place, text))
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
            let place = Place::node(&branch.from).at("output");
            findings.warning(place.clone(), message);
            findings.offer([Fix::set("Ask for yes or no", &place, "boolean")]);
        }
    }
}
