//! Makes a value the type that its port or field declares, as passing that port would.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::quote;
use superstep_connect::typed::{Form, Term};

use super::{Code, Held, Rank, Translated, Translator, Value, field_value, refuse};
use crate::types::{Member, Members, Shape, Ty};

impl Translator<'_, '_> {
    pub(super) fn convert(&mut self, value: Value, wanted: &Ty) -> Translated<Value> {
        if value.ty == *wanted {
            return Ok(value);
        }
        let (types, number) = (self.types(), value.place().at(Rank::Prefix));
        let code = match (&value.ty, wanted) {
            (Ty::Unit, _) if value.can_fail() => return refuse("it computes null"),
            (Ty::Unit, Ty::Json) => Code::atom(quote!(Json::Null)),
            (Ty::Exact, Ty::Json) => value.code.then(quote!(.json()?)),
            (Ty::Bool | Ty::Int | Ty::Count | Ty::Str, Ty::Json) => {
                let value =
                    if value.held == Held::Owned { value.code.clone() } else { value.view(types) };
                Code::atom(quote!(Json::from(#value)))
            }
            (from, Ty::Json) if from.optional() != Some(&Ty::Exact) => {
                let value = value.reference();
                Code::atom(quote!(to_json(#value)?))
            }
            (Ty::Json, _)
                if matches!(
                    wanted.optional().unwrap_or(wanted),
                    Ty::Bool | Ty::Int | Ty::Float | Ty::Str
                ) =>
            {
                let (json, ty) = (value.reference(), types.spell(wanted));
                Code::atom(quote!(from_json::<#ty>(#json)?))
            }
            (_, Ty::Nullable(inner) | Ty::Absent(inner)) => {
                return self.make_optional(value, inner, wanted);
            }
            (_, Ty::Boxed(inner)) => {
                let inner = self.convert(value, inner)?.owned(self.types());
                Code::atom(quote!(Box::new(#inner)))
            }
            (_, Ty::Float)
                if let Some(number) = value.constant.as_ref().filter(|it| it.is_number()) =>
            {
                Code::new(types.literal(wanted, number), Rank::Prefix)
            }
            (Ty::Int | Ty::Count, Ty::Float) => Code::new(quote!(#number as f64), Rank::Loose),
            (Ty::Count, Ty::Int) => Code::new(quote!(#number as i64), Rank::Loose),
            (Ty::Float | Ty::Exact, Ty::Int) => value.exact().then(quote!(.integer()?)),
            (Ty::Exact, Ty::Float) => value.code.then(quote!(.number()?)),
            (Ty::Int | Ty::Float | Ty::Count, Ty::Exact) => value.exact(),
            (from, Ty::Str) if matches!(types.shape(from), Some(Shape::Enum(_))) => {
                return self.text_of(value);
            }
            _ if let Some(variant) = value.text().and_then(|text| self.variant(wanted, text)) => {
                Code::atom(variant)
            }
            (Ty::Json, _) => {
                return refuse("it reads a value whose type is `any`; declare that type");
            }
            _ => {
                return refuse("only a check at run time can tell whether its value fits its type");
            }
        };
        Ok(Value::new(code, wanted.clone()))
    }

    fn make_optional(&mut self, value: Value, inner: &Ty, wanted: &Ty) -> Translated<Value> {
        let code = match &value.ty {
            _ if matches!(inner, Ty::Json | Ty::Unit | Ty::Nullable(_)) => {
                return refuse("only a check at run time can tell null from absent here");
            }
            Ty::Unit => quote!(None),
            Ty::Nullable(held) if **held == *inner => {
                return Ok(Value { ty: wanted.clone(), ..value });
            }
            Ty::Nullable(_) => {
                let (name, converted) = self.inside(&value, None, "value", |this, held| {
                    Ok(this.convert(held, inner)?.owned(this.types()))
                })?;
                let option = value.option(self.types());
                match converted.can_fail() {
                    true => quote!(match #option { Some(#name) => Some(#converted), None => None }),
                    false => option.then(quote!(.map(|#name| #converted))).tokens,
                }
            }
            _ => {
                let held = self.convert(value, inner)?.owned(self.types());
                quote!(Some(#held))
            }
        };
        let rank = if code.to_string().starts_with("match ") { Rank::Loose } else { Rank::Atom };
        Ok(Value::new(Code::new(code, rank), wanted.clone()))
    }

    /// The variant of the enum `ty` that has this text.
    pub(super) fn variant(&self, ty: &Ty, text: &str) -> Option<TokenStream> {
        let Some(Shape::Enum(choices)) = self.types().shape(ty) else { return None };
        let (ty, name) = (self.types().spell(ty), &choices.iter().find(|it| it.text == text)?.name);
        Some(quote!(#ty::#name))
    }

    /// A constant, or a list or map that is written out.
    pub(super) fn literal(&mut self, term: &Term, wanted: &Ty) -> Translated<Value> {
        let tokens = match (&term.form, wanted) {
            (Form::Constant { value, .. }, _) => {
                return self.convert(super::constant(value)?, wanted);
            }
            (_, Ty::Nullable(inner) | Ty::Absent(inner)) => {
                let inner = self.owned(term, inner)?;
                quote!(Some(#inner))
            }
            (_, Ty::Boxed(inner)) => {
                let inner = self.owned(term, inner)?;
                quote!(Box::new(#inner))
            }
            (Form::List(items), Ty::List(_)) if items.is_empty() => quote!(Vec::new()),
            (Form::List(items), Ty::List(ty)) => {
                let items: Vec<_> =
                    items.iter().map(|it| self.owned(it, ty)).collect::<Translated<_>>()?;
                quote!(vec![#(#items),*])
            }
            (Form::List(_), Ty::Json) => {
                let items = self.owned(term, &Ty::List(Ty::Json.into()))?;
                quote!(Json::Array(#items))
            }
            (Form::Map(entries), _) => self.map(&keyed(entries)?, wanted)?,
            _ => return refuse("a list in it stands where another type is declared"),
        };
        Ok(Value::new(Code::atom(tokens), wanted.clone()))
    }

    fn map(&mut self, entries: &[(&str, &Term)], wanted: &Ty) -> Translated<TokenStream> {
        let keys = entries.iter().map(|(key, _)| key);
        let mut values = |ty: &Ty| {
            entries.iter().map(|(_, it)| self.owned(it, ty)).collect::<Translated<Vec<_>>>()
        };
        Ok(match wanted {
            Ty::Json if entries.is_empty() => quote!(json!({})),
            Ty::Map(_) if entries.is_empty() => quote!(IndexMap::new()),
            Ty::Json => {
                let values = values(wanted)?;
                quote!(Json::from_iter([#((#keys, #values)),*]))
            }
            Ty::Map(ty) => {
                let values = values(ty)?;
                quote!(IndexMap::from([#((#keys.to_owned(), #values)),*]))
            }
            _ => return self.record(entries, wanted),
        })
    }

    fn record(&mut self, entries: &[(&str, &Term)], wanted: &Ty) -> Translated<TokenStream> {
        let (name, mut entries) = (self.types().spell(wanted), entries.to_vec());
        let (head, members): (_, &Members) = match self.types().shape(wanted) {
            Some(Shape::Struct(members)) => (name, members),
            Some(Shape::Union { tag, variants }) => {
                let tagged =
                    entries.iter().position(|(key, _)| key == tag).map(|at| entries.remove(at).1);
                let text = tagged.and_then(Term::literal).map(|(text, _)| text);
                let Some((choice, members)) =
                    variants.iter().find(|(it, _)| Some(&*it.text) == text)
                else {
                    return refuse(format!("its `{tag}` is not a fixed variant"));
                };
                let variant = &choice.name;
                if entries.is_empty() && members.listed.is_empty() && members.rest.is_none() {
                    return Ok(quote!(#name::#variant));
                }
                (quote!(#name::#variant), members)
            }
            _ => return refuse("a map in it stands where another type is declared"),
        };
        if let Some((key, _)) = entries.iter().find(|(key, _)| members.get(key).is_none()) {
            return refuse(format!("`{key}` is not a field of its type"));
        }
        let rest = members.rest.iter().map(|(name, _)| quote!(#name: IndexMap::new()));
        let (rest, listed) = (Vec::from_iter(rest), members.listed.clone());
        let mut fields = Vec::new();
        for member in &listed {
            let given = entries.iter().find(|(key, _)| *key == member.key);
            let value = match (given, &member.default, &member.ty) {
                (Some((_, term)), ..) => self.owned(term, assignable(member)?)?.tokens,
                (None, Some(default), ty) => self.types().literal(ty, default),
                (None, None, Ty::Absent(_)) => quote!(None),
                _ => return refuse(format!("it leaves out `{}`", member.key)),
            };
            fields.push(field_value(&member.name, &value));
        }
        Ok(quote!(#head { #(#fields,)* #(#rest)* }))
    }
}

/// The type to give a field, unless null would have to become its default.
pub(crate) fn assignable(member: &Member) -> Translated<&Ty> {
    match (&member.default, &member.ty) {
        (Some(_), Ty::Nullable(_) | Ty::Json | Ty::Unit) => {
            refuse(format!("null in `{}` stands for its default", member.key))
        }
        (_, ty) => Ok(ty),
    }
}

fn keyed(entries: &[(Term, Term)]) -> Translated<Vec<(&str, &Term)>> {
    let mut seen = HashSet::new();
    let keyed = entries.iter().map(|(key, value)| {
        key.literal().filter(|(key, _)| seen.insert(*key)).map(|(key, _)| (key, value))
    });
    keyed.collect::<Option<_>>().map_or_else(|| refuse("a key in it is computed or repeated"), Ok)
}
