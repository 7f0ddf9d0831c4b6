//! Turns structural types into Rust structs and enums.

mod literal;

use std::collections::{BTreeMap, HashMap, HashSet};

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use superstep_core::schema::{Field, Record, Schema, Type, Union};

pub(crate) use literal::json_literal;

use crate::names::Namespace;
use crate::source::doc;

/// The structs, enums and aliases of one exported crate. Equal types share one definition.
pub(crate) struct RustTypes {
    names: Namespace,
    functions: Namespace,
    /// Each definition's name, by a text that is equal only for equal types.
    defined: HashMap<String, Ident>,
    /// The definitions, each in the place where it was first needed.
    items: Vec<TokenStream>,
}

impl RustTypes {
    pub(crate) fn new(names: Namespace) -> Self {
        Self { names, functions: Namespace::default(), defined: HashMap::new(), items: Vec::new() }
    }

    /// The Rust type of a schema. `hint` names it if it has no name of its own.
    pub(crate) fn of(&mut self, schema: &Schema, hint: &str) -> TokenStream {
        self.reference(schema, schema.ty(), hint)
    }

    /// Defines a file's named type, with its description.
    pub(crate) fn declare(&mut self, schema: &Schema, description: Option<&str>) {
        self.define(schema, schema.ty(), "", description);
    }

    pub(crate) fn names(&self) -> Vec<String> {
        self.defined.values().map(Ident::to_string).collect()
    }

    pub(crate) fn into_items(self) -> Vec<TokenStream> {
        self.items
    }

