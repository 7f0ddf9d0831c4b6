//! Writes constants (defaults, the initial state, static values) as Rust expressions.

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use superstep_core::Json;

use super::{Members, RustTypes, Shape, Ty};
use crate::source::verbatim;

impl RustTypes {
    /// `value`, which fits `ty`, as an expression of that type.
    pub(crate) fn literal(&self, ty: &Ty, value: &Json) -> TokenStream {
        let within = |outer: TokenStream, inner: &Ty| {
            let inner = self.literal(inner, value);
            quote!(#outer(#inner))
        };
        match (ty, value) {
            (Ty::Nullable(_) | Ty::Absent(_), Json::Null) => quote!(None),
            (Ty::Nullable(inner) | Ty::Absent(inner), _) => within(quote!(Some), inner),
            (Ty::Boxed(inner), _) => within(quote!(Box::new), inner),
            (Ty::Unit, _) => quote!(()),
            (Ty::Bool, Json::Bool(flag)) => quote!(#flag),
            (Ty::Int, Json::Number(number)) => integer_literal(
                number.as_i64().unwrap_or(number.as_f64().unwrap_or_default() as i64),
            ),
            (Ty::Float, Json::Number(number)) => {
                let text = format!("{:?}", number.as_f64().unwrap_or_default());
                text.parse().unwrap_or_default()
            }
            (Ty::Str, Json::String(text)) if text.is_empty() => quote!(String::new()),
            (Ty::Str, Json::String(text)) => quote!(#text.to_owned()),
            (Ty::List(_), Json::Array(items)) if items.is_empty() => quote!(Vec::new()),
            (Ty::List(item), Json::Array(items)) => {
                let items = items.iter().map(|value| self.literal(item, value));
                quote!(vec![#(#items),*])
            }
            (Ty::Map(item), Json::Object(entries)) => self.map_literal(item, entries.iter()),
            _ => self.defined_literal(ty, value).unwrap_or_else(|| json_literal(value)),
        }
    }

    fn defined_literal(&self, ty: &Ty, value: &Json) -> Option<TokenStream> {
        let name = self.spell(ty);
        Some(match self.shape(ty)? {
            Shape::Struct(members) => {
                let fields = self.field_literals(members, None, value);
                quote!(#name { #(#fields),* })
            }
            Shape::Enum(choices) => {
                let variant = &choices.iter().find(|choice| *value == choice.text)?.name;
                quote!(#name::#variant)
            }
            Shape::Union { tag, variants } => {
                let (choice, members) = variants.iter().find(|(it, _)| value[tag] == it.text)?;
                let (variant, fields) =
                    (&choice.name, self.field_literals(members, Some(tag), value));
                let body = (!fields.is_empty()).then(|| quote!({ #(#fields),* }));
                quote!(#name::#variant #body)
            }
            Shape::Newtype(inner) => {
                let inner = self.literal(inner, value);
                quote!(#name(#inner))
            }
            Shape::Library(_) => {
                let json = json_literal(value);
                quote!(serde_json::from_value(#json).expect("checked when exported"))
            }
        })
    }

    fn field_literals(
        &self,
        members: &Members,
        tag: Option<&str>,
        value: &Json,
    ) -> Vec<TokenStream> {
        let listed = members.listed.iter().map(|member| {
            let given =
                value.get(&member.key).filter(|it| !it.is_null()).or(member.default.as_ref());
            (&member.name, self.literal(&member.ty, given.unwrap_or(&Json::Null)))
        });
        let rest = members.rest.iter().map(|(name, ty)| {
            let is_other = |key: &str| members.get(key).is_none() && Some(key) != tag;
            let others = value.as_object().into_iter().flatten().filter(|(key, _)| is_other(key));
            (name, self.map_literal(ty, others))
        });
        listed.chain(rest).map(|(name, value)| quote!(#name: #value)).collect()
    }

    fn map_literal<'a>(
        &self,
        item: &Ty,
        entries: impl Iterator<Item = (&'a String, &'a Json)>,
    ) -> TokenStream {
        let (keys, values): (Vec<_>, Vec<_>) =
            entries.map(|(key, value)| (key, self.literal(item, value))).unzip();
        match keys.is_empty() {
            true => quote!(IndexMap::new()),
            false => quote!(IndexMap::from([#((#keys.to_owned(), #values)),*])),
        }
    }
}

/// An integer, marked as an `i64` where Rust's `i32` would not hold it.
pub(crate) fn integer_literal(integer: i64) -> TokenStream {
    let literal = match i32::try_from(integer) {
        Ok(_) => Literal::i64_unsuffixed(integer),
        Err(_) => Literal::i64_suffixed(integer),
    };
    quote!(#literal)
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
