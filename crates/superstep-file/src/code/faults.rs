//! Checks what code reads against what it can see.

use std::ops::Range;

use superstep_connect::typed::{Form, Mention, Term};
use superstep_connect::{Connections, Reads, Sql};
use superstep_core::Json;
use superstep_core::schema::{Schema, closest, did_you_mean};

use super::{Language, is_identifier, is_word_part};
use crate::Severity;
use crate::kinds::{self, Checking, Surroundings};
use crate::model::{Graphs, Site};
use crate::place::{Findings, Place};
use crate::recent::Recent;

/// A mistake at some bytes of a text.
pub(crate) struct Fault {
    pub(crate) severity: Severity,
    pub(crate) at: Range<usize>,
    pub(crate) message: String,
    pub(crate) replacement: Option<String>,
}

impl Fault {
    pub(super) fn error(at: Range<usize>, message: String) -> Self {
        Self { severity: Severity::Error, at, message, replacement: None }
    }

    /// Offers the nearest of the `known` names in place of the text at fault.
    fn suggesting<'a>(self, text: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let nearest = text.get(self.at.clone()).and_then(|word| closest(word, known));
        Self { replacement: nearest.filter(|it| is_identifier(it)).map(str::to_owned), ..self }
    }

    /// The code may be ready for a missing field, with `default` or `is defined`.
    fn warning(self) -> Self {
        Self { severity: Severity::Warning, ..self }
    }
}

/// The variables, nodes and fields that Jinja text names and that do not exist.
pub(crate) fn faults(site: &Site<'_>, language: Language, text: &str, reads: &Reads) -> Vec<Fault> {
    /// Code that had no faults, with the types that its variables had.
    static SOUND: Recent<(Language, String), Vec<Option<Schema>>> = Recent::new();
    let key = (language, text.to_owned());
    let types = Vec::from_iter(reads.unknown(&[]).into_iter().map(|name| site.likely(name, reads)));
    // The type of `nodes` may be `any`, and then does not say which nodes there are.
    let mut nodes = reads.paths().filter(|path| path[0] == "nodes").filter_map(|path| path.get(1));
    let all_exist = nodes.all(|name| site.graph.nodes.contains_key(name));
    if types.is_empty() || (all_exist && SOUND.get(&key).is_some_and(|known| known == types)) {
        return Vec::new();
    }
    let found = search(site, language, text, reads);
    if found.is_empty() {
        SOUND.put(key, types);
    }
    found
}

fn search(site: &Site<'_>, language: Language, text: &str, reads: &Reads) -> Vec<Fault> {
    let names = site.names();
    let unknown = reads.unknown(&names);
    let terms = language.terms(text, &|name| site.likely(name, reads));
    let variables = terms.iter().flat_map(Term::all).filter_map(|term| match &term.form {
        Form::Variable { name, at, .. } if unknown.contains(&name.as_str()) => {
            let message = match name.as_str() {
                "output" => "`output` exists only in `when`, `set` and `append`".to_owned(),
                _ => format!("unknown variable `{name}`{}", did_you_mean(name, &names)),
            };
            Some(Fault::error(at.clone(), message).suggesting(text, names.iter().copied()))
        }
        _ => None,
    });
    let fields = terms.iter().flat_map(Term::mentions).filter_map(|it| missing(site, text, it));
    variables.chain(fields).collect()
}

fn missing(site: &Site<'_>, text: &str, mention: Mention) -> Option<Fault> {
    let Mention { holder, path, name, at } = mention;
    let nodes = &site.graph.nodes;
    if path.as_deref() == Some("nodes") {
        return (!nodes.contains_key(&name)).then(|| {
            let message = format!("there is no node `{name}`{}", did_you_mean(&name, nodes.keys()));
            Fault::error(at, message).suggesting(text, nodes.keys().map(String::as_str))
        });
    }
    let mismatch = holder.child(&name).err().filter(|_| name.parse::<i64>().is_err())?;
    let message = match path {
        Some(path) => format!("`{path}.{name}`: {}", mismatch.message),
        None => format!("`{name}` of {holder}: {}", mismatch.message),
    };
    Some(
        Fault::error(at, message).warning().suggesting(text, holder.fields().iter().map(|it| it.0)),
    )
}

