//! Expressions that give one of several values: `if`, `or`, `default` and look-up tables.

use std::collections::BTreeSet;

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use superstep_connect::typed::{Form, Term};
use superstep_core::Json;

use super::paths::noun;
use super::truth::is_some;
use super::{Code, Held, Rank, Translated, Translator, Value, refuse};
use crate::types::{Shape, Ty};

/// The code of several alternatives, which now have one type and are held alike.
struct Arms {
    codes: Vec<Code>,
    ty: Ty,
    held: Held,
}

impl Arms {
    fn value(&self, tokens: TokenStream, rank: Rank) -> Value {
        Value::held(Code::new(tokens, rank), self.ty.clone(), self.held)
    }
}

impl Translator<'_, '_> {
    pub(super) fn choose(
        &mut self,
        test: &Term,
        then: &Term,
        otherwise: &Term,
        wanted: Option<&Ty>,
    ) -> Translated<Value> {
        let Some(test) = self.presence(test)? else {
            let test = self.truth(test, true)?;
            let arms = [self.value_as(then, wanted)?, self.value_as(otherwise, wanted)?];
            return self.branch(&test, arms, wanted);
        };
        let (present, absent) =
            if test.when_present { (then, otherwise) } else { (otherwise, then) };
        let (name, present) =
            self.inside(&test.option, Some(test.of), noun(test.of), |this, _| {
                this.value_as(present, wanted)
            })?;
        let absent = self.value_as(absent, wanted)?;
        match (present.code.mentions(&name), test.when_present) {
            (true, _) => self.unpack(&test.option, &name, [present, absent], wanted),
            (false, true) => self.branch(&is_some(&test.option, true), [present, absent], wanted),
            (false, false) => self.branch(&is_some(&test.option, false), [absent, present], wanted),
        }
    }

    /// `a or b`, or `a and b`, as a value: the first operand whose truth is `stops_at`, else the last.
    pub(super) fn first_deciding(
        &mut self,
        terms: &[&Term],
        stops_at: bool,
        wanted: Option<&Ty>,
    ) -> Translated<Value> {
        let [first, rest @ ..] = terms else { return refuse("an operator has no operands") };
        if rest.is_empty() {
            return self.value_as(first, wanted);
        }
        let (value, rest) = (self.value(first)?, self.first_deciding(rest, stops_at, wanted)?);
        if value.ty == Ty::Bool && rest.ty == Ty::Bool {
            let (operator, rank) = if stops_at { ("||", Rank::Or) } else { ("&&", Rank::And) };
            return Ok(Value::new(value.place().join(operator, rank, &rest.place()), Ty::Bool));
        }
        if stops_at && value.ty.optional().is_some() {
            return self.or_else(value, first, rest, true, wanted);
        }
        let test = self.truth_of(&value, stops_at)?;
        self.branch(&test, [value, rest], wanted)
    }

    pub(super) fn default(
        &mut self,
        of: &Term,
        args: &[&Term],
        wanted: Option<&Ty>,
    ) -> Translated<Value> {
        let (fallback, replaces_empty) = match args {
            [fallback] => (*fallback, false),
            [fallback, Term { form: Form::Constant { value: Json::Bool(flag), .. }, .. }] => {
                (*fallback, *flag)
            }
            _ => return refuse("this form of `default` is not translated"),
        };
        // The interpreter evaluates the fallback even when it is not needed.
        let other = self.value_as(fallback, wanted)?;
        if other.can_fail() {
            return refuse("the fallback of `default` may fail");
        }
        if let Form::Item { of: table, key } = &of.form
            && matches!(table.form, Form::Map(_))
            && !replaces_empty
        {
            return self.look_up(table, key, Some(other), wanted);
        }
        let value = self.lenient(of)?;
        let is_null = matches!(fallback.form, Form::Constant { value: Json::Null, .. });
        let result = match &value.ty {
            Ty::Absent(_)
                if is_null
                    && !replaces_empty
                    && let Some(it) = self.non_null(value.clone()) =>
            {
                it
            }
            Ty::Absent(_) => return self.or_else(value, of, other, replaces_empty, wanted),
            Ty::Nullable(_) if replaces_empty => {
                return self.or_else(value, of, other, true, wanted);
            }
            _ if replaces_empty => {
                let test = self.truth_of(&value, true)?;
                return self.branch(&test, [value, other], wanted);
            }
            _ => value,
        };
        wanted.map_or(Ok(result.clone()), |wanted| self.convert(result, wanted))
    }

