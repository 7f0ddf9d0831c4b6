//! The expressions and templates of a graph, found through the forms of its nodes and branches.

use std::collections::BTreeSet;

use superstep_connect::{Expr, Fields, Reads, Template};
use superstep_core::Json;

use crate::form;
use crate::place::{Findings, Place};
use crate::text::Text;

/// One expression or template.
pub(crate) struct Source {
    pub(crate) place: Place,
    /// The node that has it, or that its branch leaves.
    pub(crate) owner: String,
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
    let text = || Text::from_json(value);
    let parsed = match (form["x-editor"].as_str(), value) {
        (Some("expression"), _) if !value.is_null() && text().is_none() => {
            let message = r#"this is an expression, so write it as a string, such as "1" or "{'id': input.id}""#;
            return findings.error(place.clone(), message);
        }
        (Some("expression"), _) => {
            text().map(|text| Expr::new(&text).map(|expr| expr.reads().clone()))
        }
        (Some("template"), _) => {
            text().map(|text| Template::new(&text).map(|template| template.reads().clone()))
        }
        (_, Json::Object(fields)) => {
            return fields.iter().for_each(|(key, inner)| {
                collect(inner, form::part(form, key), &place.at(key), owner, sources, findings)
            });
        }
        (_, Json::Array(items)) => {
            return items.iter().enumerate().for_each(|(n, item)| {
                collect(item, &form["items"], &place.at(n), owner, sources, findings)
            });
        }
        _ => None,
    };
    match parsed {
        Some(Ok(reads)) => sources.push(Source {
            place: place.clone(),
            owner: owner.unwrap_or_default().to_owned(),
            reads,
        }),
        Some(Err(error)) if value.is_array() => {
            findings.error(place.at(error.line.saturating_sub(1)), error.message)
        }
        Some(Err(error)) => findings.error(place.clone(), error.message),
        None => {}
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
