//! Renames a field in expressions, templates and queries.

use std::ops::Range;

use superstep_connect::typed::{Form, Term};
use superstep_core::schema::{Schema, Type};

use super::Renaming;
use crate::code::{Language, accessor, has_word, input_parameters};
use crate::model::Site;
use crate::refactor::marks::Marked;
use crate::source::Source;
use crate::{Family, kinds};

impl Renaming<'_> {
    pub(super) fn in_code(&mut self, source: &Source) {
        let site = self.graph.site(source.place.keys());
        let (field, Marked { old, new }) = (self.field, self.field);
        let sees = |variable| {
            site.declared(variable, &source.reads).is_some_and(|it| field.is_within(&it))
        };
        let doubt = match source.language {
            Language::JavaScript => (has_word(&source.text, old)
                && (sees("input") || sees("state")))
            .then(|| format!("this script mentions `{old}`; scripts are not rewritten")),
            Language::Sql => return self.in_query(&site, source),
            language => {
                let terms =
                    language.terms(&source.text, &|name| site.declared(name, &source.reads));
                let (text, is_sure) =
                    respelt(field, &source.text, &terms, &expected(&site, source));
                if let Some(written) =
                    source.place.find_mut(&mut self.json).filter(|_| text != *source.text)
                {
                    *written = text.into();
                }
                let family = site.node.and_then(|node| kinds::family_of(&node.kind));
                let leaves = family == Some(Family::Io) && !site.sees_output;
                if !is_sure {
                    Some(format!(
                        "`{old}` here belongs to a value of unknown type, which may now have `{new}`"
                    ))
                } else {
                    (leaves && terms.iter().any(|term| field.is_within(&term.schema)))
                        .then(|| format!("this sends a whole value out, which now has `{new}` in place of `{old}`"))
                }
            }
        };
        self.left.extend(doubt.map(|message| (source.place.clone(), message)));
    }

    /// The query stays as it is, and its parameter is pointed at the field.
    fn in_query(&mut self, site: &Site<'_>, source: &Source) {
        let Marked { old, new } = self.field;
        let Some(node) = site.node.filter(|node| self.field.is(&node.input.schema, old)) else {
            return;
        };
        if let Some(written) = node.place.find_mut(&mut self.json)
            && input_parameters(written, &source.text).iter().any(|name| name == old)
            && (written["params"].is_null() || written["params"].is_object())
        {
            written["params"][old] = format!("input{}", accessor(new)).into();
        }
    }
}

/// The type that the value of an expression is read as.
fn expected(site: &Site<'_>, source: &Source) -> Schema {
    let Some(node) = site.node else { return Schema::any() };
    let state = &site.graph.state.schema;
    let within = source.place.keys().strip_prefix(node.place.keys()).unwrap_or_default();
    let schema = match Vec::from_iter(within.iter().map(String::as_str))[..] {
        ["set", field] => state.child(field),
        ["append", field] => state.child(field).and_then(|list| list.child("0")),
        ["expr" | "default" | "stand_in"] => Ok(node.output.schema.clone()),
        _ => Ok(Schema::any()),
    };
    schema.unwrap_or_default()
}

/// `text` with the field renamed, and whether nothing else in it may be that field.
pub(in crate::refactor) fn respelt(
    field: Marked<'_>,
    text: &str,
    terms: &[Term],
    expected: &Schema,
) -> (String, bool) {
    let (mut places, mut is_sure) = (Vec::new(), true);
    for term in terms {
        for mention in term.mentions().into_iter().filter(|it| it.name == field.old) {
            is_sure &= !matches!(mention.holder.present().shape(), Type::Any);
            places.extend(field.is(&mention.holder, field.old).then_some(mention.at));
        }
        is_sure &= keys(field, term, expected, &mut places);
    }
    places.sort_by_key(|at| std::cmp::Reverse(at.start));
    places.dedup();
    let mut text = text.to_owned();
    for at in places {
        // An escape in a string makes it longer than the name.
        if text.get(at.clone()) != Some(field.old) {
            is_sure = false;
        } else if let Some(lead) =
            text[..at.start].trim_end().strip_suffix('.').filter(|_| !is_in_string(terms, &at))
        {
            text.replace_range(lead.len()..at.end, &accessor(field.new));
        } else {
            text.replace_range(at, field.new);
        }
    }
    (text, is_sure)
}

fn is_in_string(terms: &[Term], at: &Range<usize>) -> bool {
    terms
        .iter()
        .flat_map(Term::all)
        .filter_map(Term::literal)
        .any(|(_, string)| string.contains(&at.start))
}

/// Finds the keys of map literals that become the field. False if a value that should have the
/// field is made in some other way.
fn keys(field: Marked<'_>, term: &Term, expected: &Schema, places: &mut Vec<Range<usize>>) -> bool {
    if !field.is_within(expected) {
        return true;
    }
    let part = |key: &str| expected.child(key).unwrap_or_default();
    let parts: Vec<(&Term, Schema)> = match &term.form {
        Form::Map(entries) => {
            let named = entries.iter().filter_map(|(key, _)| key.literal());
            places.extend(named.filter(|(key, _)| field.is(expected, key)).map(|(_, at)| at));
            entries
                .iter()
                .map(|(key, value)| (value, part(key.literal().map_or("", |it| it.0))))
                .collect()
        }
        Form::List(items) => items.iter().map(|item| (item, part("0"))).collect(),
        Form::If { then, otherwise, .. } => {
            [then].into_iter().chain(otherwise).map(|it| (&**it, expected.clone())).collect()
        }
        Form::Binary { op: "or" | "+", left, right } => {
            vec![(left, expected.clone()), (right, expected.clone())]
        }
        Form::Filter { name, of, args } if name == "default" => [&**of]
            .into_iter()
            .chain(args.first().map(|it| &it.value))
            .map(|it| (it, expected.clone()))
            .collect(),
        _ => return !field.is_lost(&term.schema, expected),
    };
    parts.iter().filter(|(term, expected)| !keys(field, term, expected, places)).count() == 0
}
