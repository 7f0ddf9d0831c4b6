//! The filters that have a counterpart in Rust.

use proc_macro2::Literal;
use quote::quote;
use superstep_connect::typed::{Argument, Form, Term};

use super::lists::is_stage;
use super::{Code, Held, Translated, Translator, Value, refuse};
use crate::types::Ty;

pub(super) fn positional<'e>(filter: &str, args: &'e [Argument]) -> Translated<Vec<&'e Term>> {
    match args.iter().all(|arg| arg.name.is_none()) {
        true => Ok(args.iter().map(|arg| &arg.value).collect()),
        false => refuse(format!("`{filter}` with these arguments is not translated")),
    }
}

impl Translator<'_, '_> {
    pub(super) fn filter(&mut self, name: &str, of: &Term, args: &[Argument]) -> Translated<Value> {
        match (name, &of.form, args) {
            ("sum", ..) => return self.sum(of, args),
            ("length" | "count", _, []) if is_stage(of) => return self.count(of),
            ("min" | "max", Form::List(terms), []) => return self.extreme(name, terms),
            _ => {}
        }
        // These take an undefined value without an error.
        let is_lenient = matches!(name, "length" | "count" | "first" | "last");
        let value = if is_lenient { self.lenient(of)? } else { self.value(of)? };
        let args = positional(name, args)?.into_iter().map(|arg| self.value(arg));
        let args: Vec<_> = args.collect::<Translated<_>>()?;
        let types = self.types();
        let calculated = |call| Ok(Value::new(value.exact().then(call), Ty::Exact));
        match (name, &value.ty, &args[..]) {
            ("length" | "count", Ty::Str | Ty::List(_) | Ty::Map(_), []) => {
                let count =
                    if value.ty == Ty::Str { quote!(.chars().count()) } else { quote!(.len()) };
                let length = Value::new(value.code.then(count), Ty::Count);
                Ok(Value { counted: Some(value.code), ..length })
            }
            ("first" | "last", Ty::List(item), []) => {
                let end = quote::format_ident!("{name}");
                Ok(value.found(value.code.then(quote!(.#end())), (**item).clone(), types))
            }
            ("join", Ty::List(item), [] | [Value { ty: Ty::Str, .. }]) if **item == Ty::Str => {
                let separator = args.first().map_or(quote!(""), |it| it.view(types).tokens);
                Ok(Value::new(value.code.then(quote!(.join(#separator))), Ty::Str))
            }
            ("split", Ty::Str, [] | [Value { ty: Ty::Str, .. }]) => {
                let separator = args.first().map(|it| it.view(types));
                let parts = separator.map_or(quote!(.split_whitespace()), |it| quote!(.split(#it)));
                let code = value.code.then(quote!(#parts.map(str::to_owned).collect::<Vec<_>>()));
                Ok(Value::new(code, Ty::List(Ty::Str.into())))
            }
            ("abs", _, []) if value.is_number() => calculated(quote!(.abs())),
            ("int", _, []) if value.is_number() => calculated(quote!(.trunc())),
            ("float", _, []) if value.is_number() => calculated(quote!(.to_float())),
            ("round", _, []) if value.is_number() => calculated(quote!(.round(0))),
            ("round", _, [Value { constant: Some(places), .. }])
                if value.is_number()
                    && let Some(places @ 0..=255) = places.as_u64() =>
            {
                let places = Literal::u64_unsuffixed(places);
                calculated(quote!(.round(#places)))
            }
            ("tojson", _, []) => {
                let json = value.reference();
                let json = match value.ty {
                    Ty::Json => Code::atom(quote!(to_json(#json)?)),
                    _ => self.convert(value, &Ty::Json)?.code,
                };
                Ok(Value::new(json.then(quote!(.to_string())), Ty::Str))
            }
            ("string", _, []) => self.text_of(value),
            ("trim" | "upper" | "lower", _, []) | ("replace", _, [_, _]) => {
                self.text_filter(name, value, args)
            }
            _ => refuse(format!("`{name}` is not translated for this value and these arguments")),
        }
    }

    fn text_filter(&mut self, name: &str, value: Value, args: Vec<Value>) -> Translated<Value> {
        let text = self.text_of(value)?;
        let args: Vec<_> =
            args.into_iter().map(|arg| self.text_of(arg)).collect::<Translated<_>>()?;
        let types = self.types();
        let args = args.iter().map(|arg| arg.view(types));
        let call = match name {
            "trim" => {
                return Ok(text.part(text.code.then(quote!(.trim())), Ty::Str, Held::Lent, types));
            }
            "upper" => quote!(.to_uppercase()),
            "lower" => quote!(.to_lowercase()),
            _ => quote!(.replace(#(#args),*)),
        };
        Ok(Value::new(text.code.then(call), Ty::Str))
    }
}
