//! Gives each graph one spelling. Order is kept where it means something (nodes, edges, cases,
//! record fields, a user's own data) and fixed everywhere else. Unknown keys are kept, last.

use serde_json::Map;
use superstep_core::Json;
use superstep_core::schema::for_each_subschema;

use crate::model::fields::{BRANCH_FORM, EDGE_FORM, GRAPH_FORM, NOTE_FORM};
use crate::model::{END, START};
use crate::text::Text;
use crate::{form, kinds};

const SCHEMA_KEYS: [&str; 10] = [
    "$ref",
    "type",
    "title",
    "description",
    "enum",
    "const",
    "items",
    "properties",
    "required",
    "additionalProperties",
];

pub(super) fn arrange(graph: &mut Json) {
    let Json::Object(graph) = graph else { return };
    if graph.get("mode").is_none_or(is_empty) {
        graph.insert("mode".into(), "pregel".into());
    }
    keys(graph, &GRAPH_FORM);

    let nodes = graph.get("nodes").and_then(Json::as_object).into_iter().flat_map(Map::keys);
    let drawn: Vec<String> =
        [START.into()].into_iter().chain(nodes.cloned()).chain([END.into()]).collect();
    for (key, section) in graph {
        match (key.as_str(), section) {
            ("types", Json::Object(types)) => arrange_types(types),
            ("description", text) => long_text(text),
            ("state", Json::Object(state)) => order(state, &["type", "initial"]),
            ("nodes", Json::Object(nodes)) => {
                nodes.values_mut().filter_map(Json::as_object_mut).for_each(node)
            }
            ("edges", edges) => objects(edges).for_each(|edge| part(edge, &EDGE_FORM)),
            ("branches", branches) => objects(branches).for_each(branch),
            ("notes", Json::Object(notes)) => notes
                .values_mut()
                .filter_map(Json::as_object_mut)
                .for_each(|it| part(it, &NOTE_FORM)),
            ("layout", Json::Object(layout)) => order(layout, &drawn),
            _ => {}
        }
    }
}

pub(crate) fn arrange_types(types: &mut Map<String, Json>) {
    types.sort_keys();
    for schema in types.values_mut() {
        for_each_subschema(schema, &mut |schema| order(schema, &SCHEMA_KEYS));
    }
}

fn node(node: &mut Map<String, Json>) {
    match node.get("kind").and_then(Json::as_str).and_then(kinds::form_of) {
        Some(form) => part(node, form),
        None => order(node, &["kind"]),
    }
}

fn branch(branch: &mut Map<String, Json>) {
    branch.retain(|key, value| key != "multi" || *value != false);
    part(branch, &BRANCH_FORM);
}

/// Arranges a node, an edge or a branch, and the objects in it, as their form describes them.
fn part(object: &mut Map<String, Json>, form: &Json) {
    keys(object, form);
    for (key, value) in object {
        match (form["properties"].get(key), value) {
            (None, _) => {}
            (Some(field), text) if field["x-multiline"] == true => long_text(text),
            (Some(field), Json::Object(inline)) if field["x-editor"] == "node" => node(inline),
            (Some(_), Json::Object(entries)) => entries.sort_keys(),
            (Some(field), list) => objects(list).for_each(|item| part(item, &field["items"])),
        }
    }
}

/// Drops the optional fields that say nothing, and orders the rest.
fn keys(object: &mut Map<String, Json>, form: &Json) {
    let is_optional =
        |key: &str| form["properties"].get(key).is_some() && !form::is_required(form, key);
    object.retain(|key, value| !(is_optional(key) && is_empty(value)));
    order(object, &form::fields(form).map(|(key, _)| key).collect::<Vec<_>>());
}

fn long_text(value: &mut Json) {
    if let Some(text) = Text::from_json(value) {
        *value = text.to_json();
    }
}

fn objects(list: &mut Json) -> impl Iterator<Item = &mut Map<String, Json>> {
    list.as_array_mut().into_iter().flatten().filter_map(Json::as_object_mut)
}

fn is_empty(value: &Json) -> bool {
    value.is_null()
        || value.as_object().is_some_and(Map::is_empty)
        || value.as_array().is_some_and(Vec::is_empty)
}

/// Puts the `known` keys first, in that order, and the others after them alphabetically.
fn order(object: &mut Map<String, Json>, known: &[impl AsRef<str>]) {
    let mut rest = std::mem::take(object);
    object.extend(known.iter().filter_map(|key| rest.swap_remove_entry(key.as_ref())));
    rest.sort_keys();
    object.extend(rest);
}
