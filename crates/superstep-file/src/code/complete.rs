//! What may be typed at a cursor, from the types in scope there.

use serde::{Deserialize, Serialize};
use specta::Type;
use superstep_connect::Reads;
use superstep_connect::typed::{self, FILTERS, Form, Piece, TESTS, Term};
use superstep_core::schema::{self, Schema};

use super::unfinished::{CURSOR, Finished, Follows, finish};
use super::{Language, accessor, is_identifier, is_word_part, utf16_offset};
use crate::model::Site;

/// The words that may take the place of the one being typed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct Completions {
    /// Where that word starts, in UTF-16 units.
    pub from: u32,
    /// All that fit there; the editor narrows them by what has been typed.
    pub options: Vec<Completion>,
}

/// One such word.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct Completion {
    /// The word.
    pub label: String,
    /// For a name that cannot follow a dot: what to write in place of the dot and the word.
    pub apply: Option<String>,
    /// What sort of word it is.
    pub kind: CompletionKind,
    /// Its type; may be empty.
    pub detail: String,
    /// What it means.
    pub info: Option<String>,
}

/// What a [`Completion`] names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "named as in Jinja")]
pub enum CompletionKind {
    Variable,
    Field,
    Filter,
    Test,
    /// One of an enum's strings.
    Value,
}

const VARIABLES: [(&str, &str); 10] = [
    ("message", "what was said last"),
    ("session", "the values that the agents share"),
    ("input", "what the node is given"),
    ("output", "what the node gave"),
    ("state", "the graph's state"),
    ("start", "the graph's input"),
    ("nodes", "each node's latest output from an earlier step"),
    ("tool_results", "each tool's latest result"),
    ("started_at", "when the run started"),
    ("idempotency_key", "the same on every retry of this visit"),
];

impl Completion {
    fn new(kind: CompletionKind, label: &str, detail: impl ToString, info: Option<&str>) -> Self {
        let info = info.map(str::to_owned);
        Self { label: label.into(), apply: None, kind, detail: detail.to_string(), info }
    }
}

/// `before` is the text up to the cursor.
pub(super) fn after(site: &Site<'_>, language: Language, before: &str) -> Completions {
    let lead = before.trim_end_matches(is_word_part);
    let mut options = match language {
        Language::Sql if lead.ends_with(':') => fields(&variable(site, "input")),
        Language::Sql => Vec::new(),
        Language::JavaScript => in_script(site, lead),
        _ => finish(lead, language).map(|it| in_jinja(site, language, &it)).unwrap_or_default(),
    };
    for option in options.iter_mut().filter(|it| lead.ends_with('.') && !is_identifier(&it.label)) {
        option.apply = Some(accessor(&option.label));
    }
    Completions { from: utf16_offset(before, lead.len()), options }
}

fn variable(site: &Site<'_>, name: &str) -> Schema {
    site.likely(name, &Reads::default()).unwrap_or_default()
}

fn variables(site: &Site<'_>, names: &[&str]) -> Vec<Completion> {
    let describe = |name: &&str| {
        let info = VARIABLES.iter().find(|(known, _)| known == name).map(|(_, info)| *info);
        let detail =
            if *name == "nodes" { String::new() } else { variable(site, name).to_string() };
        Completion::new(CompletionKind::Variable, name, detail, info)
    };
    names.iter().map(describe).collect()
}

fn fields(holder: &Schema) -> Vec<Completion> {
    let fields = indexmap::IndexMap::<_, _>::from_iter(holder.fields());
    let describe = |(name, field): (&str, &schema::Field)| {
        Completion::new(CompletionKind::Field, name, &field.ty, field.description.as_deref())
    };
    fields.into_iter().map(describe).collect()
}

/// JavaScript is not parsed: only a plain path from `input` or `state` is followed.
fn in_script(site: &Site<'_>, lead: &str) -> Vec<Completion> {
    const SEEN: [&str; 2] = ["input", "state"];
    let Some(lead) = lead.strip_suffix('.') else { return variables(site, &SEEN) };
    let path = lead.rsplit(|c| !(is_word_part(c) || ".?[]".contains(c))).next().unwrap_or_default();
    let mut keys = path.split(['.', '?', '[', ']']).filter(|key| !key.is_empty());
    let root = keys.next().filter(|name| SEEN.contains(name)).map(|name| variable(site, name));
    let holder = root.and_then(|root| keys.try_fold(root, |holder, key| holder.child(key).ok()));
    holder.as_ref().map(fields).unwrap_or_default()
}

fn in_jinja(site: &Site<'_>, language: Language, finished: &Finished) -> Vec<Completion> {
    let listed = |kind, all: &[(&str, &str)]| {
        Vec::from_iter(all.iter().map(|(name, info)| Completion::new(kind, name, "", Some(info))))
    };
    let Finished { text, follows } = finished;
    match follows {
        Follows::Pipe => listed(CompletionKind::Filter, &FILTERS),
        Follows::Is => listed(CompletionKind::Test, &TESTS),
        Follows::Other => {
            let pieces = typed::template(text, &|_| None).unwrap_or_default();
            let local = |name| Completion::new(CompletionKind::Variable, name, "", None);
            let locals = locals(&pieces).into_iter().map(local);
            locals.chain(variables(site, &site.names())).collect()
        }
        Follows::Dot | Follows::Quote => {
            let reads = language.reads(text).unwrap_or_default();
            let terms = language.terms(text, &|name| site.likely(name, &reads));
            let mention = terms.iter().flat_map(Term::mentions).find(|it| it.name == CURSOR);
            match mention {
                Some(mention) if mention.path.as_deref() == Some("nodes") => nodes(site),
                Some(mention) => fields(&mention.holder),
                None => terms.iter().flat_map(Term::all).flat_map(values).collect(),
            }
        }
    }
}

fn nodes(site: &Site<'_>) -> Vec<Completion> {
    let describe = |node: &crate::model::Node| {
        let info = node.common.description.as_deref();
        Completion::new(CompletionKind::Field, &node.name, node.sends(), info)
    };
    site.graph.nodes.values().map(describe).collect()
}

/// The strings of an enum that `term` compares with the string at the cursor.
fn values(term: &Term) -> Vec<Completion> {
    let Form::Binary { op: "==" | "!=" | "in", left, right } = &term.form else {
        return Vec::new();
    };
    let has_cursor = right.all().any(|it| it.literal().is_some_and(|(text, _)| text == CURSOR));
    match left.schema.present().shape() {
        schema::Type::Enum(names) if has_cursor => names
            .iter()
            .map(|name| Completion::new(CompletionKind::Value, name, "", None))
            .collect(),
        _ => Vec::new(),
    }
}

/// The template's own variables at its end, which is where the cursor is.
fn locals(pieces: &[Piece]) -> Vec<&str> {
    let set = pieces.iter().flat_map(|piece| match piece {
        Piece::Set { targets, .. } => &targets[..],
        _ => &[],
    });
    let mut names = Vec::from_iter(set.map(String::as_str));
    match pieces.last() {
        Some(Piece::For { targets, body, .. }) => {
            names.extend(targets.iter().map(String::as_str).chain(["loop"]).chain(locals(body)));
        }
        Some(Piece::If { then, otherwise, .. }) => {
            names.extend(locals(if otherwise.is_empty() { then } else { otherwise }));
        }
        Some(Piece::Other { body, .. }) => names.extend(locals(body)),
        _ => {}
    }
    names
}
