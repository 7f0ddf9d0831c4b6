//! One graph open in the editor: its history, and how it stands with its file.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::{fs, io};

use serde::Deserialize;
use specta::Type;
use superstep_file::{Document, Edit};

use crate::Failure;
use crate::disk::write_atomically;

const UNDO_LIMIT: usize = 1000;

/// Which version survives when a graph has changed both in the editor and on disk.
#[derive(Clone, Copy, Debug, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum Keep {
    /// Save the editor's version over the file.
    Mine,
    /// Load the file. Undo brings the editor's version back.
    Disk,
}

/// A file's contents at one moment. Both are `None` if it is missing or unreadable.
#[derive(Default)]
struct Stored {
    text: Option<String>,
    document: Option<Document>,
}

pub(super) struct Draft {
    file: String,
    path: PathBuf,
    /// The version of the file that the edits started from.
    base: Stored,
    /// `None` while the file does not parse.
    current: Option<Document>,
    /// Whether that differs from `base`. Comparing prints both, so it is done once for each change.
    dirty: bool,
    undo: VecDeque<Document>,
    redo: Vec<Document>,
    conflict: bool,
}

impl Draft {
    pub(super) fn open(file: &str, path: PathBuf) -> Result<Self, Failure> {
        path.metadata().map_err(|error| Failure::at(file, error))?;
        let mut draft = Self {
            file: file.to_owned(),
            path,
            base: Stored::default(),
            current: None,
            dirty: false,
            undo: VecDeque::new(),
            redo: Vec::new(),
            conflict: false,
        };
        draft.follow_disk();
        Ok(draft)
    }

    /// The text to check, run and export: unsaved edits if there are any, else the file.
    pub(super) fn text(&self) -> io::Result<String> {
        match &self.current {
            Some(document) if self.is_dirty() => Ok(document.source().to_owned()),
            _ => fs::read_to_string(&self.path),
        }
    }

    pub(super) fn is_dirty(&self) -> bool {
        self.dirty
    }

    pub(super) fn in_conflict(&self) -> bool {
        self.conflict
    }

    pub(super) fn can_undo(&self) -> bool {
        !self.undo.is_empty()
    }

    pub(super) fn can_redo(&self) -> bool {
        !self.redo.is_empty()
    }

    pub(super) fn edit(&mut self, edits: &[Edit]) -> Result<(), Failure> {
        let mut edited = self.document()?.clone();
        edited.apply_all(edits)?;
        self.advance(Some(edited));
        self.compare();
        Ok(())
    }

    pub(super) fn undo(&mut self) {
        if let Some(earlier) = self.undo.pop_back() {
            self.redo.extend(self.current.replace(earlier));
            self.compare();
        }
    }

    pub(super) fn redo(&mut self) {
        if let Some(later) = self.redo.pop() {
            self.undo.extend(self.current.replace(later));
            self.compare();
        }
    }

    pub(super) fn save(&mut self) -> Result<(), Failure> {
        // The watcher may not have reported a change yet.
        self.follow_disk();
        if self.conflict {
            let advice = "the file changed on disk while you were editing; choose which to keep";
            return Err(Failure::at(&self.file, advice));
        }
        self.write()
    }

    pub(super) fn resolve(&mut self, keep: Keep) -> Result<(), Failure> {
        match keep {
            Keep::Mine => self.write()?,
            Keep::Disk => self.adopt(self.parse(self.read())),
        }
        Ok(())
    }

    /// Takes up a change on disk, unless that would lose edits: then it is a conflict.
    pub(super) fn follow_disk(&mut self) {
        let text = self.read();
        self.conflict = false;
        if text == self.base.text {
            return;
        }
        let stored = self.parse(text);
        if !self.is_dirty() || stored.document == self.current {
            self.adopt(stored);
        } else if stored.document.is_some() && stored.document == self.base.document {
            // Only reformatted, so the edits still apply to the same graph.
            self.base = stored;
        } else {
            self.conflict = true;
        }
    }

    fn document(&self) -> Result<&Document, Failure> {
        let unreadable = || Failure::at(&self.file, "the file cannot be read; see its problems");
        self.current.as_ref().ok_or_else(unreadable)
    }

    fn read(&self) -> Option<String> {
        fs::read_to_string(&self.path).ok()
    }

    fn parse(&self, text: Option<String>) -> Stored {
        let document = text.as_deref().and_then(|text| Document::parse(&self.file, text).ok());
        Stored { text, document }
    }

    fn write(&mut self) -> Result<(), Failure> {
        let text = self.document()?.canonical();
        write_atomically(&self.path, text.as_bytes())?;
        self.adopt(Stored { text: Some(text), document: self.current.clone() });
        Ok(())
    }

    fn adopt(&mut self, stored: Stored) {
        self.advance(stored.document.clone());
        self.base = stored;
        (self.dirty, self.conflict) = (false, false);
    }

    fn compare(&mut self) {
        self.dirty = self.current != self.base.document;
    }

    /// Makes `next` the current version as one undo step.
    fn advance(&mut self, next: Option<Document>) {
        if next == self.current {
            return;
        }
        self.undo.extend(std::mem::replace(&mut self.current, next));
        if self.undo.len() > UNDO_LIMIT {
            self.undo.pop_front();
        }
        self.redo.clear();
    }
}
