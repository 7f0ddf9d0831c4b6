//! Rust types as data, which both the printer and the translator read.

use proc_macro2::Ident;
use superstep_core::Json;

use crate::names::Namespace;

/// A Rust type in the exported crate.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Ty {
    Json,
    Unit,
    Bool,
    Int,
    Float,
    Str,
    List(Box<Ty>),
    Map(Box<Ty>),
    /// An `Option` whose `None` is null.
    Nullable(Box<Ty>),
    /// An `Option` whose `None` is undefined: a field that was left out, an index past the end.
    Absent(Box<Ty>),
    Boxed(Box<Ty>),
    /// The [`Definition`] with this index.
    Defined(usize),
    /// A length, inside an expression.
    Count,
    /// A calculation, inside an expression.
    Exact,
}

impl Ty {
    pub(crate) fn nullable(self) -> Self {
        match self {
            Self::Json | Self::Unit | Self::Nullable(_) => self,
            _ => Self::Nullable(Box::new(self)),
        }
    }

    pub(crate) fn absent(self) -> Self {
        Self::Absent(Box::new(self))
    }

    /// What is in it, if it is an `Option`.
    pub(crate) fn optional(&self) -> Option<&Self> {
        match self {
            Self::Nullable(inner) | Self::Absent(inner) => Some(inner),
            _ => None,
        }
    }
}

pub(crate) struct Definition {
    pub(crate) name: Ident,
    pub(crate) shape: Shape,
    pub(super) description: Option<String>,
}

pub(crate) enum Shape {
    Struct(Members),
    Enum(Vec<Choice>),
    Union {
        tag: String,
        variants: Vec<(Choice, Members)>,
    },
    Newtype(Ty),
    /// A struct of the library, with those of its fields that read the same in Rust and in JSON.
    Library(Members),
}

/// A variant, and its text in JSON.
pub(crate) struct Choice {
    pub(crate) text: String,
    pub(crate) name: Ident,
}

#[derive(Default)]
pub(crate) struct Members {
    pub(crate) listed: Vec<Member>,
    /// The map that holds all other fields, and the type of its values.
    pub(crate) rest: Option<(Ident, Ty)>,
}

#[derive(Clone)]
pub(crate) struct Member {
    pub(crate) key: String,
    pub(crate) name: Ident,
    pub(crate) ty: Ty,
    pub(crate) default: Option<Json>,
    pub(super) description: Option<String>,
}

impl Members {
    pub(crate) fn get(&self, key: &str) -> Option<&Member> {
        self.listed.iter().find(|member| member.key == key)
    }

    pub(super) fn of(fields: impl IntoIterator<Item = (String, Ty)>) -> Self {
        let mut names = Namespace::default();
        let member = |(key, ty): (String, Ty)| Member {
            name: names.snake(&key, "field"),
            key,
            ty,
            default: None,
            description: None,
        };
        Self { listed: fields.into_iter().map(member).collect(), rest: None }
    }
}
