//! The JSON Schema of a graph file, for text editors. It is made from the forms that `check` uses.

use serde_json::{Map, json};
use superstep_core::Json;
use superstep_core::schema::{Types, for_each_subschema};

use crate::model::fields::{BRANCH_FORM, EDGE_FORM, GRAPH_FORM, NOTE_FORM};
use crate::{FORMAT_VERSION, form, kinds};

/// The JSON Schema of `NAME.graph.json`, as text.
pub fn json_schema() -> String {
    let mut graph = GRAPH_FORM.clone();
    let fields = &mut graph["properties"];
    fields["version"]["const"] = FORMAT_VERSION.into();
    fields["types"]["additionalProperties"] = json!({ "$ref": "#/$defs/type" });
    fields["nodes"]["additionalProperties"] = json!({ "$ref": "#/$defs/node" });
    fields["edges"]["items"] = EDGE_FORM.clone();
    fields["branches"]["items"] = BRANCH_FORM.clone();
    fields["notes"]["additionalProperties"] = NOTE_FORM.clone();
    for_each_subschema(&mut graph, &mut for_editors);

    let (mut definitions, mut common, mut choices) = (Map::new(), Map::new(), Vec::new());
    for (kind, form) in kinds::names().filter_map(|kind| Some((kind, kinds::form_of(kind)?))) {
        let mut own = form.clone();
        for (key, field) in form::fields(form).filter(|(_, field)| field["x-common"] == true) {
            common.insert(key.clone(), field.clone());
            own["properties"][key] = true.into();
        }
        definitions.insert(kind.to_owned(), own);
        choices.push(json!({
            "if": { "properties": { "kind": { "const": kind } }, "required": ["kind"], "additionalProperties": true },
            "then": { "$ref": format!("#/$defs/kinds/$defs/{kind}") },
        }));
    }
    let mut fields = json!({ "kind": { "description": "What the node does.", "enum": Vec::from_iter(kinds::names()) } });
    common.into_iter().for_each(|(key, field)| fields[key] = field);
    let mut definitions = json!({ "$defs": {
        "node": { "type": "object", "properties": fields, "required": ["kind"], "additionalProperties": true, "allOf": choices },
        "kinds": { "$defs": definitions },
    } });
    for_each_subschema(&mut definitions, &mut for_editors);
    definitions["$defs"]["type"] = type_schema();

    let mut schema = json!({ "$schema": "https://json-schema.org/draft/2020-12/schema", "title": "Superstep graph" });
    for (key, value) in [graph, definitions].iter().filter_map(Json::as_object).flatten() {
        schema[key] = value.clone();
    }
    format!("{schema:#}\n")
}

/// Turns a form into a schema that accepts what the reader does, and nothing misspelt.
fn for_editors(schema: &mut Map<String, Json>) {
    let editor = schema.get("x-editor").and_then(Json::as_str).map(str::to_owned);
    let is_text = schema.contains_key("x-multiline") || editor.as_deref() == Some("expression");
    schema.retain(|keyword, _| !keyword.starts_with("x-"));
    if is_text {
        schema.insert("type".into(), json!(["string", "array"]));
        schema.insert("items".into(), json!({ "type": "string" }));
    }
    match editor.as_deref() {
        Some("node") => schema.insert("$ref".into(), "#/$defs/node".into()),
        Some("type") => schema.insert("examples".into(), Types::default().names().collect()),
        _ => None,
    };
    if schema.contains_key("properties") {
        schema.entry("additionalProperties").or_insert(false.into());
    }
}

/// The keywords that give a type its structure. Any other may stand beside them.
fn type_schema() -> Json {
    let ty = json!({ "$ref": "#/$defs/type" });
    let names =
        json!({ "enum": ["object", "array", "string", "integer", "number", "boolean", "null"] });
    let list = json!({ "type": "array", "items": ty });
    json!({
        "description": "A JSON Schema.",
        "type": ["object", "boolean"],
        "properties": {
            "$ref": { "type": "string", "description": "Another type of this file, as `#/types/NAME`." },
            "type": { "anyOf": [names, { "type": "array", "items": names }] },
            "description": { "type": "string" },
            "properties": { "type": "object", "additionalProperties": ty },
            "required": { "type": "array", "items": { "type": "string" } },
            "additionalProperties": ty,
            "items": { "anyOf": [ty, list] },
            "enum": { "type": "array" },
            "const": true,
            "default": true,
            "anyOf": list,
            "oneOf": list,
        },
    })
}
