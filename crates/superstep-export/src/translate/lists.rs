//! The filters that go through a list, as iterators.

use quote::quote;
use superstep_connect::typed::{Argument, Form, Term};
use superstep_core::schema::Schema;

use super::filters::positional;
use super::{Code, Held, Translated, Translator, Value, refuse};
use crate::types::Ty;

/// The filters that give a list, and so may be chained.
const STAGES: [&str; 4] = ["list", "map", "rejectattr", "selectattr"];

/// The tests that `selectattr` takes by name, and the operators that they stand for.
const COMPARISONS: [(&str, &[&str]); 6] = [
    ("==", &["==", "eq", "equalto"]),
    ("!=", &["!=", "ne"]),
    ("<", &["<", "lt", "lessthan"]),
    ("<=", &["<=", "le"]),
    (">", &[">", "gt", "greaterthan"]),
    (">=", &[">=", "ge"]),
];

/// A list after some stages. Conditions and `element` are in terms of its own `item`.
struct Items {
    list: Value,
    conditions: Vec<Code>,
    element: Value,
}

impl Items {
    fn iterator(&self) -> Code {
        let conditions = &self.conditions;
        self.list.code.then(quote!(.iter() #(.filter(|item| #conditions))*))
    }
}

impl Translator<'_, '_> {
    /// The list that a chain of [`STAGES`] gives.
    pub(super) fn collect(&mut self, term: &Term) -> Translated<Value> {
        let items = self.items(term)?;
        let (types, Items { element, .. }) = (self.types(), &items);
        let owned = element.owned(types);
        let each = match element.code.is(quote!(item)) {
            true if items.conditions.is_empty() => return Ok(items.list),
            true => quote!(.cloned()),
            false => quote!(.map(|item| #owned)),
        };
        let code = items.iterator().then(quote!(#each .collect::<Vec<_>>()));
        Ok(Value::new(code, Ty::List(element.ty.clone().into())))
    }

    /// The length of such a list, which need not be made.
    pub(super) fn count(&mut self, term: &Term) -> Translated<Value> {
        let items = self.items(term)?;
        let (code, counted) = match items.conditions.is_empty() {
            true => (items.list.code.then(quote!(.len())), Some(items.list.code)),
            false => (items.iterator().then(quote!(.count())), None),
        };
        Ok(Value { counted, ..Value::new(code, Ty::Count) })
    }

    pub(super) fn sum(&mut self, of: &Term, args: &[Argument]) -> Translated<Value> {
        let items = self.items(of)?;
        let term = match args {
            [] => items.element.clone(),
            [only] if only.name.as_deref().is_none_or(|it| it == "attribute") => {
                self.attribute(&items.element, &only.value)?
            }
            _ => return refuse("`sum` is not translated with these arguments"),
        };
        if !term.is_number() {
            return refuse("it sums values that may be missing, or not numbers");
        }
        let term = term.exact();
        Ok(Value::new(items.iterator().then(quote!(.map(|item| #term).sum::<Exact>())), Ty::Exact))
    }

    /// `[a, b] | min`, or `max`.
    pub(super) fn extreme(&mut self, name: &str, terms: &[Term]) -> Translated<Value> {
        let numbers: Vec<_> = terms.iter().map(|it| self.value(it)).collect::<Translated<_>>()?;
        let Some((first, rest)) =
            numbers.split_first().filter(|_| numbers.iter().all(Value::is_number))
        else {
            return refuse(format!("`{name}` is translated only for numbers"));
        };
        let (method, rest) = (quote::format_ident!("{name}"), rest.iter().map(Value::place));
        Ok(Value::new(first.exact().then(quote!(#(.#method(#rest))*)), Ty::Exact))
    }

    fn items(&mut self, term: &Term) -> Translated<Items> {
        let (name, of, args) = match &term.form {
            Form::Filter { name, of, args } if is_stage(term) => (name.as_str(), of, &args[..]),
            _ => {
                let list = self.value(term)?;
                let Ty::List(item) = list.ty.clone() else {
                    return refuse("it goes through a value that may not be a list");
                };
                let element = Value::held(Code::atom(quote!(item)), *item, Held::Reference);
                return Ok(Items { list, conditions: Vec::new(), element });
            }
        };
        let mut items = self.items(of)?;
        match (name, args) {
            ("list", []) => {}
            ("map", [only]) if only.name.as_deref() == Some("attribute") => {
                items.element = self.attribute(&items.element, &only.value)?;
                if matches!(items.element.ty, Ty::Absent(_)) {
                    return refuse("an item may lack the attribute that it maps");
                }
            }
            ("selectattr" | "rejectattr", _) => {
                let args = positional(name, args)?;
                items.conditions.push(self.selects(&items.element, &args, name == "selectattr")?);
            }
            _ => return refuse(format!("`{name}` with these arguments is not translated")),
        }
        Ok(items)
    }

    /// The value at a dotted path of an item.
    fn attribute(&self, item: &Value, path: &Term) -> Translated<Value> {
        // A part that is a number would be read as an index.
        let is_name = |key: &str| !key.is_empty() && key.parse::<usize>().is_err();
        match path.literal().filter(|(path, _)| path.split('.').all(is_name)) {
            Some((path, _)) => {
                path.split('.').try_fold(item.clone(), |it, key| self.member(&it, key))
            }
            None => refuse("its attribute is not a fixed path of fields"),
        }
    }

    /// Whether the test in `selectattr(path, test, operand)` comes to `wanted` for an item.
    fn selects(&mut self, item: &Value, args: &[&Term], wanted: bool) -> Translated<Code> {
        let [path, test @ ..] = args else { return refuse("it names no attribute") };
        let field = self.attribute(item, path)?;
        // No variable of an expression can have this name.
        let name = format!("@{}", path.literal().map_or("", |(path, _)| path));
        let of = Box::new(term(Form::Variable { name: name.clone(), at: 0..0, is_local: true }));
        let test_name = test.first().and_then(|it| it.literal()).map(|(name, _)| name);
        let operator =
            COMPARISONS.iter().find(|(_, names)| test_name.is_some_and(|it| names.contains(&it)));
        let test = match (test, operator) {
            ([], _) => *of,
            ([_], _) if test_name == Some("defined") => {
                term(Form::Test { name: "defined".into(), of, args: Vec::new() })
            }
            // Comparing with an `any` takes a closure, whose `item` would hide this one.
            ([_, operand], Some((op, _))) if self.value(operand)?.ty != Ty::Json => {
                term(Form::Binary { op, left: of, right: Box::new((*operand).clone()) })
            }
            _ => return refuse("its test of each item is not translated"),
        };
        self.narrowed.push((name, field));
        let condition = self.truth(&test, wanted);
        self.narrowed.pop();
        match condition? {
            code if code.can_fail() => refuse("its test of each item may fail"),
            code if !code.mentions("item") => refuse("its test is the same for each item"),
            code => Ok(code),
        }
    }
}

pub(super) fn is_stage(term: &Term) -> bool {
    matches!(&term.form, Form::Filter { name, .. } if STAGES.contains(&name.as_str()))
}

fn term(form: Form) -> Term {
    Term { form, schema: Schema::any(), may_be_absent: false }
}
