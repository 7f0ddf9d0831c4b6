//! The versions that undo and redo go to.

use std::collections::VecDeque;

use super::Pins;

const UNDO_LIMIT: usize = 1000;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::window) enum Direction {
    Undo,
    Redo,
}

/// A graph at one time. Text takes far less memory than a parsed document.
pub(super) struct Version {
    pub text: String,
    pub pins: Pins,
    /// What else going to this version changes.
    pub spread: Option<Spread>,
}

/// What one step did beyond its own graph's text.
#[derive(Clone, Default)]
pub(in crate::window) struct Spread {
    /// The graph's file before and after, if it moved.
    pub moved: Option<(String, String)>,
    pub others: Vec<FileChange>,
}

/// A file's text before and after; `None` where it does not exist.
#[derive(Clone)]
pub(in crate::window) struct FileChange {
    pub file: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Spread {
    pub(in crate::window) fn reversed(self) -> Self {
        let reverse =
            |it: FileChange| FileChange { file: it.file, before: it.after, after: it.before };
        Self {
            moved: self.moved.map(|(from, to)| (to, from)),
            others: self.others.into_iter().rev().map(reverse).collect(),
        }
    }
}

#[derive(Default)]
pub(super) struct History {
    undo: VecDeque<Version>,
    redo: VecDeque<Version>,
}

impl History {
    /// Notes the version that an edit replaces; `None` for a file that did not parse.
    pub(super) fn record(&mut self, replaced: Option<Version>) {
        self.undo.extend(replaced);
        if self.undo.len() > UNDO_LIMIT {
            self.undo.pop_front();
        }
        self.redo.clear();
    }

    pub(super) fn next(&self, direction: Direction) -> Option<&Version> {
        match direction {
            Direction::Undo => self.undo.back(),
            Direction::Redo => self.redo.back(),
        }
    }

    /// Takes the next version in a direction, and keeps `current` for the way back.
    pub(super) fn step(
        &mut self,
        direction: Direction,
        current: Option<Version>,
    ) -> Option<Version> {
        let (from, to) = match direction {
            Direction::Undo => (&mut self.undo, &mut self.redo),
            Direction::Redo => (&mut self.redo, &mut self.undo),
        };
        let mut next = from.pop_back()?;
        to.extend(current.map(|current| Version { spread: next.spread.take(), ..current }));
        Some(next)
    }
}
