//! Writes constants (defaults, the initial state, static values) as Rust expressions.

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use superstep_core::Json;
use superstep_core::schema::{Record, Schema, Type};

use super::{
    RustTypes, definition_of, field_names, is_newtype, needs_box, stored_type, variant_names,
};
use crate::source::verbatim;

impl RustTypes {
    /// `value`, which has passed `schema`, as an expression of the schema's Rust type.
    pub(crate) fn literal_of(&mut self, schema: &Schema, value: &Json, hint: &str) -> TokenStream {
        self.literal(schema, schema.ty(), value, hint)
    }

    pub(super) fn member_literal(
        &mut self,
        schema: &Schema,
        ty: &Type,
        value: &Json,
        hint: &str,
    ) -> TokenStream {
        match ty {
            Type::Optional(_) if value.is_null() => quote!(None),
            Type::Optional(inner) => {
                let inner = self.member_literal(schema, inner, value, hint);
                quote!(Some(#inner))
            }
            _ => {
                let plain = self.literal(schema, ty, value, hint);
                if needs_box(schema, ty) { quote!(Box::new(#plain)) } else { plain }
            }
        }
    }

    fn literal(&mut self, schema: &Schema, ty: &Type, value: &Json, hint: &str) -> TokenStream {
        let name = self.reference(schema, ty, hint);
        match (definition_of(schema, ty), value) {
            _ if matches!(ty, Type::Named(name) if name == "Message" || name == "Document") => {
                let json = json_literal(value);
                quote!(serde_json::from_value(#json).expect("checked when exported"))
            }
            (Type::Record(record), _) => {
                let fields = self.field_literals(schema, record, None, value, hint);
                quote!(#name { #(#fields),* })
            }
            (Type::Enum(values), _) => {
                let variant = values
                    .iter()
                    .zip(variant_names(values.iter()))
                    .find(|(text, _)| *value == **text);
                let variant = variant.map(|(_, variant)| variant);
                quote!(#name::#variant)
            }
            (Type::Union(union), _) => {
                let mut variants = union
                    .variants
                    .iter()
                    .zip(variant_names(union.variants.iter().map(|v| &v.name)));
                let Some((variant, variant_name)) =
                    variants.find(|(v, _)| value[&union.tag] == v.name)
                else {
                    return name;
                };
                let fields = match schema.resolve(&variant.ty) {
                    Type::Record(record) => {
                        self.field_literals(schema, record, Some(&union.tag), value, hint)
                    }
                    _ => Vec::new(),
                };
                let body = (!fields.is_empty()).then(|| quote!({ #(#fields),* }));
                quote!(#name::#variant_name #body)
            }
            (inner, _) if matches!(ty, Type::Named(_)) => {
                let inner = self.member_literal(schema, inner, value, hint);
                if is_newtype(schema, ty) { quote!(#name(#inner)) } else { inner }
            }
            (Type::Optional(_), Json::Null) => quote!(None),
            (Type::Optional(inner), _) => {
                let inner = self.literal(schema, inner, value, hint);
                quote!(Some(#inner))
            }
            (Type::List(item), Json::Array(items)) => {
                let items = items.iter().map(|value| self.literal(schema, item, value, hint));
                quote!(vec![#(#items),*])
            }
            (Type::Map(item), Json::Object(entries)) => {
                self.map_literal(schema, item, entries.iter(), hint)
            }
            (Type::String, Json::String(text)) => quote!(#text.to_owned()),
            (Type::Boolean, Json::Bool(flag)) => quote!(#flag),
            (Type::Integer | Type::Number, Json::Number(number)) => {
                let literal = match definition_of(schema, ty) {
                    Type::Integer => Literal::i64_unsuffixed(
                        number.as_i64().unwrap_or(number.as_f64().unwrap_or_default() as i64),
                    ),
                    _ => Literal::f64_unsuffixed(number.as_f64().unwrap_or_default()),
                };
                quote!(#literal)
            }
            (Type::Null, _) => quote!(()),
            _ => json_literal(value),
        }
    }

    fn field_literals(
        &mut self,
        schema: &Schema,
        record: &Record,
        tag: Option<&str>,
        value: &Json,
        hint: &str,
    ) -> Vec<TokenStream> {
        let (fields, rest) = field_names(record, tag);
        let mut written = Vec::new();
        for (key, field, name) in fields {
            let given = value.get(key).filter(|value| !value.is_null()).or(field.default.as_ref());
            let optional = !field.required && field.default.is_none();
            let mut literal = quote!(None);
            if given.is_some() || !optional {
                literal = self.member_literal(
                    schema,
                    stored_type(schema, field),
                    given.unwrap_or(&Json::Null),
                    hint,
                );
                if optional {
                    literal = quote!(Some(#literal));
                }
            }
            written.push(quote!(#name: #literal));
        }
        if let Some(ty) = &record.rest {
            let others = value
                .as_object()
                .into_iter()
                .flatten()
                .filter(|(key, _)| !record.fields.contains_key(*key));
            let others = self.map_literal(schema, ty, others, hint);
            written.push(quote!(#rest: #others));
        }
        written
    }

    fn map_literal<'a>(
        &mut self,
        schema: &Schema,
        item: &Type,
        entries: impl Iterator<Item = (&'a String, &'a Json)>,
        hint: &str,
    ) -> TokenStream {
        let entries: Vec<_> = entries
            .map(|(key, value)| (key, self.literal(schema, item, value, hint)))
            .map(|(key, value)| quote!((#key.to_owned(), #value)))
            .collect();
        if entries.is_empty() {
            quote!(IndexMap::new())
        } else {
            quote!(IndexMap::from([#(#entries),*]))
        }
    }
}

/// Any JSON value as a `json!` call.
pub(crate) fn json_literal(value: &Json) -> TokenStream {
    let source = verbatim(&json_source(value));
    quote!(json!(#source))
}

/// JSON with Rust's escapes and number suffixes.
fn json_source(value: &Json) -> String {
    let listed = |parts: Vec<String>| parts.join(", ");
    match value {
        Json::String(text) => format!("{text:?}"),
        // A bare integer literal is an `i32`.
        Json::Number(number)
            if !number.is_f64() && number.as_i64().is_none_or(|n| i32::try_from(n).is_err()) =>
        {
            format!("{number}_{}", if number.is_i64() { "i64" } else { "u64" })
        }
        Json::Array(items) => format!("[{}]", listed(items.iter().map(json_source).collect())),
        Json::Object(entries) if !entries.is_empty() => {
            let entry = |(key, value)| format!("{key:?}: {}", json_source(value));
            format!("{{ {} }}", listed(entries.iter().map(entry).collect()))
        }
        other => other.to_string(),
    }
}
