//! The graphs of the open workspace, as the editor holds them.

mod examples;
mod files;
mod pins;
mod refactor;
mod view;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io;

use superstep_connect::read_text_file;
use superstep_file::{Bundle, Document, Edit, GRAPH_SUFFIX, Selected};

pub use self::examples::{ExampleGraph, example_graphs};
pub use self::pins::PinView;
use self::view::Shown;
pub use self::view::{EditOutcome, ExcerptLine, GraphEntry, GraphView};
use super::Reply;
use super::draft::{Draft, recoverable};
use crate::{GraphSource, Workspace};

pub(super) struct Editor {
    workspace: Workspace,
    drafts: BTreeMap<String, Draft>,
    shown: BTreeMap<String, Shown>,
    revision: u32,
}

impl Editor {
    /// An editor that holds whatever was left unsaved in the workspace.
    pub(super) fn new(workspace: Workspace) -> Self {
        let open = |file: String| Draft::open(&workspace, &file).ok().map(|draft| (file, draft));
        let drafts = recoverable(&workspace).into_iter().filter_map(open).collect();
        Self { workspace, drafts, shown: BTreeMap::new(), revision: 0 }
    }

    /// Opens a graph if need be, changes it, and returns it as it is then.
    pub(super) fn change(
        &mut self,
        file: &str,
        change: impl FnOnce(&mut Draft) -> Reply<()>,
    ) -> Reply<GraphView> {
        change(self.draft(file)?)?;
        self.conclude(file, EditOutcome::default())
    }

    pub(super) fn edit(&mut self, file: &str, edits: &[Edit]) -> Reply<GraphView> {
        let draft = self.draft(file)?;
        let (before, mut pins) = (draft.document()?.clone(), draft.pins.clone());
        let mut edits = edits.to_vec();
        for edit in &mut edits {
            match edit {
                Edit::RenameNode { name, to } => pins::follow_rename(&mut pins, name, to),
                Edit::Paste { text, .. } => {
                    if let Ok(copied) = Document::parse("", text) {
                        *text = copied.relocated("", file, |used| used).canonical();
                    }
                }
                _ => {}
            }
        }
        let mut after = before.clone();
        let remarks = Vec::from_iter(after.apply_all(&edits)?);
        let outcome = EditOutcome { remarks, ..EditOutcome::between(&before, &after) };
        draft.edit(after, pins, None);
        self.conclude(file, outcome)
    }

    pub(super) fn note_typing(&mut self, file: &str, typing: Option<Edit>) -> Reply<()> {
        let draft = self.draft(file)?;
        draft.note_typing(typing);
        draft.keep()
    }

    /// The nodes of a graph that were renamed since it was opened.
    pub(super) fn renamed(&self, file: &str) -> Vec<(String, String)> {
        self.drafts.get(file).map(|draft| draft.renamed.clone()).unwrap_or_default()
    }

    /// The clipboard names graphs from the top of the workspace, so that it can be pasted in any folder.
    pub(super) fn copy(&mut self, file: &str, selected: &Selected) -> Reply<String> {
        let copied = self.draft(file)?.document()?.copy(selected);
        Ok(copied.relocated(file, "", |used| used).canonical())
    }

    /// Takes up changes on disk, and returns the open graphs that now look different.
    pub(super) fn refresh(&mut self) -> Vec<GraphView> {
        for draft in self.drafts.values_mut() {
            draft.follow_disk();
            // A failure is shown with the edit that meets it.
            draft.keep().ok();
        }
        let stale = self.shown.keys().filter(|file| self.up_to_date(file).is_none());
        Vec::from_iter(stale.cloned()).iter().map(|file| self.view(file)).collect()
    }

    /// The given graphs, and the open ones, that are on disk or have their only copy in the editor.
    pub(super) fn entries(&self, mut files: Vec<String>) -> Vec<GraphEntry> {
        let is_dirty = |file: &str| self.drafts.get(file).is_some_and(Draft::is_dirty);
        files.extend(self.drafts.keys().cloned());
        files.sort();
        files.dedup();
        files.retain(|file| is_dirty(file) || self.exists(file));
        let entry = |file: String| GraphEntry {
            name: file.trim_end_matches(GRAPH_SUFFIX).to_owned(),
            dirty: is_dirty(&file),
            elsewhere: self.workspace.inner_workspace(&file).is_some(),
            file,
        };
        files.into_iter().map(entry).collect()
    }

    /// A graph as the editor has it, saved or not, ready to run or export. It has no pins.
    pub(super) fn source(&self, file: &str) -> Reply<GraphSource> {
        self.workspace.graph_path(file)?;
        Ok(GraphSource::new(self.workspace.clone(), file.to_owned(), self.bundle(file)))
    }

    fn bundle(&self, file: &str) -> Bundle {
        self.up_to_date(file).cloned().unwrap_or_else(|| self.read(file).bundle)
    }

    fn draft(&mut self, file: &str) -> Reply<&mut Draft> {
        Ok(match self.drafts.entry(file.to_owned()) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(slot) => slot.insert(Draft::open(&self.workspace, file)?),
        })
    }

    /// The view of a graph that has just been changed.
    fn conclude(&mut self, file: &str, mut outcome: EditOutcome) -> Reply<GraphView> {
        let draft = self.draft(file)?;
        draft.follow_disk();
        if let Err(failure) = draft.keep() {
            outcome
                .remarks
                .push(format!("Unsaved edits will be lost if the app closes: {failure}"));
        }
        Ok(GraphView { outcome, ..self.view(file) })
    }

    /// A file's text: the editor's if it is an open graph, else the disk's.
    fn text(&self, file: &str) -> io::Result<String> {
        let on_disk = || read_text_file(self.workspace.folder().join(file));
        self.drafts.get(file).map_or_else(on_disk, Draft::text)
    }

    fn exists(&self, file: &str) -> bool {
        self.workspace.folder().join(file).symlink_metadata().is_ok()
    }
}
