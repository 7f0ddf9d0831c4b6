//! Turns structural types into Rust structs and enums.

mod cycles;
mod literal;
mod model;
mod print;

use std::collections::{BTreeMap, HashMap};

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use superstep_core::schema::{Record, Schema, Type};

use cycles::{definition_of, is_newtype, needs_box, reached};
pub(crate) use literal::{integer_literal, json_literal};
pub(crate) use model::{Choice, Definition, Member, Members, Shape, Ty};

use crate::names::Namespace;

/// The structs and enums of one exported crate. Equal types share one definition.
pub(crate) struct RustTypes {
    names: Namespace,
    definitions: Vec<Definition>,
    /// Each definition's index, by a text that is equal only for equal types.
    known: HashMap<String, usize>,
}

/// Where a type is being read from.
#[derive(Clone, Copy)]
struct Origin<'a> {
    schema: &'a Schema,
    /// A value of a declared type has passed a port, which drops null from an optional field.
    is_declared: bool,
}

impl RustTypes {
    pub(crate) fn new(names: Namespace) -> Self {
        Self { names, definitions: Vec::new(), known: HashMap::new() }
    }

    /// The Rust type of a schema. `hint` names it if it has no name of its own.
    pub(crate) fn of(&mut self, schema: &Schema, hint: &str) -> Ty {
        self.read(Origin { schema, is_declared: false }, schema.ty(), hint)
    }

    /// Defines a file's named type, with its description.
    pub(crate) fn declare(&mut self, schema: &Schema, description: Option<&str>) {
        let ty = self.of(schema, "");
        let is_own = !matches!(definition_of(schema, schema.ty()), Type::Named(_));
        if let (Ty::Defined(index), Some(text), true) = (ty, description, is_own) {
            self.definitions[index].description.get_or_insert_with(|| text.to_owned());
        }
    }

    /// Defines a struct that no schema describes.
    pub(crate) fn add_struct(
        &mut self,
        hint: &str,
        about: String,
        fields: Vec<(String, Ty)>,
    ) -> Ty {
        let (name, shape) = (self.names.type_name(hint), Shape::Struct(Members::of(fields)));
        self.definitions.push(Definition { name, shape, description: Some(about) });
        Ty::Defined(self.definitions.len() - 1)
    }

    pub(crate) fn definition(&self, ty: &Ty) -> Option<&Definition> {
        if let Ty::Defined(index) = ty { self.definitions.get(*index) } else { None }
    }

    pub(crate) fn shape(&self, ty: &Ty) -> Option<&Shape> {
        self.definition(ty).map(|definition| &definition.shape)
    }

    /// The names that `types.rs` defines.
    pub(crate) fn names(&self) -> Vec<String> {
        let own = self.definitions.iter().filter(|it| !matches!(it.shape, Shape::Library(_)));
        own.map(|it| it.name.to_string()).collect()
    }

    /// Keeps a name for a library's item, unless one of these types has it.
    pub(crate) fn leave_free(&mut self, name: &str) -> bool {
        self.names.reserve(name);
        self.definitions.iter().all(|it| it.name != name || matches!(it.shape, Shape::Library(_)))
    }

    pub(crate) fn is_copy(&self, ty: &Ty) -> bool {
        match ty {
            Ty::Unit | Ty::Bool | Ty::Int | Ty::Float | Ty::Count | Ty::Exact => true,
            Ty::Nullable(inner) | Ty::Absent(inner) => self.is_copy(inner),
            _ => matches!(self.shape(ty), Some(Shape::Enum(_))),
        }
    }

