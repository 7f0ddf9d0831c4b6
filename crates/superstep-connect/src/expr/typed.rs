//! Expressions and templates as trees in which each term has a type.
//!
//! Checks, completion, renaming and the export all read this one walk. What cannot be known is `any`.

mod mentions;
mod results;
mod walk;

use std::ops::Range;

use superstep_core::Json;
use superstep_core::schema::Schema;

use super::SyntaxError;
use super::program::{parse_expression, parse_template};
pub use mentions::Mention;
pub use results::{FILTERS, TESTS};
use walk::Walk;

/// Types an expression. `variables` gives the type of each variable that it knows.
pub fn expression(
    source: &str,
    variables: &dyn Fn(&str) -> Option<Schema>,
) -> Result<Term, SyntaxError> {
    Walk::new(variables).term(&parse_expression(source)?)
}

/// Types a template.
pub fn template(
    source: &str,
    variables: &dyn Fn(&str) -> Option<Schema>,
) -> Result<Vec<Piece>, SyntaxError> {
    Walk::new(variables).pieces(&[parse_template(source)?])
}

/// An expression, or a part of one.
#[derive(Clone, Debug)]
pub struct Term {
    /// What it is made of.
    pub form: Form,
    /// The type of its value, if it has one.
    pub schema: Schema,
    /// Whether it may be undefined, as an optional field, a map's key or an index may.
    pub may_be_absent: bool,
}

/// The ways to write a [`Term`]. Each `at` is a range of bytes in the source.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "each variant's line explains its fields")]
pub enum Form {
    /// A literal; `at` includes any quotes.
    Constant { value: Json, at: Range<usize> },
    /// A variable of the scope, or one that the template declares.
    Variable { name: String, at: Range<usize>, is_local: bool },
    /// `of.name` or `of['name']`; `at` is the name without quotes.
    Field { of: Box<Term>, name: String, at: Range<usize> },
    /// `of[key]`, with a key that is a number or is computed.
    Item { of: Box<Term>, key: Box<Term> },
    /// `of[start:stop:step]`.
    Slice { of: Box<Term>, bounds: [Option<Box<Term>>; 3] },
    /// A list or a tuple.
    List(Vec<Term>),
    /// Keys and their values.
    Map(Vec<(Term, Term)>),
    /// `not x`.
    Not(Box<Term>),
    /// `-x`.
    Negate(Box<Term>),
    /// Two operands, with the operator as it is written.
    Binary { op: &'static str, left: Box<Term>, right: Box<Term> },
    /// Comparisons in a row, such as `a < b < c`.
    Chain { first: Box<Term>, rest: Vec<(&'static str, Term)> },
    /// `then if test else otherwise`.
    If { test: Box<Term>, then: Box<Term>, otherwise: Option<Box<Term>> },
    /// `of | name(args)`.
    Filter { name: String, of: Box<Term>, args: Vec<Argument> },
    /// `of is name(args)`.
    Test { name: String, of: Box<Term>, args: Vec<Argument> },
    /// `of(args)`.
    Call { of: Box<Term>, args: Vec<Argument> },
}

/// What a filter, a test or a function is given.
#[derive(Clone, Debug)]
pub struct Argument {
    /// Its keyword, or `*` or `**` if it is spread.
    pub name: Option<String>,
    /// Its value.
    pub value: Term,
}

/// A part of a template.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "each variant's line explains its fields")]
pub enum Piece {
    /// Text as it stands.
    Text(String),
    /// `{{ value }}`.
    Emit(Term),
    /// `{% if %}`; an `elif` is another of these in `otherwise`.
    If { test: Term, then: Vec<Piece>, otherwise: Vec<Piece> },
    /// `{% for targets in over if filter %}`.
    For {
        targets: Vec<String>,
        over: Term,
        filter: Option<Term>,
        body: Vec<Piece>,
        otherwise: Vec<Piece>,
    },
    /// `{% set targets = value %}`.
    Set { targets: Vec<String>, value: Term },
    /// A `with`, `macro`, `filter` or `set` block, or a loop that is recursive.
    Other { terms: Vec<Term>, body: Vec<Piece> },
}

impl Term {
    /// The terms directly inside it.
    pub fn parts(&self) -> Vec<&Term> {
        match &self.form {
            Form::Constant { .. } | Form::Variable { .. } => Vec::new(),
            Form::Field { of, .. } | Form::Not(of) | Form::Negate(of) => vec![of],
            Form::Item { of: left, key: right } | Form::Binary { left, right, .. } => {
                vec![left, right]
            }
            Form::Slice { of, bounds } => {
                [of].into_iter().chain(bounds.iter().flatten()).map(Box::as_ref).collect()
            }
            Form::List(items) => items.iter().collect(),
            Form::Map(entries) => entries.iter().flat_map(|(key, value)| [key, value]).collect(),
            Form::Chain { first, rest } => {
                [&**first].into_iter().chain(rest.iter().map(|(_, term)| term)).collect()
            }
            Form::If { test, then, otherwise } => {
                [test, then].into_iter().chain(otherwise).map(Box::as_ref).collect()
            }
            Form::Filter { of, args, .. }
            | Form::Test { of, args, .. }
            | Form::Call { of, args } => {
                [&**of].into_iter().chain(args.iter().map(|arg| &arg.value)).collect()
            }
        }
    }

    /// This term and all those inside it.
    pub fn all(&self) -> impl Iterator<Item = &Term> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            pending.pop().inspect(|term| pending.extend(term.parts().into_iter().rev()))
        })
    }

    /// Its text, if it is a string literal, and where that is without the quotes.
    pub fn literal(&self) -> Option<(&str, Range<usize>)> {
        match &self.form {
            Form::Constant { value: Json::String(text), at } => {
                Some((text, at.start + 1..at.end.saturating_sub(1)))
            }
            _ => None,
        }
    }
}

impl Piece {
    /// The outermost terms of this piece and of those inside it.
    pub fn terms(&self) -> Vec<&Term> {
        let (own, inner): (Vec<&Term>, [&[Piece]; 2]) = match self {
            Self::Text(_) => (Vec::new(), [&[], &[]]),
            Self::Emit(term) | Self::Set { value: term, .. } => (vec![term], [&[], &[]]),
            Self::If { test, then, otherwise } => (vec![test], [then, otherwise]),
            Self::For { over, filter, body, otherwise, .. } => {
                ([over].into_iter().chain(filter).collect(), [body, otherwise])
            }
            Self::Other { terms, body } => (terms.iter().collect(), [body, &[]]),
        };
        own.into_iter().chain(inner.into_iter().flatten().flat_map(Self::terms)).collect()
    }
}
