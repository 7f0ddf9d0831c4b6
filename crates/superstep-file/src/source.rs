//! The code of a graph, found through the forms of its nodes and branches.

use std::collections::BTreeSet;

use superstep_connect::{Fields, Reads};
use superstep_core::Json;

use crate::code::Language;
use crate::form;
use crate::place::{Findings, Place};
use crate::text::Text;

/// One expression, template, query or script.
pub(crate) struct Source {
    pub(crate) place: Place,
    /// The node that has it, or that its branch leaves.
    pub(crate) owner: String,
    pub(crate) language: Language,
    pub(crate) text: Text,
    pub(crate) reads: Reads,
}

impl Source {
    pub(crate) fn is_update(&self) -> bool {
        matches!(self.place.keys(), [section, _, field, _] if section == "nodes" && (field == "set" || field == "append"))
    }

    /// Whether it is evaluated once its owner has finished.
    pub(crate) fn sees_output(&self) -> bool {
        self.is_update() || self.place.keys()[0] == "branches"
    }
}

/// Parses every expression and template in `value`, and reports those that do not parse.
pub(crate) fn collect(
    value: &Json,
    form: &Json,
    place: &Place,
    owner: Option<&str>,
    sources: &mut Vec<Source>,
    findings: &mut Findings,
) {
    let Some(language) = Language::of(form) else {
        let mut within = |key: &str, inner: &Json| {
            let form = form::part(form, key);
            if !form.is_null() {
                collect(inner, form, &place.at(key), owner, sources, findings);
            }
        };
        match value {
            Json::Object(fields) => fields.iter().for_each(|(key, inner)| within(key, inner)),
            Json::Array(items) => {
                items.iter().enumerate().for_each(|(n, item)| within(&n.to_string(), item))
            }
            _ => {}
        }
        return;
    };
    let Some(text) = Text::from_json(value) else {
        if language == Language::Expression && !value.is_null() {
            let message = r#"this is an expression, so write it as a string, such as "1" or "{'id': input.id}""#;
            findings.error(place.clone(), message);
        }
        return;
    };
    match language.reads(&text) {
        Ok(reads) => {
            let (place, owner) = (place.clone(), owner.unwrap_or_default().to_owned());
            sources.push(Source { place, owner, language, text, reads });
        }
        Err(error) if value.is_array() => {
            findings.error(place.at(error.line.saturating_sub(1)), error.message)
        }
        Err(error) => findings.error(place.clone(), error.message),
    }
}

/// The fields of one variable that some sources read between them.
#[derive(Default)]
pub(crate) struct FieldsRead {
    all: bool,
    named: BTreeSet<String>,
}

impl FieldsRead {
    pub(crate) fn includes(&self, field: &str) -> bool {
        self.all || self.named.contains(field)
    }
}

pub(crate) fn fields_read<'a>(
    sources: impl IntoIterator<Item = &'a Source>,
    variable: &str,
) -> FieldsRead {
    let mut read = FieldsRead::default();
    for source in sources {
        match source.reads.fields(variable) {
            Fields::All => read.all = true,
            Fields::Named(names) => read.named.extend(names),
        }
    }
    read
}
