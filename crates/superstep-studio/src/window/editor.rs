//! The graphs of the open workspace, as the editor holds them.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::PathBuf;
use std::{fs, io};

use serde::Serialize;
use specta::Type;
use superstep_connect::Connections;
use superstep_file::{Bundle, Document, GRAPH_SUFFIX, Outline, Problem};

use super::draft::Draft;
use crate::disk::write_atomically;
use crate::{Failure, GraphSource, Workspace};

/// An open graph, with everything that the canvas and the inspector show.
#[derive(Clone, Debug, Serialize, Type)]
pub struct GraphView {
    /// Its path in the workspace.
    pub file: String,
    /// Grows with every view, so that one which arrives late can be ignored.
    pub revision: u32,
    /// `None` if the file does not parse; `problems` says why.
    pub outline: Option<Outline>,
    /// Its problems and those of the graphs it uses.
    pub problems: Vec<Problem>,
    /// Whether it has unsaved edits.
    pub dirty: bool,
    /// Whether there is an edit to undo.
    pub can_undo: bool,
    /// Whether there is an undone edit to make again.
    pub can_redo: bool,
    /// Whether the file was changed or deleted on disk while it had unsaved edits.
    pub conflict: bool,
    /// A suggestion for where to export it.
    pub export_folder: String,
}

/// A graph in the workspace's list.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct GraphEntry {
    /// Its path in the workspace.
    pub file: String,
    /// That path without its ending.
    pub name: String,
    /// Whether it has unsaved edits.
    pub dirty: bool,
    /// Whether it belongs to a subfolder that is a workspace of its own.
    pub elsewhere: bool,
}

/// What a view is made from. While it stays equal, the view need not be sent again.
#[derive(PartialEq)]
struct Ingredients {
    /// The graph files that were read, and what each held.
    uses: Vec<String>,
    texts: Vec<Option<String>>,
    settings: Option<String>,
    flags: [bool; 4],
}

pub(super) struct Editor {
    workspace: Workspace,
    drafts: BTreeMap<String, Draft>,
    shown: BTreeMap<String, Ingredients>,
    revision: u32,
}

impl Editor {
    pub(super) fn new(workspace: Workspace) -> Self {
        Self { workspace, drafts: BTreeMap::new(), shown: BTreeMap::new(), revision: 0 }
    }

    /// Opens a graph if need be, changes it, and returns it as it is then.
    pub(super) fn change(
        &mut self,
        file: &str,
        change: impl FnOnce(&mut Draft) -> Result<(), Failure>,
    ) -> Result<GraphView, Failure> {
        let draft = match self.drafts.entry(file.to_owned()) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(slot) => {
                slot.insert(Draft::open(file, self.workspace.graph_path(file)?)?)
            }
        };
        change(draft)?;
        draft.follow_disk();
        Ok(self.view(file))
    }

    pub(super) fn create(&mut self, name: &str) -> Result<GraphView, Failure> {
        let stem = name.trim().trim_end_matches(GRAPH_SUFFIX);
        let name = stem.rsplit('/').next().unwrap_or(stem);
        if name.is_empty() || name.starts_with('.') {
            return Err(Failure::new("a graph needs a name that does not start with a dot"));
        }
        let file = format!("{stem}{GRAPH_SUFFIX}");
        let path = self.workspace.graph_path(&file)?;
        if path.symlink_metadata().is_ok() {
            return Err(Failure::at(file, "a graph with this name already exists"));
        }
        write_atomically(&path, Document::blank(name).canonical().as_bytes())?;
        self.change(&file, |_| Ok(()))
    }

    /// Takes up changes on disk, and returns the open graphs that now look different.
    pub(super) fn refresh(&mut self) -> Vec<GraphView> {
        self.drafts.values_mut().for_each(Draft::follow_disk);
        let stale = self
            .shown
            .iter()
            .filter(|(file, shown)| **shown != self.ingredients(file, shown.uses.clone()));
        let stale: Vec<String> = stale.map(|(file, _)| file.clone()).collect();
        stale.iter().map(|file| self.view(file)).collect()
    }

    /// The given graphs, and the open ones that are on disk or have their only copy in the editor.
    pub(super) fn entries(&self, mut files: Vec<String>) -> Vec<GraphEntry> {
        let is_dirty = |file: &str| self.drafts.get(file).is_some_and(Draft::is_dirty);
        files.extend(
            self.drafts
                .keys()
                .filter(|file| is_dirty(file) || self.workspace.folder().join(file).exists())
                .cloned(),
        );
        files.sort();
        files.dedup();
        let entry = |file: String| GraphEntry {
            name: file.trim_end_matches(GRAPH_SUFFIX).to_owned(),
            dirty: is_dirty(&file),
            elsewhere: self.workspace.inner_workspace(&file).is_some(),
            file,
        };
        files.into_iter().map(entry).collect()
    }

    /// A graph as the editor has it, saved or not, ready to run or export.
    pub(super) fn source(&self, file: &str) -> Result<GraphSource, Failure> {
        self.workspace.graph_path(file)?;
        let bundle = Bundle::read(file, |file| self.text(file));
        Ok(GraphSource::new(self.workspace.clone(), file.to_owned(), bundle))
    }

    /// A graph file's text: the editor's if it is open, else the disk's.
    fn text(&self, file: &str) -> io::Result<String> {
        let on_disk = || fs::read_to_string(self.workspace.folder().join(file));
        self.drafts.get(file).map_or_else(on_disk, Draft::text)
    }

    fn ingredients(&self, file: &str, uses: Vec<String>) -> Ingredients {
        let settings = self.workspace.settings_above(file);
        Ingredients {
            texts: uses.iter().map(|file| self.text(file).ok()).collect(),
            uses,
            settings: settings.and_then(|settings| fs::read_to_string(settings).ok()),
            flags: self.drafts.get(file).map_or([false; 4], |draft| {
                [draft.is_dirty(), draft.can_undo(), draft.can_redo(), draft.in_conflict()]
            }),
        }
    }

    fn view(&mut self, file: &str) -> GraphView {
        let (mut uses, mut texts) = (Vec::new(), Vec::new());
        let bundle = Bundle::read(file, |file| {
            let text = self.text(file);
            uses.push(file.to_owned());
            texts.push(text.as_ref().ok().cloned());
            text
        });
        // The texts that were read, not a later reading: a change in between must still show.
        let ingredients = Ingredients { uses, texts, ..self.ingredients(file, Vec::new()) };
        let [dirty, can_undo, can_redo, conflict] = ingredients.flags;
        self.shown.insert(file.to_owned(), ingredients);
        self.revision += 1;
        // Broken settings are reported once, for the workspace.
        let connections: Connections = self.workspace.connections_for(file).unwrap_or_default();
        GraphView {
            file: file.to_owned(),
            revision: self.revision,
            outline: bundle.outline(file),
            problems: bundle.check(&connections),
            dirty,
            can_undo,
            can_redo,
            conflict,
            export_folder: self.export_folder(file).display().to_string(),
        }
    }

    fn export_folder(&self, file: &str) -> PathBuf {
        self.workspace.folder().join("export").join(file.trim_end_matches(GRAPH_SUFFIX))
    }
}
