//! Checks that what reaches a port can have its type. The engine checks mapped fields.

use std::collections::HashMap;

use serde_json::json;
use superstep_core::Json;
use superstep_core::schema::{Fit, Mismatch, Schema, Type};

use crate::Fix;
use crate::edit::types::{numbered, reference};
use crate::model::{Graph, Link, Route};
use crate::place::{Findings, Place};

pub(super) fn check(graph: &Graph, findings: &mut Findings) {
    let links = graph.links();
    let mut incoming: HashMap<&str, Vec<&Link<'_>>> = HashMap::new();
    links
        .iter()
        .filter(|link| link.carries_data)
        .for_each(|link| incoming.entry(link.to).or_default().push(link));
    for (to, links) in incoming {
        let wanted = graph.received_by(to);
        if wanted.is_any() || graph.nodes.get(to).is_some_and(|node| node.joins()) {
            continue;
        }
        // A branch arm beside a mapped edge from the same node delivers that edge's fields.
        let mapped = |from: &str| links.iter().any(|link| link.from == from && link.map.is_some());
        let any_mapped = links.iter().any(|link| link.map.is_some());
        for link in links
            .iter()
            .filter(|link| link.route == Route::Error || !(any_mapped && mapped(link.from)))
        {
            let given = graph.carried_by(link);
            let others = links
                .iter()
                .filter(|other| other.from != link.from)
                .map(|other| graph.carried_by(other));
            if let Err(mismatch) = given
                .fits(&wanted)
                .or_else(|mismatch| fits_merged(&given, others, &wanted, mismatch))
            {
                let detail =
                    if mismatch.path.is_empty() { String::new() } else { format!(": {mismatch}") };
                findings.error(
                    link.place.clone(),
                    format!("`{}` gives {given}, but `{to}` takes {wanted}{detail}", link.from),
                );
                findings.offer(super::fixes::of_mismatch(graph, link, &mismatch));
            }
        }
    }

    for (place, node) in graph.placed_nodes() {
        if let Err(mismatch) = node.output.arriving.fits(&node.output.schema) {
            findings
                .error(place.at("output"), format!("the node cannot give this type: {mismatch}"));
        }
    }
    for (name, input) in &graph.samples {
        if let Err(mismatch) = graph.check_input(input.clone()) {
            findings
                .warning(Place::top("samples").at(name).along(&mismatch.path), mismatch.message);
        }
    }
}

/// A query for an `optional` row gives null when it finds none, which a sample seldom shows.
pub(super) fn check_missing_rows(graph: &Graph, findings: &mut Findings) {
    for (place, node) in graph.placed_nodes().filter(|(_, node)| node.kind == "sql") {
        let (place, output) = (place.at("output"), &node.output);
        let is_lacking = matches!(output.arriving.shape(), Type::Optional(_))
            && output.schema.accept(Json::Null).is_err();
        let Some(name) = output
            .declared
            .as_ref()
            .filter(|it| is_lacking && graph.declared_types.contains_key(*it))
        else {
            continue;
        };
        let message = format!("`{name}` cannot be null, so the node fails when there is no row");
        findings.warning(place.clone(), message);
        let nullable = json!({ "anyOf": [reference(name), { "type": "null" }] });
        let is_usable = |it: &String| graph.declared_types.get(it).is_none_or(|it| *it == nullable);
        let maybe = numbered(&format!("Maybe{name}")).find(is_usable).unwrap_or_default();
        let mut allow = Fix::set(format!("Give `{name}` or null"), &place, maybe.as_str());
        allow.edits.extend(Fix::set("", &Place::top("types").at(maybe), nullable).edits);
        findings.offer([allow, Fix::set("Require one row", &node.place.at("result"), "one")]);
    }
}

/// Records that arrive together are united, so a field that one lacks may come from the others.
fn fits_merged(
    given: &Schema,
    others: impl Iterator<Item = Schema>,
    wanted: &Schema,
    alone: Mismatch,
) -> Result<Fit, Mismatch> {
    let (Type::Record(record), others) = (given.shape(), others.collect::<Vec<_>>()) else {
        return Err(alone);
    };
    let mut fields: Vec<(&str, Schema)> =
        record.fields.keys().map(|name| (&**name, given.at(name).unwrap_or_default())).collect();
    let from_others = |name: &&str| {
        !record.fields.contains_key(*name) && others.iter().any(|other| other.at(name).is_ok())
    };
    fields.extend(
        wanted.required_fields().into_iter().filter(from_others).map(|name| (name, Schema::any())),
    );
    if fields.len() == record.fields.len() {
        return Err(alone);
    }
    Schema::record(fields.iter().map(|(name, schema)| (*name, schema, true))).fits(wanted)
}
