//! Keeps a schema self-contained: every reference is `#/$defs/NAME`.

use std::collections::HashSet;

use serde_json::{Map, Value as Json, json};

use super::Mismatch;

const PREFIX: &str = "#/$defs/";
const ROOT: &str = "Root";

/// The schema that refers to the definition `name`.
pub(super) fn reference(name: &str) -> Json {
    let pointer = name.replace('~', "~0").replace('/', "~1");
    let escaped = percent_encoding::utf8_percent_encode(&pointer, UNSAFE_IN_FRAGMENT);
    json!({ "$ref": format!("{PREFIX}{escaped}") })
}

const UNSAFE_IN_FRAGMENT: &percent_encoding::AsciiSet =
    &percent_encoding::NON_ALPHANUMERIC.remove(b'_').remove(b'-').remove(b'.').remove(b'~');

/// The definition that a `$ref` names.
pub(super) fn name_in(target: &str) -> Option<String> {
    let escaped = target.strip_prefix(PREFIX).filter(|name| !name.contains('/'))?;
    let pointer = percent_encoding::percent_decode_str(escaped).decode_utf8_lossy();
    Some(pointer.replace("~1", "/").replace("~0", "~"))
}

/// Calls `visit` on a schema and on every schema inside it, but not on data such as defaults.
pub fn for_each_subschema(schema: &mut Json, visit: &mut impl FnMut(&mut Map<String, Json>)) {
    let object = match schema {
        Json::Object(object) => object,
        Json::Array(list) => {
            return list.iter_mut().for_each(|item| for_each_subschema(item, visit));
        }
        _ => return,
    };
    visit(object);
    for (keyword, value) in object {
        match (keyword.as_str(), value) {
            ("const" | "enum" | "default" | "examples", _) => {}
            (
                "properties" | "patternProperties" | "dependentSchemas" | "$defs" | "definitions",
                Json::Object(named),
            ) => named.values_mut().for_each(|inner| for_each_subschema(inner, visit)),
            (_, inner) => for_each_subschema(inner, visit),
        }
    }
}

/// Takes a schema's definitions out of it. A schema that refers to itself becomes one of them.
pub(super) fn split(mut json: Json) -> (Json, Map<String, Json>) {
    let mut recursive = false;
    for_each_subschema(&mut json, &mut |schema| {
        let Some(Json::String(target)) = schema.get_mut("$ref") else { return };
        if target == "#" {
            recursive = true;
            *target = format!("{PREFIX}{ROOT}");
        } else if let Some(name) = target.strip_prefix("#/definitions/") {
            *target = format!("{PREFIX}{name}");
        }
    });
    let mut definitions = Map::new();
    for keyword in ["definitions", "$defs"] {
        if let Some(Json::Object(found)) =
            json.as_object_mut().and_then(|o| o.shift_remove(keyword))
        {
            definitions.extend(found);
        }
    }
    if recursive {
        definitions.insert(ROOT.into(), std::mem::replace(&mut json, reference(ROOT)));
    }
    (json, definitions)
}

/// Writes out a named root, since model providers want the structure there, and attaches the
/// definitions that are still referred to.
pub(super) fn bundle<'a>(mut root: &'a Json, definitions: &'a Map<String, Json>) -> Json {
    while let Some(definition) = bare_reference(root).and_then(|name| definitions.get(&name)) {
        root = definition;
    }
    let (mut root, mut used) = (root.clone(), reached(root, definitions));
    if let Some(object) = root.as_object_mut().filter(|_| !used.is_empty()) {
        used.sort_keys();
        object.insert("$defs".into(), used.into());
    }
    root
}

/// The definitions that a schema refers to, directly or not.
pub(super) fn reached(root: &Json, definitions: &Map<String, Json>) -> Map<String, Json> {
    let mut reached = Map::new();
    let mut pending = names_used(&mut root.clone());
    while let Some(name) = pending.pop() {
        if let Some(definition) = definitions.get(&name).filter(|_| !reached.contains_key(&name)) {
            let mut definition = definition.clone();
            pending.extend(names_used(&mut definition));
            reached.insert(name, definition);
        }
    }
    reached
}

/// A type may contain itself in a field or an item. One that is itself, or one of its own
/// alternatives, would send every check round in a circle.
pub(super) fn refuse_circles(definitions: &Map<String, Json>) -> Result<(), Mismatch> {
    let mut open: Vec<_> =
        definitions.iter().map(|(name, schema)| (name, names_in_place(schema))).collect();
    loop {
        let unsettled: HashSet<&String> = open.iter().map(|(name, _)| *name).collect();
        open.retain(|(_, names)| names.iter().any(|name| unsettled.contains(name)));
        match open.last() {
            None => return Ok(()),
            Some((name, _)) if open.len() == unsettled.len() => {
                return Err(Mismatch::new(format!("type `{name}` is defined as itself")));
            }
            Some(_) => {}
        }
    }
}

/// The definitions that apply to the very value that `schema` describes, not to a part of it.
fn names_in_place(schema: &Json) -> Vec<String> {
    let lists =
        ["allOf", "anyOf", "oneOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
    let single = ["not", "if", "then", "else"].into_iter().filter_map(|key| schema.get(key));
    let dependent = schema["dependentSchemas"].as_object().into_iter().flat_map(Map::values);
    let own = schema["$ref"].as_str().and_then(name_in);
    lists.chain(single).chain(dependent).flat_map(names_in_place).chain(own).collect()
}

fn bare_reference(schema: &Json) -> Option<String> {
    let object = schema.as_object().filter(|object| object.len() == 1)?;
    name_in(object.get("$ref")?.as_str()?)
}

fn names_used(schema: &mut Json) -> Vec<String> {
    let mut names = Vec::new();
    for_each_subschema(schema, &mut |schema| {
        names.extend(schema.get("$ref").and_then(Json::as_str).and_then(name_in));
    });
    names
}
