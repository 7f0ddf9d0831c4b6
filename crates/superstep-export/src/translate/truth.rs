//! Conditions. Each is written for the answer that is wanted, so that `not` leaves no trace.

use proc_macro2::Ident;
use quote::quote;
use superstep_connect::typed::{Form, Term};
use superstep_core::Json;

use super::filters::positional;
use super::paths::{noun, path_of};
use super::{Code, Held, Rank, Translated, Translator, Value, refuse};
use crate::types::{Shape, Ty};

const COMPARISONS: [&str; 8] = ["==", "!=", "<", "<=", ">", ">=", "in", "not in"];

/// Whether the term is `true` or `false` whatever its operands are.
pub(super) fn is_boolean(term: &Term) -> bool {
    match &term.form {
        Form::Not(_) | Form::Test { .. } | Form::Chain { .. } => true,
        Form::Binary { op: "and" | "or", left, right } => is_boolean(left) && is_boolean(right),
        Form::Binary { op, .. } => COMPARISONS.contains(op),
        _ => false,
    }
}

/// `a`, `b` and `c` of `a op b op c`.
pub(super) fn operands<'e>(mut term: &'e Term, operator: &str) -> Vec<&'e Term> {
    let mut found = Vec::new();
    while let Form::Binary { op, left, right } = &term.form
        && *op == operator
    {
        found.push(&**right);
        term = left;
    }
    found.push(term);
    found.reverse();
    found
}

/// A test of whether an `Option` holds a value.
pub(super) struct Presence<'e> {
    pub(super) of: &'e Term,
    pub(super) option: Value,
    /// The test's result when it does.
    pub(super) when_present: bool,
}

impl Translator<'_, '_> {
    /// Code that is true when the term's truth is `wanted`.
    pub(super) fn truth(&mut self, term: &Term, wanted: bool) -> Translated<Code> {
        self.step()?;
        match &term.form {
            Form::Not(inner) => self.truth(inner, !wanted),
            Form::Binary { op: op @ ("and" | "or"), .. } => {
                self.all_or_any(&operands(term, op), (*op == "and") == wanted, wanted)
            }
            Form::Binary { op, left, right } if COMPARISONS.contains(op) => {
                self.compare(op, left, right, wanted)
            }
            Form::Chain { first, rest } => self.chain(first, rest, wanted),
            _ if let Some(test) = self.presence(term)? => {
                Ok(is_some(&test.option, test.when_present == wanted))
            }
            Form::Test { name, of, args } if args.is_empty() => self.test(name, of, wanted),
            Form::Test { name, of, args } if matches!(&**name, "startingwith" | "endingwith") => {
                Ok(self.affix(name, of, &positional(name, args)?)?.holding(wanted))
            }
            Form::Test { name, .. } => refuse(format!("the test `{name}` is not translated")),
            _ => {
                let value = self.value(term)?;
                self.truth_of(&value, wanted)
            }
        }
    }

