//! Named types, and the short references to them that graph files use.

use std::sync::LazyLock;

use serde_json::{Map, Value as Json, json};

use super::references::{for_each_subschema, name_in, reference};
use super::{Memo, Mismatch, Schema, did_you_mean};
use crate::{Document, Failure, Message};

const SCALARS: [&str; 5] = ["string", "integer", "number", "boolean", "any"];
const LIBRARY_TYPES: [&str; 2] = ["Message", "Document"];
/// Built in too, but a file may define its own, as it is a name that people choose.
const FAILURE: &str = "Failure";
const DEEPEST_LIST: usize = 32;

/// The library's types. Those they use get a prefix, so that a user may define `Role` or `Usage`.
static LIBRARY: LazyLock<Map<String, Json>> = LazyLock::new(|| {
    let mut generator = schemars::SchemaGenerator::default();
    generator.subschema_for::<(Message, Document, Failure)>();
    let qualified = |name: &str| {
        let is_plain = LIBRARY_TYPES.contains(&name) || name == FAILURE;
        if is_plain { name.to_owned() } else { format!("Message.{name}") }
    };
    let definitions = generator.take_definitions(true).into_iter();
    definitions.map(|(name, schema)| (qualified(&name), retarget(schema, qualified))).collect()
});

/// A set of named types that may refer to each other.
#[derive(Clone, Debug)]
pub struct Types {
    definitions: Map<String, Json>,
    names: Vec<String>,
    read: Memo,
}

impl Types {
    /// Takes JSON Schemas by name. One refers to another as `#/types/NAME`, `#/$defs/NAME` or `NAME`.
    pub fn new(declared: Map<String, Json>) -> Self {
        let mut types =
            Self { definitions: LIBRARY.clone(), names: Vec::new(), read: Memo::default() };
        for (name, mut schema) in declared.into_iter().filter(|(name, _)| !Self::is_built_in(name))
        {
            // A schema pasted from elsewhere brings definitions of its own.
            let own = ["definitions", "$defs"]
                .map(|keyword| schema.as_object_mut()?.shift_remove(keyword));
            let own: Map<_, _> = own
                .iter()
                .flatten()
                .filter_map(Json::as_object)
                .flatten()
                .map(|(k, v)| (k.clone(), v.clone()))
                .collect();
            let qualified = |target: &str| match target {
                "#" => name.clone(),
                _ if own.contains_key(target) => format!("{name}.{target}"),
                _ => target.to_owned(),
            };
            types.definitions.extend(
                own.iter().map(|(key, inner)| (qualified(key), retarget(inner.clone(), qualified))),
            );
            types.definitions.insert(name.clone(), retarget(schema, qualified));
            types.names.push(name);
        }
        types
    }

    /// As [`new`](Self::new), from JSON text.
    pub fn parse(text: &str) -> serde_json::Result<Self> {
        serde_json::from_str(text).map(Self::new)
    }

    /// Whether a name means the same in every file, and so cannot be defined.
    pub fn is_built_in(name: &str) -> bool {
        SCALARS.contains(&name) || (LIBRARY.contains_key(name) && name != FAILURE)
    }

    /// What an error edge delivers.
    pub fn failure() -> Schema {
        static SCHEMA: LazyLock<Schema> =
            LazyLock::new(|| Types::default().get(FAILURE).unwrap_or_default());
        SCHEMA.clone()
    }

    /// Everything that a reference may name, the declared types first.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let failure = self.names.iter().all(|name| name != FAILURE).then_some(FAILURE);
        self.names.iter().map(String::as_str).chain(SCALARS).chain(LIBRARY_TYPES).chain(failure)
    }

    /// The schema of a reference such as `integer`, `Order` or `Message[]`.
    pub fn get(&self, type_reference: &str) -> Result<Schema, Mismatch> {
        self.read.get_or(type_reference, || self.assemble(type_reference))
    }

    fn assemble(&self, type_reference: &str) -> Result<Schema, Mismatch> {
        let name = type_reference.trim_end_matches("[]");
        let depth = (type_reference.len() - name.len()) / 2;
        let item = match name {
            _ if depth > DEEPEST_LIST => {
                return Err(Mismatch::new(format!("lists nest at most {DEEPEST_LIST} deep")));
            }
            "any" => json!({}),
            _ if SCALARS.contains(&name) => json!({ "type": name }),
            _ if self.definitions.contains_key(name) => reference(name),
            _ => {
                return Err(Mismatch::new(format!(
                    "unknown type `{name}`{}",
                    did_you_mean(name, self.names())
                )));
            }
        };
        let root = (0..depth).fold(item, |item, _| json!({ "type": "array", "items": item }));
        Schema::with_definitions(root, &self.definitions)
    }
}

/// Only the built-in types.
impl Default for Types {
    fn default() -> Self {
        Self::new(Map::new())
    }
}

/// Respells every reference in a schema as `#/$defs/NAME`, with the name passed through `rename`.
fn retarget(mut schema: Json, rename: impl Fn(&str) -> String) -> Json {
    for_each_subschema(&mut schema, &mut |schema| {
        let Some(target) = schema.get("$ref").and_then(Json::as_str) else { return };
        let pointer = ["#/types/", "#/definitions/", "#/$defs/"]
            .iter()
            .find_map(|prefix| target.strip_prefix(prefix));
        let name = pointer
            .and_then(|name| name_in(&format!("#/$defs/{name}")))
            .unwrap_or_else(|| target.to_owned());
        schema.insert("$ref".into(), reference(&rename(&name))["$ref"].take());
    });
    schema
}
