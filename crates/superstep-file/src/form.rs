//! Forms: the JSON Schema of each part of a graph file, derived from the struct that reads it.
//! They drive the inspector, the reference page, the order of keys and the search for misspellings.

use std::sync::LazyLock;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Map, json};
use serde_path_to_error::Segment;
use superstep_core::Json;
use superstep_core::schema::{did_you_mean, for_each_subschema};

use crate::kinds;
use crate::model::fields::BRANCH_FORM;
use crate::place::{Findings, Place, child};

/// The form of `T`, with no references. An optional field is one that is not `required`.
pub(crate) fn of<T: JsonSchema>() -> Json {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut form = settings.into_generator().into_root_schema_for::<T>().to_value();
    for_each_subschema(&mut form, &mut simplify);
    form
}

fn simplify(schema: &mut Map<String, Json>) {
    if let Some(Json::Array(choices)) = schema.get("anyOf")
        && let [Json::Object(present), _null] = &choices[..]
    {
        for (keyword, value) in present.clone() {
            schema.entry(keyword).or_insert(value);
        }
        schema.shift_remove("anyOf");
    }
    if let Some(Json::Array(choices)) = schema.shift_remove("oneOf") {
        schema.insert("type".into(), "string".into());
        schema
            .insert("enum".into(), choices.iter().map(|choice| choice["const"].clone()).collect());
    }
    if let Some(Json::Array(names)) = schema.get("type") {
        schema.insert("type".into(), names[0].clone());
    }
    if let Some(Json::Array(values)) = schema.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if let Some(Json::String(help)) = schema.get_mut("description") {
        *help = help.replace('\n', " ");
    }
    let says_nothing =
        |value: &Json| value.is_null() || value.as_object().is_some_and(Map::is_empty);
    schema.retain(|keyword, value| match keyword.as_str() {
        "title" | "format" => false,
        "default" => !says_nothing(value),
        _ => true,
    });
}

/// The fields of a form, in order.
pub(crate) fn fields(form: &Json) -> impl Iterator<Item = (&String, &Json)> {
    form["properties"].as_object().into_iter().flatten()
}

/// The form of one part of an object or a list.
pub(crate) fn part<'a>(form: &'a Json, key: &str) -> &'a Json {
    form["properties"].get(key).or(form.get("items")).unwrap_or(&form["additionalProperties"])
}

/// Visits the fields or items of a value, each with its form. An inline node has its kind's.
pub(crate) fn for_each_part(
    value: &mut Json,
    form: &Json,
    mut visit: impl FnMut(&mut Json, &Json),
) {
    let form = of_kind(value, form);
    match value {
        Json::Object(fields) => {
            fields.iter_mut().for_each(|(key, field)| visit(field, part(form, key)))
        }
        Json::Array(items) => items.iter_mut().for_each(|item| visit(item, &form["items"])),
        _ => {}
    }
}

/// Stands for the form of a node, which its kind decides.
static NODE: LazyLock<Json> = LazyLock::new(|| json!({ "x-editor": "node" }));

fn of_kind<'a>(value: &Json, form: &'a Json) -> &'a Json {
    let kind = value["kind"].as_str().filter(|_| form["x-editor"] == "node");
    kind.and_then(kinds::form_of).unwrap_or(form)
}

/// The form of the field at a path into a graph's nodes or branches. The field need not be there yet.
pub(crate) fn at(graph: &Json, path: &[String]) -> &'static Json {
    let (mut form, depth): (&'static Json, _) = match path {
        [section, _, ..] if section == "nodes" => (&NODE, 2),
        [section, _, ..] if section == "branches" => (&BRANCH_FORM, 2),
        _ => return &Json::Null,
    };
    let mut value = path[..depth].iter().fold(graph, |value, key| child(value, key));
    for key in &path[depth..] {
        (form, value) = (part(of_kind(value, form), key), child(value, key));
    }
    form
}