    fn reference(&mut self, schema: &Schema, ty: &Type, hint: &str) -> TokenStream {
        match ty {
            Type::Any => quote!(Json),
            Type::Null => quote!(()),
            Type::Boolean => quote!(bool),
            Type::Integer => quote!(i64),
            Type::Number => quote!(f64),
            Type::String => quote!(String),
            Type::List(item) => {
                let item = self.reference(schema, item, &format!("{hint} item"));
                quote!(Vec<#item>)
            }
            Type::Map(value) => {
                let value = self.reference(schema, value, &format!("{hint} value"));
                quote!(IndexMap<String, #value>)
            }
            Type::Optional(inner) => {
                let inner = self.reference(schema, inner, hint);
                quote!(Option<#inner>)
            }
            Type::Named(name) if name == "Message" => quote!(Message),
            Type::Named(name) if name == "Document" => quote!(Document),
            Type::Named(_) | Type::Enum(_) | Type::Record(_) | Type::Union(_) => {
                let name = self.define(schema, ty, hint, None);
                quote!(#name)
            }
        }
    }

    /// As [`reference`](Self::reference), inside a definition, where a cycle needs a `Box`.
    fn member(&mut self, schema: &Schema, ty: &Type, hint: &str) -> TokenStream {
        if let Type::Optional(inner) = ty {
            let inner = self.member(schema, inner, hint);
            return quote!(Option<#inner>);
        }
        let plain = self.reference(schema, ty, hint);
        if needs_box(schema, ty) { quote!(Box<#plain>) } else { plain }
    }

    fn define(
        &mut self,
        schema: &Schema,
        ty: &Type,
        hint: &str,
        description: Option<&str>,
    ) -> Ident {
        let identity = identity(schema, ty);
        if let Some(name) = self.defined.get(&identity) {
            return name.clone();
        }
        let name = self.names.camel(if let Type::Named(name) = ty { name } else { hint }, "type");
        self.defined.insert(identity, name.clone());
        let place = self.items.len();
        self.items.push(TokenStream::new());

        let derives =
            quote!(#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]);
        let item = match definition_of(schema, ty) {
            Type::Record(record) => {
                let fields = self.fields(schema, record, None, &name.to_string());
                quote!(#derives pub struct #name { #(#fields),* })
            }
            Type::Union(union) => {
                let (tag, variants) = (&union.tag, self.variants(schema, union, &name));
                quote!(#derives #[serde(tag = #tag)] pub enum #name { #(#variants),* })
            }
            Type::Enum(values) => {
                let variants = variant_names(values.iter());
                quote! {
                    #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
                    pub enum #name { #(#[serde(rename = #values)] #variants),* }
                }
            }
            other => {
                let inner = self.member(schema, other, &format!("{name} data"));
                match is_newtype(schema, ty) {
                    true => quote!(#derives pub struct #name(pub #inner);),
                    false => quote!(pub type #name = #inner;),
                }
            }
        };
        let doc = doc(description);
        self.items[place] = quote!(#doc #item);
        name
    }

    fn variants(&mut self, schema: &Schema, union: &Union, owner: &Ident) -> Vec<TokenStream> {
        let names = variant_names(union.variants.iter().map(|variant| &variant.name));
        let variants = union.variants.iter().zip(names).map(|(variant, name)| {
            let fields = match schema.resolve(&variant.ty) {
                Type::Record(record) => {
                    self.fields(schema, record, Some(&union.tag), &format!("{owner} {name}"))
                }
                _ => Vec::new(),
            };
            let (tag, body) =
                (&variant.name, (!fields.is_empty()).then(|| quote!({ #(#fields),* })));
            quote!(#[serde(rename = #tag)] #name #body)
        });
        variants.collect()
    }

    /// The fields of a struct or, given the `tag` to leave out, of an enum's variant.
    fn fields(
        &mut self,
        schema: &Schema,
        record: &Record,
        tag: Option<&str>,
        owner: &str,
    ) -> Vec<TokenStream> {
        let visibility = tag.is_none().then(|| quote!(pub));
        let (fields, rest) = field_names(record, tag);
        let mut declared = Vec::new();
        for (key, field, name) in fields {
            let hint = format!("{owner} {key}");
            let mut options = Vec::from_iter((name != key).then(|| quote!(rename = #key)));
            let mut ty = self.member(schema, stored_type(schema, field), &hint);
            if let Some(default) = &field.default {
                let function = self.functions.snake(&format!("default {hint}"), "default");
                let value = self.member_literal(schema, &field.ty, default, &hint);
                self.items.push(quote!(fn #function() -> #ty { #value }));
                let function = function.to_string();
                options.push(quote!(default = #function));
            } else if !field.required {
                ty = quote!(Option<#ty>);
                options.push(quote!(skip_serializing_if = "Option::is_none"));
            }
            let (doc, serde) = (
                doc(field.description.as_deref()),
                (!options.is_empty()).then(|| quote!(#[serde(#(#options),*)])),
            );
            declared.push(quote!(#doc #serde #visibility #name: #ty));
        }
        if let Some(ty) = &record.rest {
            let ty = self.reference(schema, ty, &format!("{owner} other"));
            declared.push(quote!(#[serde(flatten)] #visibility #rest: IndexMap<String, #ty>));
        }
        declared
    }
}

/// A record's fields with their Rust names, and the name of the map that holds all others.
fn field_names<'a>(
    record: &'a Record,
    tag: Option<&str>,
) -> (Vec<(&'a String, &'a Field, Ident)>, Ident) {
    let mut names = Namespace::default();
    let fields = record.fields.iter().filter(|(key, _)| Some(key.as_str()) != tag);
    let fields = fields.map(|(key, field)| (key, field, names.snake(key, "field"))).collect();
    (fields, names.snake("other", "field"))
}

fn variant_names<'a>(values: impl Iterator<Item = &'a String>) -> Vec<Ident> {
    let mut names = Namespace::default();
    values.map(|value| names.camel(value, "value")).collect()
}

/// A field that may be absent becomes an `Option`, which already covers null.
fn stored_type<'a>(schema: &'a Schema, field: &'a Field) -> &'a Type {
    match schema.resolve(&field.ty) {
        Type::Optional(inner) if !field.required && field.default.is_none() => inner,
        _ => &field.ty,
    }
}

/// What a name stands for, one step down.
fn definition_of<'a>(schema: &'a Schema, ty: &'a Type) -> &'a Type {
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
fn reached<'a>(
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

fn needs_box(schema: &Schema, ty: &Type) -> bool {
    leads_to_itself(schema, ty, |ty| !matches!(ty, Type::List(_) | Type::Map(_)))
}

/// An alias cannot mention itself, so such a type becomes a struct round its content.
fn is_newtype(schema: &Schema, ty: &Type) -> bool {
    leads_to_itself(schema, ty, |ty| !matches!(ty, Type::Record(_) | Type::Union(_)))
}

fn identity(schema: &Schema, ty: &Type) -> String {
    let names = reached(schema, ty, |_| true).into_iter();
    let definitions: BTreeMap<_, _> =
        names.map(|name| (name, schema.definition(name).map(Type::to_json))).collect();
    serde_json::json!([ty.to_json(), definitions]).to_string()
}
