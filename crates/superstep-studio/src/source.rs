//! A graph, with every graph it uses, in its workspace.

use std::path::Path;

use superstep_connect::Connections;
use superstep_core::Json;
use superstep_file::{Bundle, Document, GRAPH_SUFFIX, Invalid, Problem};

use crate::disk::{parse_json, read_text, write_atomically};
use crate::{Failure, Workspace};

/// A graph as it was when it was read: what is checked, run or exported.
#[derive(Clone)]
pub struct GraphSource {
    pub(crate) workspace: Workspace,
    /// Its path in the workspace.
    pub(crate) file: String,
    pub(crate) bundle: Bundle,
}

impl GraphSource {
    pub(crate) fn new(workspace: Workspace, file: String, bundle: Bundle) -> Self {
        Self { workspace, file, bundle }
    }

    /// Reads a graph file. Messages will name files the way that `path` does.
    pub fn open(path: &Path) -> Result<Self, Failure> {
        if path.is_dir() {
            return Err(Failure::at(path, "this is a folder; name a graph file in it"));
        }
        let workspace = Workspace::of(path)?;
        let file = workspace.name_of(path)?;
        Ok(Self::new(workspace, file, Bundle::open(path)))
    }

    /// The workspace that it belongs to.
    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    /// Every error and warning. Nothing is run, opened or sent.
    pub fn check(&self) -> Result<Vec<Problem>, Failure> {
        Ok(self.bundle.check(&self.connections()?))
    }

    /// One of the inputs under the file's `samples`.
    pub fn sample(&self, name: &str) -> Result<Json, Failure> {
        self.bundle.checked(&self.connections()?)?;
        let outline = self.bundle.outline(self.bundle.root()).unwrap_or_default();
        if let Some(sample) = outline.samples.iter().find(|sample| sample.name == name) {
            return parse_json(&sample.input.0, format_args!("sample `{name}`"));
        }
        let names: Vec<String> =
            outline.samples.iter().map(|it| format!("`{}`", it.name)).collect();
        let known = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        Err(self.failure(format!("there is no sample `{name}`; it has {known}")))
    }

    /// The input for a run that is given none: null, if the graph takes that.
    pub fn no_input(&self) -> Result<Json, Failure> {
        self.bundle.checked(&self.connections()?)?;
        let advice = "this graph needs an input; give it with --input JSON or --sample NAME";
        self.bundle.check_input(Json::Null).map_err(|_| self.failure(advice))
    }

    /// The graph as a Mermaid flowchart. It need only parse.
    pub fn mermaid(&self) -> Result<String, Failure> {
        let unreadable = || Invalid { problems: self.bundle.check(&Connections::default()) };
        Ok(self.bundle.outline(self.bundle.root()).ok_or_else(unreadable)?.mermaid())
    }

    pub(crate) fn connections(&self) -> Result<Connections, Failure> {
        self.workspace.connections_for(&self.file)
    }

    pub(crate) fn failure(&self, message: impl std::fmt::Display) -> Failure {
        Failure::at(self.bundle.root(), message)
    }
}

/// A graph file's canonical text, when that differs from what the file holds.
pub struct Reformatted<'a> {
    path: &'a Path,
    text: String,
}

impl<'a> Reformatted<'a> {
    /// Reads a graph file; `None` if it is already canonical.
    pub fn of(path: &'a Path) -> Result<Option<Self>, Failure> {
        let before = read_text(path)?;
        let file = path.to_string_lossy();
        let text = Document::parse(&file, &before)?.canonical();
        // `fmt *.json` must not add a graph's fields to settings or inputs.
        if !file.ends_with(GRAPH_SUFFIX) && parse_json(&before, &file)?.get("nodes").is_none() {
            return Err(Failure::at(path, "this is not a graph file"));
        }
        Ok((text != before).then_some(Self { path, text }))
    }

    /// The file.
    pub fn path(&self) -> &Path {
        self.path
    }

    /// Rewrites the file.
    pub fn save(&self) -> Result<(), Failure> {
        write_atomically(self.path, self.text.as_bytes())
    }
}
