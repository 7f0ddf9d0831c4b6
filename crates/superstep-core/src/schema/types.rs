use std::fmt;

use indexmap::IndexMap;
use serde_json::{Map, Value as Json, json};

use super::references::reference;

pub(super) type Definitions = IndexMap<String, Type>;

/// The structure of a value.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// Any JSON value.
    Any,
    /// Only null.
    Null,
    /// True or false.
    Boolean,
    /// A whole number that fits 64 bits.
    Integer,
    /// Any number.
    Number,
    /// Text.
    String,
    /// One of these strings.
    Enum(Vec<String>),
    /// A list of one type.
    List(Box<Type>),
    /// String keys, values of one type.
    Map(Box<Type>),
    /// The inner type, or null.
    Optional(Box<Type>),
    /// Named fields.
    Record(Record),
    /// One of several records, told apart by a tag field.
    Union(Union),
    /// A definition of the enclosing [`Schema`](super::Schema). Recursion goes through these.
    Named(String),
}

/// A type with named fields.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    /// The fields in declaration order.
    pub fields: IndexMap<String, Field>,
    /// The type of all other fields, if `additionalProperties` asks to keep them.
    pub rest: Option<Box<Type>>,
}

/// One field of a [`Record`].
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// Its type when present.
    pub ty: Type,
    /// Whether it must be given. A field with a default never must.
    pub required: bool,
    /// What it is when not given.
    pub default: Option<Json>,
    /// What it means.
    pub description: Option<String>,
}

/// A tagged union.
#[derive(Clone, Debug, PartialEq)]
pub struct Union {
    /// The field whose value names the variant.
    pub tag: String,
    /// The alternatives.
    pub variants: Vec<Variant>,
}

/// One alternative of a [`Union`].
#[derive(Clone, Debug, PartialEq)]
pub struct Variant {
    /// The tag's value.
    pub name: String,
    /// A record, or the name of one. It includes the tag field.
    pub ty: Type,
}

pub(super) fn resolve<'a>(mut ty: &'a Type, definitions: &'a Definitions) -> &'a Type {
    while let Type::Named(name) = ty {
        ty = definitions.get(name).unwrap_or(&Type::Any);
    }
    ty
}

impl Type {
    /// This structure as JSON Schema, with names as `#/$defs/NAME` references.
    pub fn to_json(&self) -> Json {
        match self {
            Self::Any => json!({}),
            Self::Null | Self::Boolean | Self::Integer | Self::Number | Self::String => {
                json!({ "type": self.to_string() })
            }
            Self::Enum(values) => json!({ "type": "string", "enum": values }),
            Self::List(item) => json!({ "type": "array", "items": item.to_json() }),
            Self::Map(value) => {
                json!({ "type": "object", "additionalProperties": value.to_json() })
            }
            Self::Optional(inner) => json!({ "anyOf": [inner.to_json(), { "type": "null" }] }),
            Self::Record(record) => record.to_json(),
            Self::Union(union) => {
                json!({ "oneOf": union.variants.iter().map(|v| v.ty.to_json()).collect::<Json>() })
            }
            Self::Named(name) => reference(name),
        }
    }
}

impl Record {
    fn to_json(&self) -> Json {
        let mut properties = Map::new();
        for (name, field) in &self.fields {
            let mut schema = field.ty.to_json();
            if let Some(default) = &field.default {
                schema["default"] = default.clone();
            }
            if let Some(description) = &field.description {
                schema["description"] = description.as_str().into();
            }
            properties.insert(name.clone(), schema);
        }
        let required = self.fields.iter().filter(|(_, field)| field.required);
        let required: Json = required.map(|(name, _)| name.as_str()).collect();
        let mut schema =
            json!({ "type": "object", "properties": properties, "required": required });
        match &self.rest {
            Some(rest) => schema["additionalProperties"] = rest.to_json(),
            None if self.fields.is_empty() => schema["additionalProperties"] = false.into(),
            None => {}
        }
        schema
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Any => f.write_str("any"),
            Self::Null => f.write_str("null"),
            Self::Boolean => f.write_str("boolean"),
            Self::Integer => f.write_str("integer"),
            Self::Number => f.write_str("number"),
            Self::String => f.write_str("string"),
            Self::Named(name) => f.write_str(name),
            Self::List(item) => write!(f, "{item}[]"),
            Self::Map(value) => write!(f, "map of {value}"),
            Self::Optional(inner) => write!(f, "{inner}?"),
            Self::Enum(values) => {
                let quoted: Vec<_> = values.iter().map(|value| format!("{value:?}")).collect();
                f.write_str(&quoted.join(" | "))
            }
            Self::Record(record) => {
                let names: Vec<_> = record.fields.keys().map(String::as_str).collect();
                write!(f, "{{{}}}", names.join(", "))
            }
            Self::Union(union) => {
                let names: Vec<_> = union.variants.iter().map(|v| v.name.as_str()).collect();
                write!(f, "{{{}: {}}}", union.tag, names.join(" | "))
            }
        }
    }
}