/// The parameters of a query that take the input's field of their name. `node` is as written.
pub(crate) fn input_parameters(node: &Json, query: &str) -> Vec<String> {
    let sql = Sql::new("", query);
    let implicit = sql.parameters().into_iter().filter(|name| node["params"].get(name).is_none());
    implicit.map(str::to_owned).collect()
}

/// Those of them that the input does not have.
pub(crate) fn of_parameters(site: &Site<'_>, node: &Json, query: &str) -> Vec<Fault> {
    let input = site.declared("input", &Reads::default()).unwrap_or_default();
    let missing = |name: String| {
        let mismatch = input.child(&name).err()?;
        let is_whole = |(at, _): &(usize, &str)| {
            query[..*at].ends_with([':', '@', '$'])
                && !query[at + name.len()..].starts_with(is_word_part)
        };
        let (at, _) = query.match_indices(&name).find(is_whole)?;
        let message = format!(
            "`:{name}` is not under `params`, so it is `input.{name}`: {}",
            mismatch.message
        );
        let fault = Fault::error(at..at + name.len(), message).warning();
        Some(fault.suggesting(query, input.fields().iter().map(|it| it.0)))
    };
    input_parameters(node, query).into_iter().filter_map(missing).collect()
}

/// What a node's kind would say of the SQL or script at `path`, if that were `text`.
pub(super) fn of_kind(
    site: &Site<'_>,
    graphs: &Graphs,
    connections: &Connections,
    written: &Json,
    path: &[String],
    text: &str,
) -> Vec<Fault> {
    let (Some(node), Some(field), true) = (site.node, path.last(), written.is_object()) else {
        return Vec::new();
    };
    let mut edited = written.clone();
    edited[field] = text.into();
    let entry = kinds::find(&node.kind).ok();
    let kind = entry.and_then(|it| (it.read)(&edited, &Place::default(), &mut Findings::default()));
    let with = Checking { around: Surroundings { graph: site.graph, graphs }, connections };
    let problems = kind.iter().flat_map(|kind| kind.check(node, &with));
    let problems = problems.filter(|problem| problem.field == *field);
    let mut found =
        Vec::from_iter(problems.map(|it| Fault::error(blamed(text, &it.message), it.message)));
    if entry.is_some_and(|it| Language::of(&it.form["properties"][field]) == Some(Language::Sql)) {
        found.extend(of_parameters(site, written, text));
    }
    found
}

/// The part of a text that SQLite's `near "x"` or a script's `line 2` points at, else all of it.
fn blamed(text: &str, message: &str) -> Range<usize> {
    let after = |lead: &str| Some(message.split_once(lead)?.1);
    let token = after("near \"").and_then(|rest| rest.split('"').next());
    let token = token.and_then(|token| text.find(token).map(|at| at..at + token.len()));
    let line = after("line ").and_then(|rest| {
        let number: usize = rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
        let line = text.split('\n').nth(number.checked_sub(1)?)?;
        let start = line.as_ptr().addr() - text.as_ptr().addr();
        Some(start..start + line.len())
    });
    token.or(line).unwrap_or(0..text.len())
}

/// A range that can be underlined: an error at the very end covers the last character.
pub(super) fn visible(text: &str, at: Range<usize>) -> Range<usize> {
    match at {
        Range { start: 0, end: 0 } => 0..text.len(),
        Range { start, end } if start < end.min(text.len()) => start..end.min(text.len()),
        Range { start, .. } => {
            let end = text[..text.floor_char_boundary(start)].trim_end().len();
            text.floor_char_boundary(end.saturating_sub(1))..end
        }
    }
}
