//! Checks the state fields that nodes write.

use superstep_core::Json;
use superstep_core::schema::{Type, did_you_mean};

use super::races::{self, Writers};
use crate::model::{Graph, Mode, Node};
use crate::place::{Findings, Place};

pub(super) fn check(graph: &Graph, findings: &mut Findings) {
    let mut writers = Writers::new();
    for node in graph.nodes.values() {
        for (verb, fields) in [("set", &node.common.set), ("append", &node.common.append)] {
            for field in fields.keys() {
                let place = Place::node(&node.name).at(verb).at(field);
                if let Some(problem) = field_problem(graph, node, verb, field) {
                    findings.error(place.clone(), problem);
                }
                writers.entry(field).or_default().insert(&node.name, place);
            }
        }
    }
    check_untyped(graph, &writers, findings);
    let reads_outputs = || graph.sources.iter().any(|source| source.reads.uses("nodes"));
    if graph.mode != Mode::Pregel && (!writers.is_empty() || reads_outputs()) {
        races::check(graph, &writers, findings);
    }
}

/// A state with no type still shows what was meant, in its initial value.
fn check_untyped(graph: &Graph, writers: &Writers<'_>, findings: &mut Findings) {
    if let Some(Json::Object(initial)) =
        graph.initial_state.as_ref().filter(|_| graph.state.declared.is_none())
    {
        for (field, places) in writers {
            let is_set =
                places.keys().any(|node| graph.nodes[*node].common.set.contains_key(*field));
            let hint = did_you_mean(field, initial.keys());
            for place in places.values() {
                match initial.get(*field) {
                    None if hint.contains("did you mean") => {
                        findings.warning(
                            place.clone(),
                            format!("the initial state has no such field{hint}"),
                        );
                    }
                    Some(value) if !(is_set || value.is_array() || value.is_null()) => {
                        findings.error(
                            place.clone(),
                            "only a list can be appended to, and this does not start as one",
                        );
                    }
                    _ => {}
                }
            }
        }
    }
}

fn field_problem(graph: &Graph, node: &Node, verb: &str, field: &str) -> Option<String> {
    if field.is_empty() || field.contains('.') {
        return Some("name one top-level field of the state".into());
    }
    let schema = match graph.state.schema.at(field) {
        Ok(schema) => schema,
        Err(mismatch) => return Some(format!("in the state, {}", mismatch.message)),
    };
    if verb == "set" {
        return None;
    }
    let shape = match schema.shape() {
        Type::Optional(inner) => schema.resolve(inner),
        shape => shape,
    };
    if node.common.set.contains_key(field) {
        Some("this field is also in `set`; keep one of the two".into())
    } else {
        (!matches!(shape, Type::List(_) | Type::Any))
            .then(|| format!("only a list can be appended to, and this is {schema}"))
    }
}