    /// What an `Option` holds, else `other`. With `must_be_true`, what it holds must count as true.
    fn or_else(
        &mut self,
        mut option: Value,
        of: &Term,
        other: Value,
        must_be_true: bool,
        wanted: Option<&Ty>,
    ) -> Translated<Value> {
        if must_be_true {
            option = self.non_null(option.clone()).unwrap_or(option);
            let changes_nothing =
                option.ty.optional() == Some(&Ty::Str) && other.text() == Some("");
            let (name, test) =
                self.inside(&option, None, noun(of), |this, inner| this.truth_of(&inner, true))?;
            if test.can_fail() {
                return refuse("it tests a calculation for null");
            }
            if !changes_nothing && !test.is(quote!(true)) {
                let code = option.option(self.types()).then(quote!(.filter(|&#name| #test)));
                option = option.part(code, option.ty.clone(), Held::Lent, self.types());
            }
        }
        let (name, present) = self.inside(&option, None, noun(of), |_, inner| Ok(inner))?;
        self.unpack(&option, &name, [present, other], wanted)
    }

    /// `{'a': 1, 'b': 2}[key]` as a `match`.
    pub(super) fn look_up(
        &mut self,
        table: &Term,
        key: &Term,
        fallback: Option<Value>,
        wanted: Option<&Ty>,
    ) -> Translated<Value> {
        let Form::Map(entries) = &table.form else { return refuse("it is not a table") };
        let (key, mut seen) = (self.value(key)?, BTreeSet::new());
        let (mut patterns, mut values) = (Vec::new(), Vec::new());
        for (option, value) in entries {
            let (pattern, value) = (self.pattern(&key.ty, option)?, self.value_as(value, wanted)?);
            match pattern {
                Some(pattern) if seen.insert(pattern.to_string()) && !value.can_fail() => {
                    patterns.push(pattern)
                }
                _ => {
                    return refuse(
                        "its table has a key that cannot match, or a value that may fail",
                    );
                }
            }
            values.push(value);
        }
        let is_complete = matches!(self.types().shape(&key.ty), Some(Shape::Enum(all)) if all.len() == patterns.len());
        let rest = match fallback {
            _ if is_complete => None,
            Some(fallback) => {
                values.push(fallback);
                patterns.push(quote!(_));
                None
            }
            None => Some(quote!(_ => return Err(missing("the table's entry")),)),
        };
        let (key, arms) = (key.view(self.types()), self.arms(values, wanted)?);
        let codes = &arms.codes;
        Ok(arms.value(quote!(match #key { #(#patterns => #codes,)* #rest }), Rank::Loose))
    }

    /// The pattern for a literal, or `None` if no `ty` equals it.
    pub(super) fn pattern(&mut self, ty: &Ty, literal: &Term) -> Translated<Option<TokenStream>> {
        let value = self.value(literal)?;
        match (value.text(), self.types().shape(ty)) {
            (Some(text), Some(Shape::Enum(_))) => Ok(self.variant(ty, text)),
            _ if value.constant.is_some() && value.ty == *ty && matches!(ty, Ty::Str | Ty::Int) => {
                Ok(Some(value.code.tokens))
            }
            _ => refuse(
                "only a string, an integer or an enum is matched against literals of its type",
            ),
        }
    }

    fn branch(&mut self, test: &Code, arms: [Value; 2], wanted: Option<&Ty>) -> Translated<Value> {
        let arms = self.arms(arms.into(), wanted)?;
        if arms.codes[0].is(quote!(true)) && arms.codes[1].is(quote!(false)) {
            return Ok(arms.value(test.tokens.clone(), test.rank));
        }
        let (then, otherwise) = (&arms.codes[0], else_part(&arms.codes[1]));
        Ok(arms.value(quote!(if #test { #then } else #otherwise), Rank::If))
    }

    /// The first value if the `Option` holds something, which it knows as `name`, else the second.
    fn unpack(
        &mut self,
        option: &Value,
        name: &Ident,
        arms: [Value; 2],
        wanted: Option<&Ty>,
    ) -> Translated<Value> {
        let (arms, option) = (self.arms(arms.into(), wanted)?, option.option(self.types()));
        let (present, absent) = (&arms.codes[0], &arms.codes[1]);
        let code = match () {
            () if present.is(name) && !absent.can_fail() => {
                option.then(quote!(.unwrap_or(#absent)))
            }
            () if present.is(quote!(Some(#name))) && absent.is(quote!(None)) => option,
            () => {
                let absent = else_part(absent);
                Code::new(quote!(if let Some(#name) = #option { #present } else #absent), Rank::If)
            }
        };
        Ok(arms.value(code.tokens, code.rank))
    }

    fn arms(&mut self, values: Vec<Value>, wanted: Option<&Ty>) -> Translated<Arms> {
        let ty = match wanted {
            Some(ty) => ty.clone(),
            None => common_type(&values)?,
        };
        let values: Vec<_> =
            values.into_iter().map(|it| self.convert(it, &ty)).collect::<Translated<_>>()?;
        let lends = |it: &Value| it.held != Held::Owned && !it.is_fleeting;
        let (types, is_lent) =
            (self.types(), wanted.is_none() && ty == Ty::Str && values.iter().all(lends));
        let codes = values.iter().map(|it| if is_lent { it.view(types) } else { it.owned(types) });
        Ok(Arms {
            codes: codes.collect(),
            ty,
            held: if is_lent { Held::Lent } else { Held::Owned },
        })
    }
}

fn else_part(code: &Code) -> TokenStream {
    if code.rank == Rank::If { quote!(#code) } else { quote!({ #code }) }
}

fn common_type(values: &[Value]) -> Translated<Ty> {
    let is_nullable = values.iter().any(|it| matches!(it.ty, Ty::Unit | Ty::Nullable(_)));
    let mut types =
        values.iter().map(|it| it.ty.optional().unwrap_or(&it.ty)).filter(|ty| **ty != Ty::Unit);
    let is_number = |ty: &Ty| matches!(ty, Ty::Int | Ty::Float | Ty::Count | Ty::Exact);
    let ty = match types.clone().next() {
        Some(first) if types.clone().all(|ty| ty == first) => first.clone(),
        Some(_) if types.clone().all(is_number) => Ty::Exact,
        // Not a calculation, whose float would become an integer.
        Some(_) if types.clone().any(|ty| *ty == Ty::Json) && types.all(|ty| *ty != Ty::Exact) => {
            Ty::Json
        }
        _ => return refuse("its alternatives have different types"),
    };
    Ok(if is_nullable { ty.nullable() } else { ty })
}
