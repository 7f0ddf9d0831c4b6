//! Comparisons and `in`.

use std::collections::BTreeSet;

use quote::quote;
use superstep_connect::typed::{Form, Term};
use superstep_core::Json;

use super::truth::is_some;
use super::{Code, Held, Rank, Translated, Translator, Value, refuse};
use crate::types::{Shape, Ty};

/// Each comparison, its opposite, and its mirror image.
const RELATIONS: [[&str; 3]; 6] = [
    ["==", "!=", "=="],
    ["!=", "==", "!="],
    ["<", ">=", ">"],
    ["<=", ">", ">="],
    [">", "<=", "<"],
    [">=", "<", "<="],
];

fn relation(operator: &str) -> [&'static str; 3] {
    RELATIONS.into_iter().find(|[it, ..]| *it == operator).unwrap_or(RELATIONS[0])
}

impl Translator<'_, '_> {
    pub(super) fn chain(
        &mut self,
        first: &Term,
        rest: &[(&'static str, Term)],
        wanted: bool,
    ) -> Translated<Code> {
        let (operator, rank) = if wanted { ("&&", Rank::And) } else { ("||", Rank::Or) };
        let (mut left, mut whole) = (first, None::<Code>);
        for (op, right) in rest {
            // The interpreter evaluates every operand before it compares any.
            if whole.is_some() && self.value(right)?.can_fail() {
                return refuse("a later operand of a chain of comparisons may fail");
            }
            let link = self.compare(op, left, right, wanted)?;
            whole = Some(whole.map_or(link.clone(), |whole| whole.join(operator, rank, &link)));
            left = right;
        }
        whole.map_or_else(|| refuse("a comparison is empty"), Ok)
    }

    pub(super) fn compare(
        &mut self,
        op: &str,
        left: &Term,
        right: &Term,
        wanted: bool,
    ) -> Translated<Code> {
        if op.ends_with("in") {
            return Ok(self.contains(left, right)?.holding(wanted == (op == "in")));
        }
        let [op, _, mirrored] = if wanted { relation(op) } else { relation(relation(op)[1]) };
        if let (Some(test), "==" | "!=") = (self.tag_test(left, right)?, op) {
            return Ok(test.holding(op == "=="));
        }
        let (left, right) = (self.value(left)?, self.value(right)?);
        // What is constant goes on the right, and what has the richer type on the left.
        let weight = |it: &Value| {
            (
                it.constant.is_none(),
                it.ty == Ty::Json,
                it.ty == Ty::Exact || it.ty.optional().is_some(),
            )
        };
        match weight(&left) < weight(&right) {
            true => self.relate(mirrored, &right, &left),
            false => self.relate(op, &left, &right),
        }
    }

    fn relate(&mut self, op: &str, left: &Value, right: &Value) -> Translated<Code> {
        let types = self.types();
        let between = |left: Code, right: Code| Ok(left.join(op, Rank::Comparison, &right));
        if left.is_number() && right.is_number() {
            return Ok(numbers(op, left, right));
        }
        let is_equality = matches!(op, "==" | "!=");
        match (&left.ty, &right.ty) {
            (Ty::Json, _) if right.is_number() && !is_equality => {
                let json = left.reference();
                between(Code::atom(quote!(Number::of(#json)?)), comparable(right))
            }
            (Ty::Json, Ty::Int | Ty::Float) if !right.can_fail() => {
                let same = Code::atom(quote!(item)).join("==", Rank::Comparison, &right.place());
                Ok(left.exact().then(quote!(.value().is_ok_and(|item| #same))).holding(op == "=="))
            }
            (Ty::Str, Ty::Str) if !is_equality => between(left.view(types), right.view(types)),
            _ if !is_equality => refuse("it orders values that may not be numbers or strings"),
            (Ty::Str, Ty::Str) if right.text() == Some("") => self.truth_of(left, op == "!="),
            (Ty::Bool, Ty::Bool) if let Some(Json::Bool(flag)) = right.constant => {
                self.truth_of(left, flag == (op == "=="))
            }
            (Ty::Str, Ty::Str) if left.held == Held::Reference && right.held != Held::Place => {
                between(left.code.clone(), right.reference())
            }
            (Ty::Str, Ty::Str) | (Ty::Bool, Ty::Bool) | (Ty::Json, Ty::Str) => {
                between(left.place(), right.place())
            }
            (Ty::Json, Ty::Unit) if !right.can_fail() => {
                Ok(left.code.then(quote!(.is_null())).holding(op == "=="))
            }
            (Ty::Nullable(_), Ty::Unit)
                if !(right.can_fail() || left.ty.optional() == Some(&Ty::Exact)) =>
            {
                Ok(is_some(left, op == "!="))
            }
            (Ty::Nullable(inner), _) => {
                let right = self.like(inner, right)?;
                between(left.option(types), Code::atom(quote!(Some(#right))))
            }
            _ => between(left.place(), self.like(&left.ty, right)?),
        }
    }

    /// A view of `value` that Rust's `==` compares with a `ty` as the interpreter would.
    fn like(&self, ty: &Ty, value: &Value) -> Translated<Code> {
        let types = self.types();
        let is_enum = matches!(types.shape(ty), Some(Shape::Enum(_)));
        match value.text() {
            Some(text) if is_enum => match self.variant(ty, text) {
                Some(variant) => Ok(Code::atom(variant)),
                None => refuse(format!("the value is never `{text}`")),
            },
            _ if *ty == value.ty && (is_enum || matches!(ty, Ty::Str | Ty::Int | Ty::Bool)) => {
                Ok(value.view(types))
            }
            _ => refuse(match (ty, &value.ty) {
                (Ty::Json, _) | (_, Ty::Json) => "it compares a value whose type is `any`",
                _ => "it compares whole lists or records, or values of different types",
            }),
        }
    }

    /// `shape.tag == 'name'`, for a tagged union.
    fn tag_test(&mut self, left: &Term, right: &Term) -> Translated<Option<Code>> {
        let (Form::Field { of, name, .. }, Some((text, _))) = (&left.form, right.literal()) else {
            return Ok(None);
        };
        let Ok(parent) = self.value(of) else { return Ok(None) };
        let Some(Shape::Union { tag, variants }) = self.types().shape(&parent.ty) else {
            return Ok(None);
        };
        let found = variants.iter().find(|(choice, _)| tag == name && choice.text == text);
        Ok(found.map(|(choice, members)| {
            let (ty, variant) = (self.types().spell(&parent.ty), &choice.name);
            let has_fields = !members.listed.is_empty() || members.rest.is_some();
            let fields = has_fields.then(|| quote!({ .. }));
            let value =
                if parent.held == Held::Reference { parent.code.clone() } else { parent.place() };
            Code::atom(quote!(matches!(#value, #ty::#variant #fields)))
        }))
    }

    fn contains(&mut self, item: &Term, container: &Term) -> Translated<Code> {
        let item = self.value(item)?;
        if let Form::List(options) = &container.form {
            let (mut patterns, mut seen) = (Vec::new(), BTreeSet::new());
            for option in options {
                let pattern = self.pattern(&item.ty, option)?;
                patterns.extend(pattern.filter(|it| seen.insert(it.to_string())));
            }
            let item = item.view(self.types());
            return match patterns.is_empty() {
                true => refuse("the value is never in that list"),
                false => Ok(Code::atom(quote!(matches!(#item, #(#patterns)|*)))),
            };
        }
        let (container, types) = (self.value(container)?, self.types());
        let call = match (&container.ty, &item.ty) {
            (Ty::Str, Ty::Str) => {
                let part = item.view(types);
                quote!(.contains(#part))
            }
            (Ty::Map(_), Ty::Str) => {
                let key = item.view(types);
                quote!(.contains_key(#key))
            }
            (Ty::List(ty), Ty::Str) if **ty == Ty::Str && item.held != Held::Lent => {
                let text = item.reference();
                quote!(.contains(#text))
            }
            (Ty::List(ty), Ty::Str) if **ty == Ty::Str && !item.can_fail() => {
                let text = item.code.at(Rank::Sum);
                quote!(.iter().any(|item| item == #text))
            }
            (Ty::List(ty), _) if **ty != Ty::Str => {
                let item = self.like(ty, &item)?.after(quote!(&));
                quote!(.contains(#item))
            }
            _ => return refuse("`in` is not translated for values of these types"),
        };
        Ok(container.code.then(call))
    }
}

fn numbers(op: &str, left: &Value, right: &Value) -> Code {
    let between = |left: Code, right: Code| left.join(op, Rank::Comparison, &right);
    let whole = right.constant.as_ref().and_then(Json::as_i64);
    let float = right.constant.as_ref().and_then(Json::as_f64).filter(|it| it.abs() < 1e15);
    match (&left.ty, &right.ty, &left.counted, (op, whole)) {
        (Ty::Count, _, Some(counted), ("==" | "<=", Some(0)) | ("<", Some(1))) => {
            counted.then(quote!(.is_empty()))
        }
        (Ty::Count, _, Some(counted), ("!=" | ">", Some(0)) | (">=", Some(1))) => {
            counted.then(quote!(.is_empty())).holding(false)
        }
        // rustc warns of a comparison with the end of a type's range.
        (.., (_, Some(i64::MAX))) => between(left.exact().then(quote!(.value()?)), right.place()),
        (Ty::Count, _, _, (_, Some(1..=0x7fff_ffff)) | ("==" | "!=" | ">", Some(0)))
        | (Ty::Int, Ty::Int, ..)
        | (Ty::Count, Ty::Count, ..) => between(left.place(), right.place()),
        (Ty::Float, ..) if let Some(float) = float => {
            let literal = format!("{float:?}").parse().unwrap_or_default();
            between(left.place(), Code::new(literal, Rank::Prefix))
        }
        (Ty::Float, Ty::Float, ..) => between(left.place(), right.place()),
        _ => between(left.exact().then(quote!(.value()?)), comparable(right)),
    }
}

/// A number as the right side of a comparison with a calculation's result.
fn comparable(number: &Value) -> Code {
    if number.ty == Ty::Exact { number.code.then(quote!(.value()?)) } else { number.place() }
}