    pub(super) fn truth_of(&mut self, value: &Value, wanted: bool) -> Translated<Code> {
        let against = |left: Code, zero| {
            left.join(if wanted { "!=" } else { "==" }, Rank::Comparison, &Code::atom(zero))
        };
        let filled = |what: &Code| what.then(quote!(.is_empty())).holding(!wanted);
        Ok(match &value.ty {
            Ty::Bool => value.place().holding(wanted),
            Ty::Count if let Some(counted) = &value.counted => filled(counted),
            Ty::Int | Ty::Count => against(value.place(), quote!(0)),
            Ty::Float => against(value.place(), quote!(0.0)),
            Ty::Exact => against(value.code.then(quote!(.value()?)), quote!(0)),
            Ty::Str | Ty::List(_) | Ty::Map(_) => filled(&value.code),
            Ty::Json => {
                let json = value.reference();
                Code::atom(quote!(is_truthy(#json))).holding(wanted)
            }
            Ty::Nullable(inner) if self.is_always_true(inner) => is_some(value, wanted),
            Ty::Nullable(_) => {
                let (name, test) =
                    self.inside(value, None, "value", |this, inner| this.truth_of(&inner, wanted))?;
                self.option_test(value, &name, &test, wanted)
            }
            ty if self.is_always_true(ty) => return self.settled(value, wanted),
            _ => return refuse("whether this value counts as true depends on more than its type"),
        })
    }

    /// An answer that the value's type already gives.
    fn settled(&self, value: &Value, answer: bool) -> Translated<Code> {
        match value.can_fail() {
            true => refuse("a test in it always has the same answer"),
            false => Ok(Code::atom(quote!(#answer))),
        }
    }

    fn is_always_true(&self, ty: &Ty) -> bool {
        match self.types().shape(ty) {
            Some(Shape::Struct(members)) => {
                members.listed.iter().any(|member| !matches!(member.ty, Ty::Absent(_)))
            }
            Some(Shape::Enum(choices)) => choices.iter().all(|choice| !choice.text.is_empty()),
            Some(Shape::Union { .. } | Shape::Library(_)) => true,
            _ => false,
        }
    }

    /// Whether `all` of the terms, or else any, have the `wanted` truth.
    fn all_or_any(&mut self, terms: &[&Term], all: bool, wanted: bool) -> Translated<Code> {
        let (first, rest) = match terms {
            [] => return Ok(Code::atom(quote!(#all))),
            [only] => return self.truth(only, wanted),
            [first, rest @ ..] => (first, rest),
        };
        let (operator, rank) = if all { ("&&", Rank::And) } else { ("||", Rank::Or) };
        // In `x and x.y`, and in `x is none or x.y`, the rest runs only if there is an `x`.
        let guard = self.presence(first)?.filter(|test| (test.when_present == wanted) == all);
        let Some(Presence { of, option, .. }) = guard else {
            let first = self.truth(first, wanted)?;
            return Ok(first.join(operator, rank, &self.all_or_any(rest, all, wanted)?));
        };
        let (name, rest) =
            self.inside(&option, Some(of), noun(of), |this, _| this.all_or_any(rest, all, wanted))?;
        Ok(match rest.mentions(&name) {
            true => self.option_test(&option, &name, &rest, all),
            false => is_some(&option, all).join(operator, rank, &rest),
        })
    }

    /// `test` of what the `Option` holds. An empty one fails if `needs_some`, and else passes.
    fn option_test(&self, option: &Value, name: &Ident, test: &Code, needs_some: bool) -> Code {
        let (option, if_none) = (option.option(self.types()), !needs_some);
        if test.can_fail() {
            let code = quote!(match #option { Some(#name) => #test, None => #if_none });
            return Code::new(code, Rank::Loose);
        }
        let method = if needs_some { quote!(is_some_and) } else { quote!(is_none_or) };
        option.then(quote!(.#method(|#name| #test)))
    }

    /// Translates with a variable for what `option` holds, which also stands for the path `of`.
    pub(super) fn inside<T>(
        &mut self,
        option: &Value,
        of: Option<&Term>,
        noun: &str,
        translate: impl FnOnce(&mut Self, Value) -> Translated<T>,
    ) -> Translated<(Ident, T)> {
        let path = of.and_then(path_of);
        // A variable may hide the parameter that it is unwrapped from.
        let shadows = path.as_deref() == Some(noun)
            && ["input", "output"].contains(&noun)
            && option.code.is(quote::format_ident!("{noun}"));
        let name = match shadows {
            true => quote::format_ident!("{noun}"),
            false => self.locals.snake(noun, "value"),
        };
        let ty = option.ty.optional().cloned().unwrap_or(Ty::Unit);
        let inner = option.viewed(Code::atom(quote!(#name)), ty, self.types());
        let outer = self.narrowed.len();
        self.narrowed.extend(path.map(|path| (path, inner.clone())));
        let translated = translate(self, inner);
        self.narrowed.truncate(outer);
        if !shadows {
            self.locals.release(&name);
        }
        Ok((name, translated?))
    }

    /// The term as a test of one path for a value, if that is all it is.
    pub(super) fn presence<'e>(&mut self, term: &'e Term) -> Translated<Option<Presence<'e>>> {
        let (of, test) = match &term.form {
            Form::Not(inner) => {
                let test = self.presence(inner)?;
                return Ok(test.map(|it| Presence { when_present: !it.when_present, ..it }));
            }
            Form::Test { name, of, args } if args.is_empty() => (&**of, name.as_str()),
            Form::Filter { name, of, args }
                if name == "default"
                    && matches!(&args[..], [only] if only.name.is_none() && matches!(only.value.form, Form::Constant { value: Json::Null, .. })) =>
            {
                (&**of, "| default")
            }
            _ => (term, ""),
        };
        if path_of(of).is_none() {
            return Ok(None);
        }
        let value = if test.is_empty() { self.value(of)? } else { self.lenient(of)? };
        let option = match test {
            "defined" | "undefined" => Some(value).filter(|it| matches!(it.ty, Ty::Absent(_))),
            "none" => self.non_null(value),
            "" | "| default" => self
                .non_null(value)
                .filter(|it| it.ty.optional().is_some_and(|inner| self.is_always_true(inner))),
            _ => None,
        };
        let when_present = !matches!(test, "undefined" | "none");
        Ok(option.map(|option| Presence { of, option, when_present }))
    }

    /// The value as one `Option` that is empty for null and for undefined alike, if it can be either.
    pub(super) fn non_null(&self, value: Value) -> Option<Value> {
        let types = self.types();
        let inner = match value.ty.optional()? {
            Ty::Json | Ty::Unit => return None,
            Ty::Nullable(inner) => (**inner).clone(),
            plain => return Some(Value { ty: plain.clone().nullable(), ..value }),
        };
        if value.held == Held::Owned || types.is_copy(&inner) {
            return Some(Value::new(value.code.then(quote!(.flatten())), inner.nullable()));
        }
        let borrow = if inner == Ty::Str { quote!(as_deref) } else { quote!(as_ref) };
        let code = value.option(types).then(quote!(.and_then(Option::#borrow)));
        Some(value.part(code, inner.nullable(), Held::Lent, types))
    }

    fn affix(&mut self, test: &str, of: &Term, args: &[&Term]) -> Translated<Code> {
        let [part] = args else { return refuse(format!("`{test}` takes one argument")) };
        let (text, part) = (self.value(of)?, self.value(part)?);
        if text.ty != Ty::Str || part.ty != Ty::Str {
            return refuse(format!("`{test}` is translated only for strings"));
        }
        let method = if test == "startingwith" { quote!(starts_with) } else { quote!(ends_with) };
        let part = part.view(self.types());
        Ok(text.code.then(quote!(.#method(#part))))
    }

    fn test(&mut self, name: &str, of: &Term, wanted: bool) -> Translated<Code> {
        if !["defined", "undefined", "none"].contains(&name) {
            return refuse(format!("the test `{name}` is not translated"));
        }
        let value = self.lenient(of)?;
        match (name, &value.ty) {
            (_, ty) if ty.optional() == Some(&Ty::Exact) => {
                refuse("it tests a calculation for null")
            }
            ("none", Ty::Json) => Ok(value.code.then(quote!(.is_null())).holding(wanted)),
            ("none", Ty::Absent(inner)) if **inner == Ty::Json => {
                let option = value.option(self.types());
                Ok(option.then(quote!(.is_none_or(Json::is_null))).holding(wanted))
            }
            ("none", Ty::Absent(inner)) if **inner == Ty::Unit => self.settled(&value, wanted),
            ("none", ty) => match self.non_null(value.clone()) {
                Some(option) => Ok(is_some(&option, !wanted)),
                None => self.settled(&value, (*ty == Ty::Unit) == wanted),
            },
            (_, Ty::Absent(_)) => Ok(is_some(&value, (name == "defined") == wanted)),
            _ => self.settled(&value, (name == "defined") == wanted),
        }
    }
}

pub(super) fn is_some(option: &Value, holds: bool) -> Code {
    option.code.then(if holds { quote!(.is_some()) } else { quote!(.is_none()) })
}
