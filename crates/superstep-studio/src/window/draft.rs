//! One graph open in the editor: its history, and how it stands with its file.

mod history;
mod recovery;

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use specta::Type;
use superstep_connect::read_text_file;
use superstep_core::Json;
use superstep_file::{Document, Edit, Fingerprint, Parsed};

pub(super) use self::history::{Direction, FileChange, Spread};
use self::history::{History, Version};
pub(super) use self::recovery::{Recovery, recoverable};
use crate::disk::write_atomically;
use crate::{Failure, Workspace};

/// Which version survives when a graph has changed both in the editor and on disk.
#[derive(Clone, Copy, Debug, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum Keep {
    /// Save the editor's version over the file.
    Mine,
    /// Load the file. Undo brings the editor's version back.
    Disk,
}

/// What is at a graph's path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum OnDisk {
    /// A file that parses.
    Graph,
    /// One that does not, such as a half-done merge.
    Unreadable,
    /// Nothing.
    Missing,
}

/// An output that stands in for a node in the window's runs.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Pin {
    pub output: Json,
    pub fingerprint: Fingerprint,
}

/// A graph's pins, by node.
pub(super) type Pins = BTreeMap<String, Pin>;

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
    /// `current` with the text of a field that has not been left yet.
    typed: Option<Document>,
    pub pins: Pins,
    /// The old and new name of each node that was renamed, oldest first. Runs know only the old.
    pub renamed: Vec<(String, String)>,
    pub on_disk: OnDisk,
    history: History,
    conflict: bool,
    recovered: bool,
    recovery: Recovery,
}

impl Draft {
    /// Opens a graph, with the unsaved edits and the pins that it had when it was last open.
    pub(super) fn open(workspace: &Workspace, file: &str) -> Result<Self, Failure> {
        let (path, recovery) = (workspace.graph_path(file)?, Recovery::of(workspace, file));
        let kept = recovery.read();
        let mut draft = Self {
            file: file.to_owned(),
            path,
            base: Stored::default(),
            current: None,
            typed: None,
            pins: kept.pins.into_owned(),
            renamed: Vec::new(),
            on_disk: OnDisk::Missing,
            history: History::default(),
            conflict: false,
            recovered: false,
            recovery,
        };
        match kept.edited.and_then(|text| Document::parse(file, &text).ok()) {
            Some(edited) => {
                draft.base = draft.parse(kept.base.map(String::from));
                draft.current.clone_from(&draft.base.document);
                draft.advance(Some(edited), None, None);
                draft.recovered = true;
            }
            None => {
                draft.path.metadata().map_err(|error| Failure::at(file, error))?;
            }
        }
        draft.follow_disk();
        Ok(draft)
    }

    /// The text to check, run and export: unsaved edits if there are any, else the file.
    pub(super) fn text(&self) -> io::Result<String> {
        match &self.current {
            Some(document) if self.is_dirty() => Ok(document.source().to_owned()),
            _ => read_text_file(&self.path),
        }
    }

    /// That text as a document, which is parsed again only if it has changed on disk.
    pub(super) fn parsed(&self, text: &str) -> Parsed {
        let known = [&self.current, &self.base.document]
            .into_iter()
            .flatten()
            .find(|it| it.source() == text);
        Ok(match known {
            Some(document) => Ok(document.clone()),
            None => Document::parse(&self.file, text),
        })
    }

    pub(super) fn document(&self) -> Result<&Document, Failure> {
        let unreadable = || Failure::at(&self.file, "the file cannot be read; see its problems");
        self.current.as_ref().ok_or_else(unreadable)
    }

    pub(super) fn is_dirty(&self) -> bool {
        self.current != self.base.document
    }

    pub(super) fn is_recovered(&self) -> bool {
        self.recovered && self.is_dirty()
    }

    pub(super) fn in_conflict(&self) -> bool {
        self.conflict
    }

    pub(super) fn can(&self, direction: Direction) -> bool {
        self.history.next(direction).is_some()
    }

    /// What else the next step in a direction changes.
    pub(super) fn spread(&self, direction: Direction) -> Option<Spread> {
        self.history.next(direction)?.spread.clone()
    }

    /// Makes `document` and `pins` current as one undo step.
    pub(super) fn edit(&mut self, document: Document, mut pins: Pins, spread: Option<Spread>) {
        pins.retain(|pinned, _| document.nodes().any(|node| node == pinned));
        self.advance(Some(document), Some(pins), spread);
    }