    pub(crate) fn spell(&self, ty: &Ty) -> TokenStream {
        let around = |outer: TokenStream, inner: &Ty| {
            let inner = self.spell(inner);
            quote!(#outer #inner>)
        };
        match ty {
            Ty::Json => quote!(Json),
            Ty::Unit => quote!(()),
            Ty::Bool => quote!(bool),
            Ty::Int => quote!(i64),
            Ty::Float => quote!(f64),
            Ty::Str => quote!(String),
            Ty::Count => quote!(usize),
            Ty::Exact => quote!(Exact),
            Ty::List(item) => around(quote!(Vec<), item),
            Ty::Map(value) => around(quote!(IndexMap < String,), value),
            Ty::Nullable(inner) | Ty::Absent(inner) => around(quote!(Option<), inner),
            Ty::Boxed(inner) => around(quote!(Box<), inner),
            Ty::Defined(index) => {
                let name = &self.definitions[*index].name;
                quote!(#name)
            }
        }
    }

    fn read(&mut self, from: Origin<'_>, ty: &Type, hint: &str) -> Ty {
        match ty {
            Type::Any => Ty::Json,
            Type::Null => Ty::Unit,
            Type::Boolean => Ty::Bool,
            Type::Integer => Ty::Int,
            Type::Number => Ty::Float,
            Type::String => Ty::Str,
            Type::List(item) => Ty::List(self.read(from, item, &format!("{hint} item")).into()),
            Type::Map(value) => Ty::Map(self.read(from, value, &format!("{hint} value")).into()),
            Type::Optional(inner) => self.read(from, inner, hint).nullable(),
            Type::Named(name) if name == "Message" || name == "Document" => self.library(name),
            Type::Named(name) => {
                let from = Origin { is_declared: true, ..from };
                match definition_of(from.schema, ty) {
                    Type::Enum(_) | Type::Record(_) | Type::Union(_) => self.define(from, ty, name),
                    _ if is_newtype(from.schema, ty) => self.define(from, ty, name),
                    other => self.read(from, other, name),
                }
            }
            Type::Enum(_) | Type::Record(_) | Type::Union(_) => self.define(from, ty, hint),
        }
    }

    /// As [`read`](Self::read), inside a definition, where a cycle needs a `Box`.
    fn member(&mut self, from: Origin<'_>, ty: &Type, hint: &str) -> Ty {
        if let Type::Optional(inner) = ty {
            return self.member(from, inner, hint).nullable();
        }
        match self.read(from, ty, hint) {
            plain if !needs_box(from.schema, ty) => plain,
            Ty::Nullable(inner) => Ty::Boxed(inner).nullable(),
            plain => Ty::Boxed(plain.into()),
        }
    }

    fn library(&mut self, name: &str) -> Ty {
        let text = |key: &str| (key.to_owned(), Ty::Str);
        let maybe = |key: &str| (key.to_owned(), Ty::Str.absent());
        let index = *self.known.entry(name.to_owned()).or_insert_with(|| {
            let fields = match name {
                "Message" => vec![text("content"), maybe("name"), maybe("finish_reason")],
                "Document" => {
                    vec![text("id"), text("content"), ("score".into(), Ty::Float.absent())]
                }
                _ => vec![text("id"), text("name"), text("arguments")],
            };
            let (name, shape) = (format_ident!("{name}"), Shape::Library(Members::of(fields)));
            self.definitions.push(Definition { name, shape, description: None });
            self.definitions.len() - 1
        });
        if name == "Message" && !self.known.contains_key("ToolCall") {
            let calls =
                Members::of([("tool_calls".into(), Ty::List(self.library("ToolCall").into()))]);
            if let Shape::Library(members) = &mut self.definitions[index].shape {
                members.listed.extend(calls.listed);
            }
        }
        Ty::Defined(index)
    }

    fn define(&mut self, from: Origin<'_>, ty: &Type, hint: &str) -> Ty {
        let identity = identity(from.schema, ty);
        if let Some(index) = self.known.get(&identity) {
            return Ty::Defined(*index);
        }
        let (index, name) = (self.definitions.len(), self.names.type_name(hint));
        let owner = name.to_string();
        self.known.insert(identity, index);
        self.definitions.push(Definition {
            name,
            shape: Shape::Newtype(Ty::Unit),
            description: None,
        });

        self.definitions[index].shape = match definition_of(from.schema, ty) {
            Type::Record(record) => Shape::Struct(self.members(from, record, None, &owner)),
            Type::Enum(values) => Shape::Enum(choices(values.iter())),
            Type::Union(union) => {
                let names = choices(union.variants.iter().map(|variant| &variant.name));
                let variants = union.variants.iter().zip(names).map(|(variant, choice)| {
                    let owner = format!("{owner} {}", choice.name);
                    let members = match from.schema.resolve(&variant.ty) {
                        Type::Record(record) => {
                            self.members(from, record, Some(&union.tag), &owner)
                        }
                        _ => Members::default(),
                    };
                    (choice, members)
                });
                Shape::Union { tag: union.tag.clone(), variants: variants.collect() }
            }
            other => Shape::Newtype(self.member(from, other, &format!("{owner} data"))),
        };
        Ty::Defined(index)
    }

    /// The fields of a struct or, given the `tag` to leave out, of an enum's variant.
    fn members(
        &mut self,
        from: Origin<'_>,
        record: &Record,
        tag: Option<&str>,
        owner: &str,
    ) -> Members {
        let (mut names, mut listed) = (Namespace::default(), Vec::new());
        for (key, field) in record.fields.iter().filter(|(key, _)| Some(key.as_str()) != tag) {
            let ty = match self.member(from, &field.ty, &format!("{owner} {key}")) {
                ty if field.required || field.default.is_some() => ty,
                Ty::Nullable(inner) if from.is_declared => Ty::Absent(inner),
                ty => ty.absent(),
            };
            let (default, description) = (field.default.clone(), field.description.clone());
            let name = names.snake(key, "field");
            listed.push(Member { key: key.clone(), name, ty, default, description });
        }
        let rest = record.rest.as_ref().map(|ty| self.read(from, ty, &format!("{owner} other")));
        Members { listed, rest: rest.map(|ty| (names.snake("other", "field"), ty)) }
    }
}

fn choices<'a>(texts: impl Iterator<Item = &'a String>) -> Vec<Choice> {
    let mut names = Namespace::default();
    texts.map(|text| Choice { text: text.clone(), name: names.camel(text, "value") }).collect()
}

fn identity(schema: &Schema, ty: &Type) -> String {
    let names = reached(schema, ty, |_| true).into_iter();
    let definitions: BTreeMap<_, _> =
        names.map(|name| (name, schema.definition(name).map(Type::to_json))).collect();
    serde_json::json!([ty.to_json(), definitions]).to_string()
}
