//! A graph file as written, valid or not.

mod canonical;
mod positions;
mod print;

use std::sync::Arc;

use serde_json::json;
use superstep_core::Json;

use crate::edit::{self, Edit, EditError};
use crate::place::Place;
use crate::{FORMAT_VERSION, Problem};
pub(crate) use canonical::arrange_types;
use positions::Positions;

/// One graph file. Any JSON object is a document, so an unfinished graph opens and saves whole.
///
/// Cloning shares it.
#[derive(Clone, Debug)]
pub struct Document(Arc<Parsed>);

#[derive(Debug)]
struct Parsed {
    source: String,
    json: Json,
    positions: Positions,
}

impl Document {
    /// Reads a file's text. `file` only names it in the problem.
    #[expect(clippy::result_large_err, reason = "one per file read")]
    pub fn parse(file: &str, text: &str) -> Result<Self, Problem> {
        let source = text.strip_prefix('\u{feff}').unwrap_or(text);
        let problem = |message: String, (line, column)| Problem {
            line: Some(line),
            column: Some(column),
            ..Problem::in_file(file, message)
        };
        let json: Json = serde_json::from_str(source).map_err(|error| {
            let at = positions::of_error(source, &error);
            problem(explain(source, &error, at.0), at)
        })?;
        if !json.is_object() {
            return Err(problem("a graph file holds one JSON object".into(), (1, 1)));
        }
        let positions = Positions::of(source).map_err(|repeat| {
            problem(
                format!("`{}` is given twice; one of the two would be lost", repeat.key),
                repeat.at,
            )
        })?;
        Ok(Self(Arc::new(Parsed { source: source.to_owned(), json, positions })))
    }

    /// A new graph that passes its input straight to its output.
    pub fn blank(name: &str) -> Self {
        Self::from_json(json!({
            "version": FORMAT_VERSION,
            "name": name,
            "nodes": {},
            "edges": [{ "from": "start", "to": "end" }],
        }))
    }

    pub(crate) fn from_json(mut json: Json) -> Self {
        canonical::arrange(&mut json);
        let source = print::graph(&json);
        let positions = Positions::of(&source).unwrap_or_default();
        Self(Arc::new(Parsed { source, json, positions }))
    }

    /// The graph's name, or `""` if it has none yet.
    pub fn name(&self) -> &str {
        self.json()["name"].as_str().unwrap_or_default()
    }

    /// The text that problems' lines refer to: as it was read, or canonical after an edit.
    pub fn source(&self) -> &str {
        &self.0.source
    }

    /// The text to save: the same graph always gives the same bytes.
    pub fn canonical(&self) -> String {
        let mut json = self.json().clone();
        canonical::arrange(&mut json);
        print::graph(&json)
    }

    /// Makes one edit, or changes nothing.
    pub fn apply(&mut self, edit: &Edit) -> Result<(), EditError> {
        self.apply_all(std::slice::from_ref(edit))
    }

    /// Makes all of the edits in order, or changes nothing.
    pub fn apply_all(&mut self, edits: &[Edit]) -> Result<(), EditError> {
        let mut json = self.json().clone();
        edits.iter().try_for_each(|edit| edit::apply(&mut json, edit))?;
        let edited = Self::from_json(json);
        // An edit may nest values deeper than a file can be read back.
        Self::parse("", edited.source()).map_err(|problem| EditError::new(problem.message))?;
        *self = edited;
        Ok(())
    }

    pub(crate) fn json(&self) -> &Json {
        &self.0.json
    }

    /// The line and column of a place, or of the nearest thing that encloses it.
    pub(crate) fn locate(&self, place: &Place) -> (u32, u32) {
        self.0.positions.find(place.keys())
    }
}

impl PartialEq for Document {
    fn eq(&self, other: &Self) -> bool {
        self.source() == other.source() || self.canonical() == other.canonical()
    }
}

fn explain(source: &str, error: &serde_json::Error, line: u32) -> String {
    let text = source.lines().nth(line as usize - 1).unwrap_or_default();
    if ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|marker| text.starts_with(marker)) {
        return "this is a merge conflict marker; resolve the conflict first".into();
    }
    let message = error.to_string();
    format!(
        "not valid JSON: {}",
        message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause)
    )
}
