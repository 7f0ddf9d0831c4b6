//! The code in a graph's fields: its mistakes, and what may be typed next.

mod complete;
mod faults;
mod preview;
mod unfinished;

use serde::{Deserialize, Serialize};
use specta::Type;
use superstep_connect::typed::{self, Term};
use superstep_connect::{Connections, Expr, Reads, SyntaxError, Template};
use superstep_core::Json;
use superstep_core::schema::Schema;

use crate::recent::Recent;
use crate::{Bundle, Severity, form};
pub use complete::{Completion, CompletionKind, Completions};
pub(crate) use faults::{Fault, faults, input_parameters, of_parameters};
pub use preview::{Evaluated, Seen};

/// What a field's text is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    /// A bare Jinja expression.
    Expression,
    /// Text with Jinja tags.
    Template,
    /// SQLite's SQL.
    Sql,
    /// The body of a JavaScript function.
    JavaScript,
}

/// A mistake in the text of a field. Offsets count UTF-16 units, as an editor's do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct Diagnostic {
    /// Where it starts.
    pub from: u32,
    /// Where it ends.
    pub to: u32,
    /// Whether it stops the graph from running.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// What was probably meant there.
    pub replacement: Option<String>,
}

impl Language {
    pub(crate) fn of(form: &Json) -> Option<Self> {
        match form["x-editor"].as_str()? {
            "expression" => Some(Self::Expression),
            "template" => Some(Self::Template),
            "sql" => Some(Self::Sql),
            "javascript" => Some(Self::JavaScript),
            _ => None,
        }
    }

    /// Whether it is an expression or a template.
    pub fn is_jinja(self) -> bool {
        matches!(self, Self::Expression | Self::Template)
    }

    /// What Jinja text takes from its scope. Other languages take nothing that way.
    pub(crate) fn reads(self, text: &str) -> Result<Reads, SyntaxError> {
        static KNOWN: Recent<(Language, String), Result<Reads, SyntaxError>> = Recent::new();
        let compile = || match self {
            Self::Expression => Ok(Expr::new(text)?.reads().clone()),
            _ => Ok(Template::new(text)?.reads().clone()),
        };
        if self.is_jinja() {
            KNOWN.get_or((self, text.to_owned()), compile)
        } else {
            Ok(Reads::default())
        }
    }

    /// The outermost terms of Jinja text, typed; none if it does not parse.
    pub(crate) fn terms(self, text: &str, variables: &dyn Fn(&str) -> Option<Schema>) -> Vec<Term> {
        match self {
            Self::Expression => typed::expression(text, variables).into_iter().collect(),
            Self::Template => {
                let pieces = typed::template(text, variables).unwrap_or_default();
                pieces.iter().flat_map(typed::Piece::terms).cloned().collect()
            }
            Self::Sql | Self::JavaScript => Vec::new(),
        }
    }
}

/// Help with a field of the root graph. `path` is its place in the file, and `text` what an
/// editor holds for it, saved or not.
impl Bundle {
    /// The language of a field, if it holds code.
    pub fn language(&self, path: &[String]) -> Option<Language> {
        Language::of(form::at(self.document(self.root())?.json(), path))
    }

    /// What may be typed at `cursor`, which counts UTF-16 units.
    pub fn complete(&self, path: &[String], text: &str, cursor: u32) -> Completions {
        let before = &text[..byte_offset(text, cursor)];
        match self.root_graph().zip(self.language(path)) {
            Some((graph, language)) => complete::after(&graph.site(path), language, before),
            None => Completions { from: cursor, options: Vec::new() },
        }
    }

    /// The mistakes in `text`.
    pub fn diagnose(&self, path: &[String], text: &str, with: &Connections) -> Vec<Diagnostic> {
        let Some((graph, language)) = self.root_graph().zip(self.language(path)) else {
            return Vec::new();
        };
        let site = graph.site(path);
        let mut found = match language.reads(text) {
            _ if text.trim().is_empty() => Vec::new(),
            Ok(reads) => faults(&site, language, text, &reads),
            Err(error) => vec![Fault::error(faults::visible(text, error.at), error.message)],
        };
        if !language.is_jinja() {
            let written = site.node.zip(self.document(self.root()));
            let node = written.map_or(&Json::Null, |(node, it)| node.place.find(it.json()));
            found.extend(faults::of_kind(&site, self.graphs(), with, node, path, text));
        }
        let describe = |fault: Fault| Diagnostic {
            from: utf16_offset(text, fault.at.start),
            to: utf16_offset(text, fault.at.end),
            severity: fault.severity,
            message: fault.message,
            replacement: fault.replacement,
        };
        found.into_iter().map(describe).collect()
    }
}

/// Whether a name can follow a dot.
pub(crate) fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// `.name`, or `["name"]` where that cannot be written.
pub(crate) fn accessor(name: &str) -> String {
    if is_identifier(name) { format!(".{name}") } else { format!("[{}]", Json::from(name)) }
}

/// Whether `text` has `word` other than as part of a longer one.
pub(crate) fn has_word(text: &str, word: &str) -> bool {
    text.match_indices(word).any(|(at, _)| {
        !text[..at].ends_with(is_word_part) && !text[at + word.len()..].starts_with(is_word_part)
    })
}

fn is_word_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn byte_offset(text: &str, units: u32) -> usize {
    let mut counted = 0;
    let is_past = |(_, c): &(usize, char)| {
        counted += c.len_utf16();
        counted > units as usize
    };
    text.char_indices().find(is_past).map_or(text.len(), |(offset, _)| offset)
}

fn utf16_offset(text: &str, bytes: usize) -> u32 {
    text[..text.floor_char_boundary(bytes)].encode_utf16().count() as u32
}
