//! Translates expressions into plain Rust that gives the same value, and fails when they fail.
//!
//! Whatever cannot be shown to do so is refused with a reason, and stays Jinja.

mod choice;
mod code;
mod compare;
mod convert;
mod filters;
mod lists;
mod operators;
mod paths;
mod truth;
mod value;
mod variables;

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use superstep_connect::typed::{self, Form, Term};
use superstep_core::Json;
use superstep_file::model::{Graph, Node};

use code::{Code, Rank};
pub(crate) use code::{can_fail, field_value, returning};
pub(crate) use convert::assignable;
use value::{Held, Value};

use crate::imports::taken_names;
use crate::names::Namespace;
use crate::project::Project;
use crate::source::mentioned;
use crate::types::{RustTypes, Ty, integer_literal};

/// `a or b` reads `a` twice, so nesting those would double the work at each level.
const MOST_STEPS: usize = 20_000;

/// Why an expression stays Jinja.
pub(crate) struct Refusal(pub(crate) String);

pub(crate) type Translated<T> = Result<T, Refusal>;

pub(crate) fn refuse<T>(why: impl Into<String>) -> Translated<T> {
    Err(Refusal(why.into()))
}

/// Where an expression is evaluated, which decides the parameters that its code has.
#[derive(Clone, Copy)]
pub(crate) enum Moment<'a> {
    /// In a node's body: `input: I, ctx: &Ctx`.
    During(&'a Node),
    /// Once this node, or `start`, has finished: `output: &O, state: &State<S>`.
    After(&'a str),
}

/// Translates the expressions of one function.
pub(crate) struct Translator<'t, 'a> {
    project: &'t mut Project<'a>,
    graph: &'a Graph,
    moment: Moment<'t>,
    /// Whether `output` is a `&str` or a slice, as clippy wants of a named function.
    takes_slices: bool,
    locals: Namespace,
    /// The variables that are read from the context: each one's path, name and `let`.
    fetched: Vec<(String, Ident, TokenStream)>,
    /// The paths that an enclosing test has shown to hold a value, and that value.
    narrowed: Vec<(String, Value)>,
    steps: usize,
}

impl<'t, 'a> Translator<'t, 'a> {
    pub(crate) fn new(project: &'t mut Project<'a>, graph: &'a Graph, moment: Moment<'t>) -> Self {
        let (locals, fetched, narrowed) =
            (Namespace::reserving(taken_names().chain(&["item"])), Vec::new(), Vec::new());
        Self { project, graph, moment, takes_slices: false, locals, fetched, narrowed, steps: 0 }
    }

    /// The type of an `output` parameter, for a function that is not a closure.
    pub(crate) fn output_parameter(&mut self, node: &str) -> TokenStream {
        self.takes_slices = true;
        match self.project.sent_by(self.graph, node) {
            Ty::Str => quote!(&str),
            Ty::List(item) => {
                let item = self.types().spell(&item);
                quote!(&[#item])
            }
            other => {
                let ty = self.types().spell(&other);
                quote!(&#ty)
            }
        }
    }

    /// Code for the expression's value as a `wanted`.
    pub(crate) fn expression(&mut self, source: &str, wanted: &Ty) -> Translated<TokenStream> {
        let term = parse(source)?;
        Ok(self.owned(&term, wanted)?.tokens)
    }

    /// Code for the expression's value, and the type that suits it.
    pub(crate) fn any_expression(&mut self, source: &str) -> Translated<(TokenStream, Ty)> {
        let value = self.value(&parse(source)?)?;
        let ty = match &value.ty {
            Ty::Count => Ty::Int,
            Ty::Exact | Ty::Unit => Ty::Json,
            Ty::Nullable(inner) if matches!(**inner, Ty::Count | Ty::Exact) => Ty::Json,
            other => other.clone(),
        };
        Ok((self.convert(value, &ty)?.owned(self.types()).tokens, ty))
    }

    /// Code for whether the expression counts as true.
    pub(crate) fn condition(&mut self, source: &str) -> Translated<TokenStream> {
        Ok(self.truth(&parse(source)?, true)?.tokens)
    }

    /// The statements that must come before `code`, to read the variables that it uses.
    pub(crate) fn preamble(&self, code: &TokenStream) -> TokenStream {
        let used = mentioned(std::slice::from_ref(code));
        let needed = self.fetched.iter().filter(|(_, name, _)| used.contains(&name.to_string()));
        needed.map(|(_, name, value)| quote!(let #name = #value;)).collect()
    }

    /// A `let` for code that is too long to read as an argument, and what to write in its place.
    pub(crate) fn named(&mut self, noun: &str, code: TokenStream) -> (TokenStream, TokenStream) {
        const LONGEST: usize = 64;
        let text = code.to_string();
        if text.len() <= LONGEST && !text.starts_with("if ") && !text.starts_with("match ") {
            return (TokenStream::new(), code);
        }
        let name = self.locals.snake(noun, "value");
        (quote!(let #name = #code;), quote!(#name))
    }

    fn types(&self) -> &RustTypes {
        &self.project.types
    }

    /// The term's value, which must be defined.
    fn value(&mut self, term: &Term) -> Translated<Value> {
        self.value_as(term, None)
    }

    fn owned(&mut self, term: &Term, wanted: &Ty) -> Translated<Code> {
        Ok(self.value_as(term, Some(wanted))?.owned(self.types()))
    }

    /// A wanted type is passed down to the literals, which then become its variants and structs.
    fn value_as(&mut self, term: &Term, wanted: Option<&Ty>) -> Translated<Value> {
        self.step()?;
        let value = match (&term.form, wanted) {
            (Form::If { test, then, otherwise: Some(otherwise) }, _) => {
                return self.choose(test, then, otherwise, wanted);
            }
            (Form::Binary { op: op @ ("and" | "or"), .. }, _) if !truth::is_boolean(term) => {
                return self.first_deciding(&truth::operands(term, op), *op == "or", wanted);
            }
            (Form::Item { of, key }, _) if matches!(of.form, Form::Map(_)) => {
                return self.look_up(of, key, None, wanted);
            }
            (Form::Filter { name, of, args }, _) if name == "default" || name == "d" => {
                return self.default(of, &filters::positional(name, args)?, wanted);
            }
            (Form::Constant { .. } | Form::List(_) | Form::Map(_), Some(wanted)) => {
                return self.literal(term, wanted);
            }
            (Form::Binary { op: "+", left, right }, Some(list @ Ty::List(_))) => {
                let (left, right) = (self.owned(left, list)?, self.owned(right, list)?);
                Value::new(Code::atom(quote!([#left, #right].concat())), list.clone())
            }
            (Form::Binary { op: "+" | "*", .. }, Some(Ty::Int | Ty::Float)) => {
                self.binary(term, true)?
            }
            _ => {
                let found = self.evaluate(term, true)?;
                self.require(found, term)
            }
        };
        wanted.map_or(Ok(value.clone()), |wanted| self.convert(value, wanted))
    }

    /// The term's value, which is an [`Absent`](Ty::Absent) if it may be undefined.
    fn lenient(&mut self, term: &Term) -> Translated<Value> {
        let passes_on = match &term.form {
            Form::If { .. } | Form::Binary { op: "and" | "or", .. } => true,
            Form::Item { of, .. } => matches!(of.form, Form::Map(_)),
            Form::Filter { name, .. } => name == "default" || name == "d",
            _ => false,
        };
        if !passes_on {
            return self.evaluate(term, false);
        }
        let value = self.value(term)?;
        match value.code.mentions("missing") {
            true => refuse("it tests whether the result of a choice is defined"),
            false => Ok(value),
        }
    }

    /// `is_required` says that an undefined result will be an error, which allows simpler code.
    fn evaluate(&mut self, term: &Term, is_required: bool) -> Translated<Value> {
        self.step()?;
        let path = paths::path_of(term);
        if let Some((_, value)) = self.narrowed.iter().rfind(|(it, _)| Some(it) == path.as_ref()) {
            return Ok(value.clone());
        }
        match &term.form {
            Form::Constant { value, .. } => constant(value),
            Form::Variable { name, .. } => self.variable(name),
            Form::Field { of, name, .. } => self.field(of, name, is_required),
            Form::Item { of, key } => self.item(of, key),
            Form::Negate(operand) => self.negate(operand),
            Form::Filter { .. } if lists::is_stage(term) => self.collect(term),
            Form::Filter { name, of, args } => self.filter(name, of, args),
            _ if truth::is_boolean(term) => Ok(Value::new(self.truth(term, true)?, Ty::Bool)),
            Form::Binary { .. } => self.binary(term, false),
            Form::If { .. } => refuse("its `if` has no `else`"),
            Form::List(_) | Form::Map(_) => refuse("a list or map in it has no declared type"),
            Form::Slice { .. } => refuse("slices are not translated"),
            _ => refuse("function calls are not translated"),
        }
    }

    fn step(&mut self) -> Translated<()> {
        self.steps += 1;
        if self.steps > MOST_STEPS { refuse("it is too long") } else { Ok(()) }
    }
}

fn parse(source: &str) -> Translated<Term> {
    let term = typed::expression(source, &|_| None).or_else(|error| refuse(error.message))?;
    // The tree has null for a number that JSON cannot hold.
    let is_huge = |term: &Term| match &term.form {
        Form::Constant { value: Json::Null, at } => {
            source.get(at.clone()).is_some_and(|text| text.contains(|c: char| c.is_ascii_digit()))
        }
        _ => false,
    };
    if term.all().any(is_huge) { refuse("a number in it is too large") } else { Ok(term) }
}

fn constant(json: &Json) -> Translated<Value> {
    let (tokens, ty) = match json {
        Json::Null => (quote!(()), Ty::Unit),
        Json::Bool(flag) => (quote!(#flag), Ty::Bool),
        Json::String(text) => (quote!(#text), Ty::Str),
        Json::Number(number) => match (number.as_i64(), number.as_f64()) {
            (Some(integer), _) => (integer_literal(integer), Ty::Int),
            (_, Some(float)) if number.is_f64() => {
                let literal: TokenStream = format!("{float:?}").parse().unwrap_or_default();
                match float.fract() {
                    0.0 => (quote!(Exact::float(#literal)), Ty::Exact),
                    _ => (literal, Ty::Float),
                }
            }
            _ => return refuse(format!("{number} is not an `i64`")),
        },
        _ => return refuse("a list or map in it has no declared type"),
    };
    let rank = if tokens.to_string().starts_with('-') { Rank::Prefix } else { Rank::Atom };
    let held = if ty == Ty::Str { Held::Lent } else { Held::Owned };
    Ok(Value { constant: Some(json.clone()), ..Value::held(Code { tokens, rank }, ty, held) })
}
