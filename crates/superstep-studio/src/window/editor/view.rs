//! What the window is shown of the editor's graphs, and when that must be made again.

use std::collections::HashSet;
use std::fs;

use serde::Serialize;
use specta::Type;
use superstep_connect::Connections;
use superstep_file::{Bundle, Document, GRAPH_SUFFIX, Leftover, Outline, Problem};

use super::{Editor, PinView};
use crate::window::draft::{Direction, OnDisk, Pins};

/// How many lines are shown on each side of the place at which a file stops parsing.
const CONTEXT: u32 = 6;
const LONGEST_LINE: usize = 200;

/// An open graph, with everything that the canvas and the inspector show.
#[derive(Clone, Debug, Serialize, Type)]
pub struct GraphView {
    /// Its path in the workspace.
    pub file: String,
    /// Grows with every view, so that one which arrives late can be ignored.
    pub revision: u32,
    /// `None` if the file does not parse; `problems` says why.
    pub outline: Option<Outline>,
    /// If so, the lines around the fault.
    pub excerpt: Vec<ExcerptLine>,
    /// Its problems and those of the graphs it uses.
    pub problems: Vec<Problem>,
    /// Its pins and those of the graphs it uses.
    pub pins: Vec<PinView>,
    /// Whether it has unsaved edits.
    pub dirty: bool,
    /// Whether those were brought back from the last time that the app was open.
    pub recovered: bool,
    /// Whether there is an edit to undo.
    pub can_undo: bool,
    /// Whether there is an undone edit to make again.
    pub can_redo: bool,
    /// Whether the file was changed or deleted on disk while it had unsaved edits.
    pub conflict: bool,
    /// What its file is now.
    pub on_disk: OnDisk,
    /// A suggestion for where to export it.
    pub export_folder: String,
    /// What the command that returned this view did.
    pub outcome: EditOutcome,
}

/// A line of a file.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct ExcerptLine {
    /// Its number, from 1.
    pub line: u32,
    /// Its text, cut short if it is long.
    pub text: String,
}

/// What one command did, beyond what was asked in so many words.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Type)]
pub struct EditOutcome {
    /// Things to tell the user.
    pub remarks: Vec<String>,
    /// The nodes that it added.
    pub nodes: Vec<String>,
    /// The notes that it added.
    pub notes: Vec<String>,
    /// The other files that it wrote or removed.
    pub files: Vec<String>,
    /// What it could not update safely.
    pub leftovers: Vec<Leftover>,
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

impl EditOutcome {
    pub(super) fn between(before: &Document, after: &Document) -> Self {
        fn added<'a>(
            before: impl Iterator<Item = &'a str>,
            after: impl Iterator<Item = &'a str>,
        ) -> Vec<String> {
            let before = HashSet::<_>::from_iter(before);
            after.filter(|name| !before.contains(name)).map(str::to_owned).collect()
        }
        let (nodes, notes) =
            (added(before.nodes(), after.nodes()), added(before.notes(), after.notes()));
        Self { nodes, notes, ..Self::default() }
    }
}

/// A graph as it was read for a view.
pub(super) struct Shown {
    pub bundle: Bundle,
    /// The graph files that were read, and what each held.
    texts: Vec<(String, Option<String>)>,
    circumstances: Circumstances,
}

/// All else that a view is made from.
#[derive(PartialEq)]
struct Circumstances {
    settings: Option<String>,
    pins: Vec<Option<Pins>>,
    flags: [bool; 5],
    on_disk: OnDisk,
}

impl Editor {
    /// The graph as it was last shown, if nothing that it was made from has changed.
    pub(super) fn up_to_date(&self, file: &str) -> Option<&Bundle> {
        let Shown { bundle, texts, circumstances } = self.shown.get(file)?;
        let is_same = texts.iter().all(|(file, text)| self.text(file).ok() == *text);
        (is_same && *circumstances == self.circumstances(file, bundle)).then_some(bundle)
    }

    pub(super) fn read(&self, file: &str) -> Shown {
        let mut texts = Vec::new();
        let bundle = Bundle::of_documents(file, |file| {
            let text = self.text(file);
            // The text that was read, not a later reading: a change in between must still show.
            texts.push((file.to_owned(), text.as_ref().ok().cloned()));
            match self.drafts.get(file) {
                Some(draft) => draft.parsed(&text?),
                None => Ok(Document::parse(file, &text?)),
            }
        });
        Shown { circumstances: self.circumstances(file, &bundle), bundle, texts }
    }

    fn circumstances(&self, file: &str, bundle: &Bundle) -> Circumstances {
        let pins =
            |file| self.drafts.get(file).map(|it| it.pins.clone()).filter(|it| !it.is_empty());
        Circumstances {
            settings: self
                .workspace
                .settings_above(file)
                .and_then(|it| fs::read_to_string(it).ok()),
            pins: bundle.files().map(pins).collect(),
            on_disk: self.drafts.get(file).map_or(OnDisk::Graph, |it| it.on_disk),
            flags: self.drafts.get(file).map_or([false; 5], |it| {
                [
                    it.is_dirty(),
                    it.is_recovered(),
                    it.can(Direction::Undo),
                    it.can(Direction::Redo),
                    it.in_conflict(),
                ]
            }),
        }
    }

    pub(super) fn view(&mut self, file: &str) -> GraphView {
        let shown = self.read(file);
        let [dirty, recovered, can_undo, can_redo, conflict] = shown.circumstances.flags;
        self.revision += 1;
        // Broken settings are reported once, for the workspace.
        let connections: Connections = self.workspace.connections_for(file).unwrap_or_default();
        let (outline, problems) = (shown.bundle.outline(file), shown.bundle.check(&connections));
        let fault = problems.first().and_then(|problem| problem.line).filter(|_| outline.is_none());
        let text = shown.texts.first().and_then(|(_, text)| text.as_deref());
        let export_folder =
            self.workspace.folder().join("export").join(file.trim_end_matches(GRAPH_SUFFIX));
        let view = GraphView {
            file: file.to_owned(),
            revision: self.revision,
            excerpt: text.zip(fault).map(|(text, line)| excerpt(text, line)).unwrap_or_default(),
            outline,
            problems,
            pins: self.pin_views(&shown.bundle),
            dirty,
            recovered,
            can_undo,
            can_redo,
            conflict,
            on_disk: shown.circumstances.on_disk,
            export_folder: export_folder.display().to_string(),
            outcome: EditOutcome::default(),
        };
        self.shown.insert(file.to_owned(), shown);
        view
    }
}

fn excerpt(text: &str, fault: u32) -> Vec<ExcerptLine> {
    let near = (1..).zip(text.lines()).filter(|(line, _)| fault.abs_diff(*line) <= CONTEXT);
    near.map(|(line, text)| ExcerptLine { line, text: text.chars().take(LONGEST_LINE).collect() })
        .collect()
}