/// Visits each field of a graph's nodes, at any depth, that has this `x-editor`.
pub(crate) fn for_each_field(
    graph: &mut Map<String, Json>,
    editor: &str,
    mut visit: impl FnMut(&mut Json),
) {
    fn within(value: &mut Json, form: &Json, editor: &str, visit: &mut impl FnMut(&mut Json)) {
        if form["x-editor"] == editor {
            visit(value);
        } else if !form.is_null() {
            for_each_part(value, form, |value, form| within(value, form, editor, visit));
        }
    }
    let nodes = graph.get_mut("nodes").and_then(Json::as_object_mut);
    nodes
        .into_iter()
        .flat_map(Map::values_mut)
        .for_each(|node| within(node, &NODE, editor, &mut visit));
}

pub(crate) fn is_required(form: &Json, key: &str) -> bool {
    form["required"].as_array().is_some_and(|keys| keys.iter().any(|required| required == key))
}

/// Reports every key, at any depth, that the form does not have or needs and does not find.
pub(crate) fn check_keys(value: &Json, form: &Json, place: &Place, findings: &mut Findings) {
    match value {
        Json::Array(items) if form.get("items").is_some() => {
            items.iter().enumerate().for_each(|(index, item)| {
                check_keys(item, &form["items"], &place.at(index), findings)
            });
        }
        Json::Object(object) if form.get("properties").is_some() => {
            for (key, inner) in object {
                match form["properties"].get(key) {
                    Some(field) => check_keys(inner, field, &place.at(key), findings),
                    None => {
                        let hint = did_you_mean(key, fields(form).map(|(name, _)| name));
                        findings.error(place.at(key), format!("unknown field{hint}"));
                    }
                }
            }
            for (key, _) in
                fields(form).filter(|(key, _)| is_required(form, key) && value[key].is_null())
            {
                findings.error(place.at(key), "is missing");
            }
        }
        _ => {}
    }
}

/// Reads as much of an object as it can: a field of the wrong type is reported and left out.
/// Missing and unknown fields are [`check_keys`]'s to report.
pub(crate) fn read<T: DeserializeOwned>(
    value: &Json,
    place: &Place,
    findings: &mut Findings,
) -> Option<T> {
    let Some(object) = value.as_object() else {
        findings.error(place.clone(), "expected an object");
        return None;
    };
    let mut usable: Vec<_> = object.iter().filter(|(_, value)| !value.is_null()).collect();
    loop {
        let entries = usable.iter().map(|(key, value)| (key.as_str(), *value));
        let error =
            match serde_path_to_error::deserialize(serde::de::value::MapDeserializer::new(entries))
            {
                Ok(read) => return Some(read),
                Err(error) => error,
            };
        let path: Vec<String> = error.path().iter().filter_map(key_of).collect();
        let message = error.inner().to_string();
        if !message.starts_with("missing field") {
            findings.error(
                path.iter().fold(place.clone(), |place, key| place.at(key)),
                in_json_words(&message),
            );
        }
        let faulty = usable.iter().position(|(key, _)| Some(*key) == path.first())?;
        usable.remove(faulty);
    }
}

/// Reads two structs from one object, because serde's `flatten` would not say which field is wrong.
pub(crate) fn read_both<A: DeserializeOwned, B: DeserializeOwned>(
    value: &Json,
    place: &Place,
    findings: &mut Findings,
) -> Option<(A, B)> {
    read(value, place, findings).zip(read(value, place, findings))
}

fn key_of(segment: &Segment) -> Option<String> {
    match segment {
        Segment::Seq { index } => Some(index.to_string()),
        Segment::Map { key } => Some(key.clone()),
        Segment::Enum { .. } | Segment::Unknown => None,
    }
}

/// serde words its errors for Rust programmers.
fn in_json_words(message: &str) -> String {
    const WORDS: [(&str, &str); 11] = [
        ("invalid type: ", "got "),
        ("invalid value: ", "got "),
        ("unknown variant", "unknown value"),
        ("got map", "got an object"),
        ("got sequence", "got a list"),
        ("expected a map", "expected an object"),
        ("expected a sequence", "expected a list"),
        ("a nonzero u32", "a whole number from 1"),
        ("expected f64", "expected a number"),
        ("an array of length 2", "[x, y]"),
        ("expected u32", "expected a whole number from 0"),
    ];
    let message =
        WORDS.iter().fold(message.to_owned(), |message, (rust, json)| message.replace(rust, json));
    message
        .split_once("expected struct")
        .map_or(message.clone(), |(got, _)| format!("{got}expected an object"))
}
