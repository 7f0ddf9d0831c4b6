//! Fields and items, which may be missing.

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use superstep_connect::typed::{Form, Term};

use super::{Code, Held, Translated, Translator, Value, refuse};
use crate::types::{Shape, Ty};

/// `a.b['c d']`, if the term is only a variable and its fields.
pub(super) fn path_of(term: &Term) -> Option<String> {
    match &term.form {
        Form::Variable { name, .. } => Some(name.clone()),
        Form::Field { of, name, .. } if name.chars().all(|c| c.is_alphanumeric() || c == '_') => {
            Some(format!("{}.{name}", path_of(of)?))
        }
        Form::Field { of, name, .. } => Some(format!("{}[{name:?}]", path_of(of)?)),
        _ => None,
    }
}

/// What to call the term in an error.
pub(super) fn label(term: &Term) -> String {
    path_of(term).unwrap_or_else(|| match &term.form {
        Form::Field { of, name, .. } => format!("{}.{name}", label(of)),
        Form::Item { of, .. } => format!("{}[…]", label(of)),
        Form::Filter { of, name, .. } => format!("{} | {name}", label(of)),
        _ => "…".to_owned(),
    })
}

/// What to call a variable that holds the term's value.
pub(super) fn noun(term: &Term) -> &str {
    match &term.form {
        Form::Variable { name, .. } | Form::Field { name, .. } => name,
        _ => "value",
    }
}

impl Translator<'_, '_> {
    /// Code for the value at a mapping's dotted `path` in `output`. Only if `may_be_absent` may
    /// its last field be optional.
    pub(crate) fn mapping(&mut self, path: &str, may_be_absent: bool) -> Translated<TokenStream> {
        let mut value = self.variable("output")?;
        for key in path.split('.') {
            // Anything else may be a stream, whose chunks are mapped as they come.
            if !matches!(self.types().shape(&value.ty), Some(Shape::Struct(_))) {
                return refuse("it is not a field of a struct");
            }
            value = self.member(&value, key)?;
        }
        match value.ty {
            Ty::Absent(_) if !may_be_absent => refuse("the field may be absent"),
            _ => Ok(value.owned(self.types()).tokens),
        }
    }

    /// The value, or an error if it is undefined.
    pub(super) fn require(&self, value: Value, term: &Term) -> Value {
        if matches!(value.ty, Ty::Absent(_)) { self.unwrap(&value, term) } else { value }
    }

    fn unwrap(&self, value: &Value, term: &Term) -> Value {
        let (what, types) = (label(term), self.types());
        let (or_fail, inner) = (quote!(.ok_or_else(|| missing(#what))?), value.ty.optional());
        let inner = inner.cloned().unwrap_or(Ty::Unit);
        match value.held {
            Held::Owned => Value::new(value.code.then(or_fail), inner),
            _ => value.viewed(value.option(types).then(or_fail), inner, types),
        }
    }

    pub(super) fn field(&mut self, of: &Term, key: &str, is_required: bool) -> Translated<Value> {
        match &of.form {
            Form::Variable { name, .. } if name == "nodes" => return self.latest(key),
            Form::Variable { name, .. } if name == "tool_results" => return self.tool_output(key),
            _ => {}
        }
        let parent = match path_of(of) {
            // Absent or null, the parent then fails in one place.
            Some(_) if is_required => {
                let parent = self.evaluate(of, true)?;
                self.non_null(parent.clone()).unwrap_or_else(|| self.require(parent, of))
            }
            _ => self.value(of)?,
        };
        let Ty::Nullable(inner) = &parent.ty else { return self.member(&parent, key) };
        if is_required {
            return self.member(&self.unwrap(&parent, of), key);
        }
        // A field of null is undefined, which is no error yet.
        let name = self.locals.snake(noun(of), "value");
        self.locals.release(&name);
        let types = self.types();
        let present = parent.viewed(Code::atom(quote!(#name)), (**inner).clone(), types);
        let field = self.member(&present, key)?;
        let (call, ty) = match &field.ty {
            Ty::Absent(_) => (field.option(types), field.ty.clone()),
            other => (field.view(types), other.clone().absent()),
        };
        let method = if ty == field.ty { quote!(and_then) } else { quote!(map) };
        let code = parent.option(types).then(quote!(.#method(|#name| #call)));
        Ok(parent.part(code, ty, Held::Lent, types))
    }

    pub(super) fn member(&self, parent: &Value, key: &str) -> Translated<Value> {
        let types = self.types();
        let by_key =
            |ty: &Ty| Ok(parent.found(parent.code.then(quote!(.get(#key))), ty.clone(), types));
        let member = match (&parent.ty, types.shape(&parent.ty)) {
            (Ty::Map(value), _) => return by_key(value),
            (Ty::Json, _) => return by_key(&Ty::Json),
            (_, Some(Shape::Struct(members) | Shape::Library(members))) => members.get(key),
            _ => None,
        };
        let Some(member) = member else {
            return refuse(format!("the field `{key}` of this type is not translated"));
        };
        let (name, ty) = (&member.name, member.ty.clone());
        let code = parent.code.then(quote!(.#name));
        Ok(match &member.ty {
            Ty::Boxed(inner) => parent.part(code, (**inner).clone(), Held::Shared, types),
            Ty::Absent(inner) | Ty::Nullable(inner) if let Ty::Boxed(inner) = &**inner => {
                let inner = (**inner).clone();
                let ty =
                    if matches!(ty, Ty::Absent(_)) { inner.absent() } else { inner.nullable() };
                parent.part(code.then(quote!(.as_deref())), ty, Held::Lent, types)
            }
            _ => parent.part(code, ty, Held::Place, types),
        })
    }

    pub(super) fn item(&mut self, of: &Term, key: &Term) -> Translated<Value> {
        let (parent, key) = (self.value(of)?, self.value(key)?);
        let (call, ty) = match (&parent.ty, key.constant.as_ref().and_then(|it| it.as_i64())) {
            (Ty::List(item), Some(0)) => (quote!(.first()), item),
            (Ty::List(item), Some(-1)) => (quote!(.last()), item),
            (Ty::List(item), Some(index @ 1..0x7fff_ffff)) => {
                let index = Literal::i64_unsuffixed(index);
                (quote!(.get(#index)), item)
            }
            (Ty::Map(value), _) if key.ty == Ty::Str => {
                let key = key.view(self.types());
                (quote!(.get(#key)), value)
            }
            _ => return refuse("only a fixed index of a list, or a key of a map, is translated"),
        };
        Ok(parent.found(parent.code.then(call), (**ty).clone(), self.types()))
    }
}
