//! Arithmetic, and putting text together.

use quote::quote;
use superstep_connect::typed::{Form, Term};
use superstep_core::Json;

use super::truth::operands;
use super::{Code, Held, Rank, Translated, Translator, Value, constant, refuse};
use crate::types::Ty;

impl Translator<'_, '_> {
    /// `gives_number` says that any other result will be an error.
    pub(super) fn binary(&mut self, term: &Term, gives_number: bool) -> Translated<Value> {
        if matches!(term.form, Form::Binary { op: "~", .. }) {
            let parts = operands(term, "~").into_iter().map(|part| self.value(part));
            let parts = parts.collect::<Translated<_>>()?;
            return self.format(parts);
        }
        match self.calculate(term)? {
            (_, true) if !gives_number => {
                refuse("it may join or repeat a value whose type is `any`; declare that type")
            }
            (value, _) => Ok(value),
        }
    }

    /// The value, and whether the interpreter may make a string or a list where this fails.
    fn calculate(&mut self, term: &Term) -> Translated<(Value, bool)> {
        let Form::Binary { op: op @ ("+" | "-" | "*" | "/" | "//" | "%" | "**"), left, right } =
            &term.form
        else {
            let value = self.value(term)?;
            let is_untyped = value.ty == Ty::Json;
            return Ok((value, is_untyped));
        };
        let ((left, is_left_open), (right, is_right_open)) =
            (self.calculate(left)?, self.calculate(right)?);
        if *op == "+" && left.ty == Ty::Str && right.ty == Ty::Str {
            return Ok((self.format(vec![left, right])?, false));
        }
        if [&left, &right].iter().any(|it| !it.is_number() && it.ty != Ty::Json) {
            return refuse(format!("`{op}` is not translated for values of these types"));
        }
        let (left, right) = (left.exact(), right.view(self.types()));
        let (code, is_open) = match *op {
            "+" => (left.join(op, Rank::Sum, &right), is_left_open && is_right_open),
            "-" => (left.join(op, Rank::Sum, &right), false),
            "*" => (left.join(op, Rank::Product, &right), is_left_open || is_right_open),
            "/" | "%" => (left.join(op, Rank::Product, &right), false),
            "//" => (left.then(quote!(.floor_div(#right))), false),
            _ => return refuse(format!("`{op}` is not translated")),
        };
        Ok((Value::new(code, Ty::Exact), is_open))
    }

    pub(super) fn negate(&mut self, operand: &Term) -> Translated<Value> {
        let value = self.value(operand)?;
        let negated = value.constant.as_ref().and_then(|number| match number.as_i64() {
            Some(integer) => integer.checked_neg().map(Json::from),
            None => number.as_f64().map(|float| Json::from(-float)),
        });
        match negated {
            Some(number) => constant(&number),
            // In brackets unless it is an atom, since `--x` draws a warning.
            None if value.is_number() => {
                let number = value.exact().at(Rank::Atom);
                Ok(Value::new(Code::new(quote!(-#number), Rank::Prefix), Ty::Exact))
            }
            None => refuse("it negates a value that may not be a number"),
        }
    }

    /// The value as it reads in text.
    pub(super) fn text_of(&mut self, value: Value) -> Translated<Value> {
        let code = match value.ty {
            Ty::Str => return Ok(value),
            Ty::Int | Ty::Bool | Ty::Count => value.code.then(quote!(.to_string())),
            Ty::Exact => value.code.then(quote!(.json()?.to_string())),
            Ty::Nullable(inner) if *inner == Ty::Exact => {
                return refuse("it prints a calculation or null");
            }
            _ => {
                let value = value.reference();
                Code::atom(quote!(to_text(#value)?))
            }
        };
        Ok(Value::new(code, Ty::Str))
    }

    fn format(&mut self, mut parts: Vec<Value>) -> Translated<Value> {
        parts.retain(|part| part.text() != Some(""));
        if let [only] = &parts[..] {
            return self.text_of(only.clone());
        }
        let (mut pattern, mut fixed, mut arguments) = (String::new(), String::new(), Vec::new());
        for part in parts {
            if let Some(text) = part.text() {
                pattern += &text.replace('{', "{{").replace('}', "}}");
                fixed += text;
                continue;
            }
            pattern += "{}";
            arguments.push(match part.ty {
                Ty::Exact => part.code.then(quote!(.json()?)),
                Ty::Int | Ty::Bool | Ty::Count | Ty::Str if part.held != Held::Handle => part.code,
                _ => self.text_of(part)?.code,
            });
        }
        match arguments.is_empty() {
            true => constant(&fixed.into()),
            false => {
                Ok(Value::new(Code::atom(quote!(format!(#pattern, #(#arguments),*))), Ty::Str))
            }
        }
    }
}
