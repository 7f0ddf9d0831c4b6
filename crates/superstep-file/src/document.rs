//! A graph file as written, valid or not.

mod canonical;
mod positions;
mod print;

use std::sync::{Arc, OnceLock};

use serde_json::json;
use superstep_core::{DEEPEST_JSON, Json, read_json};

use crate::edit::{self, Edit, EditError, Edited, Object, Selected};
use crate::place::Place;
use crate::{FORMAT_VERSION, Problem};
pub(crate) use canonical::arrange_types;
use positions::Positions;
pub use print::print_json;

/// One graph file. Any JSON object is a document, so an unfinished graph opens and saves whole.
///
/// Cloning shares it.
#[derive(Clone, Debug)]
pub struct Document(Arc<Parsed>);

#[derive(Debug)]
struct Parsed {
    source: String,
    json: Json,
    positions: OnceLock<Positions>,
    /// The same graph in canonical form; `None` if this is that.
    canonical: OnceLock<Option<Document>>,
    graph_paths: OnceLock<Vec<Json>>,
}

impl Document {
    /// Reads a file's text. `file` only names it in the problem.
    #[expect(clippy::result_large_err, reason = "one per file read")]
    pub fn parse(file: &str, text: &str) -> Result<Self, Problem> {
        let source = text.trim_start_matches('\u{feff}');
        let problem = |message: String, (line, column)| Problem {
            line: Some(line),
            column: Some(column),
            ..Problem::in_file(file, message)
        };
        let json = read_json(source).map_err(|bad| problem(bad.message, (bad.line, bad.column)))?;
        if !json.is_object() {
            return Err(problem("a graph file holds one JSON object".into(), (1, 1)));
        }
        Ok(Self::new(source.to_owned(), json, OnceLock::new()))
    }

    fn new(source: String, json: Json, canonical: OnceLock<Option<Self>>) -> Self {
        let (positions, graph_paths) = Default::default();
        Self(Arc::new(Parsed { source, json, positions, canonical, graph_paths }))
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
        Self::new(print_json(&json), json, None.into())
    }

    /// A document with exactly these keys, in this order.
    pub(crate) fn as_written(json: Json) -> Self {
        Self::new(json.to_string(), json, OnceLock::new())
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
        self.arranged().source().to_owned()
    }

    pub(crate) fn arranged(&self) -> &Self {
        let arranged = self.0.canonical.get_or_init(|| Some(Self::from_json(self.json().clone())));
        arranged.as_ref().unwrap_or(self)
    }

    /// The names of its nodes.
    pub fn nodes(&self) -> impl Iterator<Item = &str> {
        self.keys("nodes")
    }

    /// The ids of its notes.
    pub fn notes(&self) -> impl Iterator<Item = &str> {
        self.keys("notes")
    }

    fn keys(&self, section: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.json()[section].as_object().into_iter().flat_map(Object::keys).map(String::as_str)
    }

    /// The selected nodes and notes as a graph of their own, for [`Edit::Paste`].
    #[must_use]
    pub fn copy(&self, selected: &Selected) -> Self {
        let part = self.json().as_object().map(|graph| edit::fragment(graph, selected));
        Self::from_json(part.unwrap_or_default().into())
    }

    /// Makes one edit, or changes nothing.
    pub fn apply(&mut self, edit: &Edit) -> Result<(), EditError> {
        self.apply_all(std::slice::from_ref(edit)).map(drop)
    }

    /// Makes all of the edits in order, or changes nothing. Returns a remark on anything else
    /// that they made necessary.
    pub fn apply_all(&mut self, edits: &[Edit]) -> Result<Option<String>, EditError> {
        let mut remark = None;
        *self = self.rewritten(|graph| {
            edits.iter().try_for_each(|edit| edit::apply(graph, edit))?;
            let limit =
                self.json().as_object().and_then(|it| edit::flow::limit_new_loop(it, graph));
            remark = limit.map(|it| {
                format!("This closes a loop, so a run now stops after {it} steps (max_steps)")
            });
            Ok(())
        })?;
        Ok(remark)
    }

    pub(crate) fn rewritten(&self, change: impl FnOnce(&mut Object) -> Edited) -> Edited<Self> {
        let mut graph = self.json().as_object().cloned().unwrap_or_default();
        change(&mut graph)?;
        let json = graph.into();
        if depth(&json) > DEEPEST_JSON {
            return Err(EditError::new(
                "this nests values past the recursion limit of a graph file",
            ));
        }
        Ok(Self::from_json(json))
    }

    /// The value of each field that names a graph file.
    pub(crate) fn graph_paths(&self) -> &[Json] {
        self.0.graph_paths.get_or_init(|| {
            let (mut paths, mut graph) =
                (Vec::new(), self.json().as_object().cloned().unwrap_or_default());
            crate::form::for_each_field(&mut graph, "graph", |path| paths.push(path.take()));
            paths
        })
    }

    pub(crate) fn json(&self) -> &Json {
        &self.0.json
    }

    /// The line and column of a place, or of the nearest thing that encloses it.
    pub(crate) fn locate(&self, place: &Place) -> (u32, u32) {
        self.0
            .positions
            .get_or_init(|| Positions::of(self.source()))
            .find(self.source(), place.keys())
    }
}

impl PartialEq for Document {
    fn eq(&self, other: &Self) -> bool {
        self.source() == other.source() || self.arranged().source() == other.arranged().source()
    }
}

fn depth(value: &Json) -> usize {
    match value {
        Json::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Json::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}
