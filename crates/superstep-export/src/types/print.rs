//! The items of `types.rs`.

use std::collections::BTreeSet;

use heck::ToSnakeCase;
use proc_macro2::TokenStream;
use quote::quote;

use super::{Choice, Definition, Members, RustTypes, Shape, Ty};
use crate::names::Namespace;
use crate::source::{doc, mentioned};

struct Printer<'a> {
    types: &'a RustTypes,
    /// `JsonSchema`, if some graph needs it.
    schema: Option<TokenStream>,
    names: Namespace,
    /// The functions that serde attributes name.
    functions: Vec<TokenStream>,
    keeps_null: bool,
}

impl RustTypes {
    /// The names that the definitions use. They cannot be read off the items, where a variant may
    /// be called anything.
    pub(crate) fn names_used(&self, items: &[TokenStream]) -> BTreeSet<String> {
        let members = |members: &Members| {
            let rest = members.rest.iter().map(|(_, ty)| Ty::Map(ty.clone().into()));
            Vec::from_iter(members.listed.iter().map(|it| it.ty.clone()).chain(rest))
        };
        let types = self.definitions.iter().flat_map(|definition| match &definition.shape {
            Shape::Struct(fields) => members(fields),
            Shape::Union { variants, .. } => {
                variants.iter().flat_map(|(_, it)| members(it)).collect()
            }
            Shape::Newtype(inner) => vec![inner.clone()],
            Shape::Enum(_) | Shape::Library(_) => Vec::new(),
        });
        let mut names = mentioned(&Vec::from_iter(types.map(|ty| self.spell(&ty))));
        let always_meant = ["Deserialize", "Deserializer", "JsonSchema", "Serialize", "json"];
        names.extend(mentioned(items).into_iter().filter(|name| always_meant.contains(&&**name)));
        names
    }

    /// Every definition. `described` types also derive `JsonSchema`.
    pub(crate) fn items(&self, described: bool) -> Vec<TokenStream> {
        let mut printer = Printer {
            types: self,
            schema: described.then(|| quote!(, JsonSchema)),
            names: Namespace::default(),
            functions: Vec::new(),
            keeps_null: false,
        };
        let mut items = Vec::new();
        for definition in &self.definitions {
            items.extend(printer.item(definition));
            items.append(&mut printer.functions);
        }
        items.extend(printer.keeps_null.then(|| {
            quote! {
                /// Reads a field that is there, so that null is not taken for its absence.
                fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
                    field: D,
                ) -> std::result::Result<Option<T>, D::Error> {
                    T::deserialize(field).map(Some)
                }
            }
        }));
        items
    }
}

impl Printer<'_> {
    fn item(
        &mut self,
        Definition { name, shape, description }: &Definition,
    ) -> Option<TokenStream> {
        let (doc, schema) = (doc(description.as_deref()), self.schema.clone());
        let head = quote!(#doc #[derive(Clone, Debug, PartialEq, Serialize, Deserialize #schema)]);
        Some(match shape {
            Shape::Library(_) => return None,
            Shape::Struct(members) => {
                let fields = self.fields(members, &name.to_string(), quote!(pub));
                quote!(#head pub struct #name { #(#fields),* })
            }
            Shape::Newtype(inner) => {
                let inner = self.types.spell(inner);
                quote!(#head pub struct #name(pub #inner);)
            }
            Shape::Enum(choices) => {
                let (rule, variants) = variants(&Vec::from_iter(choices));
                let rule = rule.iter();
                quote! {
                    #doc
                    #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize #schema)]
                    #(#[serde(#rule)])*
                    pub enum #name { #(#variants),* }
                }
            }
            Shape::Union { tag, variants: all } => {
                let (rule, variants) = variants(&Vec::from_iter(all.iter().map(|(it, _)| it)));
                let is_large = all.iter().any(|(_, members)| self.may_be_large(members));
                let bodies = all.iter().map(|(choice, members)| {
                    let fields = self.fields(members, &format!("{name} {}", choice.name), quote!());
                    (!fields.is_empty()).then(|| quote!({ #(#fields),* }))
                });
                let lint = is_large.then(|| quote!(#[allow(clippy::large_enum_variant)]));
                let rule = rule.iter();
                quote!(#head #lint #[serde(tag = #tag #(, #rule)*)] pub enum #name { #(#variants #bodies),* })
            }
        })
    }

    /// Whether a variant could pass the size at which clippy asks for a `Box`.
    fn may_be_large(&self, members: &Members) -> bool {
        const LIMIT: usize = 200;
        let (small, map) = (24, 72);
        let size = |mut ty: &Ty| {
            while let Some(inner) = ty.optional() {
                ty = inner;
            }
            match ty {
                Ty::Defined(_) if !self.types.is_copy(ty) => LIMIT,
                Ty::Json | Ty::Map(_) => map,
                _ => small,
            }
        };
        let sizes = members.listed.iter().map(|member| size(&member.ty));
        sizes.chain(members.rest.iter().map(|_| map)).sum::<usize>() >= LIMIT
    }

    fn fields(
        &mut self,
        members: &Members,
        owner: &str,
        visibility: TokenStream,
    ) -> Vec<TokenStream> {
        let mut fields = Vec::new();
        for member in &members.listed {
            let (key, name, ty) = (&member.key, &member.name, self.types.spell(&member.ty));
            let mut options = Vec::from_iter((name != key).then(|| quote!(rename = #key)));
            if let Some(default) = &member.default {
                let function = self.names.snake(&format!("default {owner} {key}"), "default");
                let (value, path) = (self.types.literal(&member.ty, default), function.to_string());
                self.functions.push(quote!(fn #function() -> #ty { #value }));
                options.push(quote!(default = #path));
            }
            if let Ty::Absent(inner) = &member.ty {
                let may_be_null = matches!(**inner, Ty::Nullable(_) | Ty::Json | Ty::Unit);
                self.keeps_null |= may_be_null;
                options.extend(may_be_null.then(|| quote!(default, deserialize_with = "present")));
                options.push(quote!(skip_serializing_if = "Option::is_none"));
            }
            let doc = doc(member.description.as_deref());
            let serde = (!options.is_empty()).then(|| quote!(#[serde(#(#options),*)]));
            fields.push(quote!(#doc #serde #visibility #name: #ty));
        }
        fields.extend(members.rest.iter().map(|(name, ty)| {
            let ty = self.types.spell(ty);
            quote!(#[serde(flatten)] #visibility #name: IndexMap<String, #ty>)
        }));
        fields
    }
}

/// The rule that renames all of an enum's variants, if one does, and the variants.
fn variants(choices: &[&Choice]) -> (Option<TokenStream>, Vec<TokenStream>) {
    // serde starts a word at every capital, where heck keeps a run of them together.
    let is_snake = |Choice { text, name }: &&Choice| {
        let capitals = name.to_string().matches(char::is_uppercase).count();
        *text == name.to_string().to_snake_case()
            && capitals == text.split('_').count()
            && !name.to_string().contains('_')
    };
    let has_rule = choices.iter().all(is_snake);
    let variants = choices.iter().map(|Choice { text, name }| {
        let rename = (!has_rule && name != text).then(|| quote!(#[serde(rename = #text)]));
        quote!(#rename #name)
    });
    (has_rule.then(|| quote!(rename_all = "snake_case")), variants.collect())
}
