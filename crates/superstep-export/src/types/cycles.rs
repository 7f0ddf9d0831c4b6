//! Types that contain themselves.

use std::collections::HashSet;

use superstep_core::schema::{Schema, Type};

/// What a name stands for, one step down.
pub(super) fn definition_of<'a>(schema: &'a Schema, ty: &'a Type) -> &'a Type {
    let Type::Named(name) = ty else { return ty };
    schema.definition(name).unwrap_or(&Type::Any)
}

fn parts(ty: &Type) -> Vec<&Type> {
    match ty {
        Type::List(inner) | Type::Map(inner) | Type::Optional(inner) => vec![inner],
        Type::Record(record) => {
            record.fields.values().map(|field| &field.ty).chain(record.rest.as_deref()).collect()
        }
        Type::Union(union) => union.variants.iter().map(|variant| &variant.ty).collect(),
        _ => Vec::new(),
    }
}

/// The names that `ty` leads to by way of types that pass `through`.
pub(super) fn reached<'a>(
    schema: &'a Schema,
    ty: &'a Type,
    through: impl Fn(&Type) -> bool,
) -> HashSet<&'a String> {
    let (mut names, mut pending) = (HashSet::new(), vec![ty]);
    while let Some(ty) = pending.pop() {
        match ty {
            Type::Named(name) if names.insert(name) => pending.push(definition_of(schema, ty)),
            _ if through(ty) => pending.extend(parts(ty)),
            _ => {}
        }
    }
    names
}

fn leads_to_itself(schema: &Schema, ty: &Type, through: impl Fn(&Type) -> bool) -> bool {
    matches!(ty, Type::Named(name) if reached(schema, definition_of(schema, ty), through).contains(name))
}

pub(super) fn needs_box(schema: &Schema, ty: &Type) -> bool {
    leads_to_itself(schema, ty, |ty| !matches!(ty, Type::List(_) | Type::Map(_)))
}

/// An alias cannot mention itself, so such a type becomes a struct round its content.
pub(super) fn is_newtype(schema: &Schema, ty: &Type) -> bool {
    leads_to_itself(schema, ty, |ty| !matches!(ty, Type::Record(_) | Type::Union(_)))
}
