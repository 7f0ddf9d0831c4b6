//! Part of a graph as a graph of its own: what the clipboard holds.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::json;
use specta::Type;
use superstep_core::Json;

use super::{Object, entries, types};
use crate::FORMAT_VERSION;
use crate::model::{self, INTERRUPT_LISTS, note_key};
use crate::place::Findings;
use crate::source::fields_read;

/// What is selected on the canvas.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct Selected {
    /// Nodes, by name. `start` and `end` are ignored.
    pub nodes: Vec<String>,
    /// Notes, by id.
    pub notes: Vec<String>,
}

/// The selected nodes and notes, the wires between them, and the types and state that they use.
pub(crate) fn fragment(graph: &Object, selected: &Selected) -> Object {
    let section = |key: &str| graph.get(key).unwrap_or(&Json::Null);
    let only = |key: &str, keep: &HashSet<String>| -> Object {
        let entries = section(key).as_object().into_iter().flatten();
        entries
            .filter(|(key, _)| keep.contains(*key))
            .map(|(k, v)| (k.clone(), v.clone()))
            .collect()
    };
    let nodes = only("nodes", &selected.nodes.iter().cloned().collect());
    let notes = only("notes", &selected.notes.iter().cloned().collect());
    let drawn = nodes.keys().cloned().chain(notes.keys().map(|id| note_key(id))).collect();
    let is_inside = |name: &Json| name.as_str().is_some_and(|name| nodes.contains_key(name));
    let list = |key: &str, keep: &dyn Fn(&Json) -> bool| -> Json {
        section(key).as_array().into_iter().flatten().filter(|it| keep(it)).cloned().collect()
    };

    let mut part = Object::new();
    part.insert("version".into(), FORMAT_VERSION.into());
    for key in ["name", "mode", "types"] {
        part.insert(key.into(), section(key).clone());
    }
    part.insert(
        "edges".into(),
        list("edges", &|it| is_inside(&it["from"]) && is_inside(&it["to"])),
    );
    part.insert("branches".into(), list("branches", &|it| is_inside(&it["from"])));
    for branch in entries(&mut part, "branches") {
        if let Some(Json::Array(cases)) = branch.get_mut("cases") {
            cases.retain(|case| is_inside(&case["to"]));
        }
        branch.retain(|key, value| key != "else" || is_inside(value));
    }
    if let Json::Array(branches) = &mut part["branches"] {
        branches.retain(|it| !(it["else"].is_null() && it["cases"][0].is_null()));
    }
    for key in INTERRUPT_LISTS {
        part.insert(key.into(), list(key, &is_inside));
    }
    part.insert("layout".into(), only("layout", &drawn).into());
    part.insert("nodes".into(), nodes.into());
    part.insert("notes".into(), notes.into());
    keep_state(&mut part, section("state"));
    types::prune(&mut part, []);
    part
}

/// Gives `part` a state with only the fields that its nodes read or write.
pub(crate) fn keep_state(part: &mut Object, state: &Json) {
    let graph = model::read("", &Json::Object(part.clone()), &mut Findings::default());
    let (read, written) = (fields_read(&graph.sources, "state"), graph.state_fields());
    let reads_all = graph.nodes.values().any(|node| node.may_read_all_state());
    let is_used = |field: &str| reads_all || read.includes(field) || written.contains(&field);

    let mut initial = state["initial"].as_object().cloned().unwrap_or_default();
    initial.retain(|field, _| is_used(field));
    let mut is_needed = !initial.is_empty();
    let record = state["type"].as_str().and_then(|name| part.get_mut("types")?.get_mut(name));
    if let Some(Json::Object(record)) = record {
        // Other ports may have the state's type, and need all of it.
        let mut record = record.clone();
        if let Some(Json::Object(fields)) = record.get_mut("properties") {
            fields.retain(|field, _| is_used(field));
            is_needed |= !fields.is_empty();
        }
        if let Some(Json::Array(required)) = record.get_mut("required") {
            required.retain(|field| field.as_str().is_some_and(is_used));
        }
        let name = types::numbered("State").find(|name| part["types"].get(name).is_none());
        let name = name.unwrap_or_default();
        part["types"][&name] = record.into();
        part.extend(
            is_needed.then(|| ("state".into(), json!({ "type": name, "initial": initial }))),
        );
    } else {
        part.extend(is_needed.then(|| ("state".into(), json!({ "initial": initial }))));
    }
}