    /// Takes note of text that is no edit yet, so that neither a crash nor a change on disk loses it.
    pub(super) fn note_typing(&mut self, typing: Option<Edit>) {
        self.typed = typing.zip(self.current.clone()).and_then(|(edit, mut typed)| {
            typed.apply(&edit).ok()?;
            Some(typed).filter(|typed| Some(typed) != self.current.as_ref())
        });
    }

    pub(super) fn step(&mut self, direction: Direction) {
        self.typed = None;
        if let Some(Version { text, pins, .. }) = self.history.step(direction, self.version()) {
            self.current = Document::parse(&self.file, &text).ok();
            self.pins = pins;
        }
    }

    pub(super) fn save(&mut self) -> Result<(), Failure> {
        self.require_settled()?;
        self.write(self.document()?.canonical())
    }

    /// Saves it as it is spelt, so that undoing a change to a file gives its very bytes back.
    pub(super) fn save_as_spelt(&mut self) -> Result<(), Failure> {
        self.write(self.document()?.source().to_owned())
    }

    pub(super) fn require_settled(&mut self) -> Result<(), Failure> {
        // The watcher may not have reported a change yet.
        self.follow_disk();
        let advice = "the file changed on disk while you were editing; choose which to keep";
        if self.conflict { Err(Failure::at(&self.file, advice)) } else { Ok(()) }
    }

    pub(super) fn resolve(&mut self, keep: Keep) -> Result<(), Failure> {
        match keep {
            Keep::Mine => self.write(self.document()?.canonical())?,
            Keep::Disk => self.adopt(self.parse(self.read())),
        }
        Ok(())
    }

    /// Takes up a change on disk, unless that would lose edits: then it is a conflict.
    pub(super) fn follow_disk(&mut self) {
        let text = self.read();
        if text == self.base.text {
            self.on_disk = self.describe(&self.base);
            // Undo can bring a graph back over a file that does not parse, such as a half-done merge.
            self.conflict = self.is_dirty() && self.base.document.is_none() && self.path.exists();
            return;
        }
        let stored = self.parse(text);
        self.on_disk = self.describe(&stored);
        if let Some(typed) = self.typed.take() {
            self.advance(Some(typed), None, None);
        }
        if !self.is_dirty() || stored.document == self.current {
            self.adopt(stored);
        } else if stored.document.is_some() && stored.document == self.base.document {
            // Only reformatted, so the edits still apply to the same graph.
            (self.base, self.conflict) = (stored, false);
        } else {
            self.conflict = true;
        }
    }

    /// Follows its file, which has been moved.
    pub(super) fn moved(&mut self, workspace: &Workspace, file: &str) -> Result<(), Failure> {
        self.path = workspace.graph_path(file)?;
        self.file = file.to_owned();
        std::mem::replace(&mut self.recovery, Recovery::of(workspace, file)).discard();
        Ok(())
    }

    /// Writes its unsaved edits and pins where they outlive the app.
    pub(super) fn keep(&mut self) -> Result<(), Failure> {
        let edited = self.current.as_ref().filter(|_| self.is_dirty());
        let edited = self.typed.as_ref().or(edited).map(Document::source);
        self.recovery.write(self.base.text.as_deref(), edited, &self.pins)
    }

    fn describe(&self, stored: &Stored) -> OnDisk {
        match stored.document {
            Some(_) => OnDisk::Graph,
            None if self.path.exists() => OnDisk::Unreadable,
            None => OnDisk::Missing,
        }
    }

    fn read(&self) -> Option<String> {
        read_text_file(&self.path).ok()
    }

    fn parse(&self, text: Option<String>) -> Stored {
        let document = text.as_deref().and_then(|text| self.parsed(text).ok()?.ok());
        Stored { text, document }
    }

    fn write(&mut self, text: String) -> Result<(), Failure> {
        write_atomically(&self.path, text.as_bytes())?;
        self.adopt(self.parse(Some(text)));
        Ok(())
    }

    fn adopt(&mut self, stored: Stored) {
        self.advance(stored.document.clone(), None, None);
        self.base = stored;
        (self.conflict, self.recovered) = (false, false);
    }

    fn version(&self) -> Option<Version> {
        let text = self.current.as_ref()?.source().to_owned();
        Some(Version { text, pins: self.pins.clone(), spread: None })
    }

    fn advance(&mut self, next: Option<Document>, pins: Option<Pins>, spread: Option<Spread>) {
        let pins = pins.unwrap_or_else(|| self.pins.clone());
        if next != self.current || pins != self.pins || spread.is_some() {
            self.history.record(self.version().map(|version| Version { spread, ..version }));
        }
        (self.current, self.typed, self.pins) = (next, None, pins);
    }
}
