//! Checks the state fields that nodes write.

use superstep_core::schema::Type;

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
    if graph.mode != Mode::Pregel && !writers.is_empty() {
        races::check(graph, &writers, findings);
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
