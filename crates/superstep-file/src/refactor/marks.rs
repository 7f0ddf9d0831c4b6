//! Follows one field of a type wherever inference takes it.
//!
//! The field gets a mark in a copy of the graph. Any type that then has a marked field, in any
//! node or file, has that very field, and not another of the same name.

use serde_json::json;
use superstep_core::Json;
use superstep_core::schema::{Schema, Type};

use crate::edit::{Object, rename_keys};

const MARK: &str = "\0renamed";
/// Recursive types are compared only so deep.
const DEEPEST: usize = 8;

/// Calls `visit` on each record, written inside `schema`, that holds the field at the end of `path`.
pub(super) fn for_each_holder(
    schema: &mut Json,
    path: &[String],
    visit: &mut impl FnMut(&mut Object),
) {
    let (Json::Object(schema), [field, rest @ ..]) = (schema, path) else { return };
    for (keyword, inner) in schema.iter_mut() {
        match (keyword.as_str(), inner) {
            ("anyOf" | "oneOf" | "allOf", Json::Array(choices)) => {
                choices.iter_mut().for_each(|choice| for_each_holder(choice, path, visit));
            }
            ("items" | "additionalProperties", inner) => for_each_holder(inner, path, visit),
            _ => {}
        }
    }
    match schema.get_mut("properties").and_then(|fields| fields.get_mut(field)) {
        Some(_) if rest.is_empty() => visit(schema),
        Some(inner) => for_each_holder(inner, rest, visit),
        None => {}
    }
}

/// The renaming of one marked field.
#[derive(Clone, Copy)]
pub(super) struct Marked<'a> {
    pub(super) old: &'a str,
    pub(super) new: &'a str,
}

impl Marked<'_> {
    pub(super) fn mark(self, holder: &mut Object) {
        let field = &mut holder["properties"][self.old];
        if !field.is_object() {
            *field = json!({});
        }
        field["description"] = MARK.into();
    }

    /// Renames the field where a record declares it.
    pub(super) fn redeclare(self, holder: &mut Object) {
        self.rename_key(&mut holder["properties"]);
        let required = holder.get_mut("required").and_then(Json::as_array_mut);
        required
            .into_iter()
            .flatten()
            .filter(|name| *name == self.old)
            .for_each(|name| *name = self.new.into());
    }

    pub(super) fn rename_key(self, object: &mut Json) {
        if let Json::Object(fields) = object {
            rename_keys(fields, |key| (key == self.old).then_some(self.new));
        }
    }

    /// Whether `name` is the marked field of `holder`.
    pub(super) fn is(self, holder: &Schema, name: &str) -> bool {
        name == self.old
            && holder
                .fields()
                .iter()
                .any(|(name, it)| *name == self.old && it.description.as_deref() == Some(MARK))
    }

    /// Whether values of a type may have the field, at any depth.
    pub(super) fn is_within(self, schema: &Schema) -> bool {
        fn has(ty: &Type) -> bool {
            match ty {
                Type::List(inner) | Type::Map(inner) | Type::Optional(inner) => has(inner),
                Type::Union(union) => union.variants.iter().any(|variant| has(&variant.ty)),
                Type::Record(record) => {
                    record.rest.as_deref().is_some_and(has)
                        || record
                            .fields
                            .values()
                            .any(|it| it.description.as_deref() == Some(MARK) || has(&it.ty))
                }
                _ => false,
            }
        }
        has(schema.ty()) || schema.definitions().any(|(_, ty)| has(ty))
    }

    pub(super) fn in_value(self, value: &mut Json, schema: &Schema) {
        if !self.is_within(schema) {
            return;
        }
        let within = |key: &str, part: &mut Json| {
            self.in_value(part, &schema.child(key).unwrap_or_default())
        };
        match value {
            Json::Array(items) => items.iter_mut().for_each(|item| within("0", item)),
            Json::Object(fields) => fields.iter_mut().for_each(|(key, field)| within(key, field)),
            _ => {}
        }
        if self.is(schema, self.old) {
            self.rename_key(value);
        }
    }

    /// A dotted path into a value of this type, with the new name.
    pub(super) fn in_path(self, path: &str, schema: &Schema) -> String {
        let mut holder = schema.clone();
        let renamed = path.split('.').map(|key| {
            let renamed = if self.is(&holder, key) { self.new } else { key };
            holder = holder.child(key).unwrap_or_default();
            renamed
        });
        Vec::from_iter(renamed).join(".")
    }

    /// Whether a value that passes from one type to the other could lose the field, because only
    /// one of the two gets the new name.
    pub(super) fn is_lost(self, given: &Schema, wanted: &Schema) -> bool {
        self.is_lost_within(&given.present(), &wanted.present(), DEEPEST)
    }

    fn is_lost_within(self, given: &Schema, wanted: &Schema, depth: usize) -> bool {
        if depth == 0 || given == wanted || !(self.is_within(given) || self.is_within(wanted)) {
            return false;
        }
        let differs = |key: &str| {
            let Some((from, to)) = given.child(key).ok().zip(wanted.child(key).ok()) else {
                return false;
            };
            self.is(given, key) != self.is(wanted, key)
                || self.is_lost_within(&from.present(), &to.present(), depth - 1)
        };
        match wanted.shape() {
            Type::List(_) | Type::Map(_) => differs("0"),
            _ => wanted.fields().iter().any(|(name, _)| differs(name)),
        }
    }
}
