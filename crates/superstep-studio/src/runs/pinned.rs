//! What the studio stores with a run, so that its id is enough to resume it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use superstep_core::Payload;
use superstep_file::Bundle;
use superstep_graph::journal::RunRecord;

use super::Breakpoint;
use super::version::differs;
use crate::threads::TurnId;
use crate::{GraphSource, Workspace};

/// A run's definition. Connections are left out: they are read afresh for each resume.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Pinned {
    file: String,
    workspace: PathBuf,
    /// Whether the run was stored in that workspace's own database.
    at_home: bool,
    graphs: Bundle,
    /// The versions that it ran on before, each with the last entry written then.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    earlier: Vec<(u64, Bundle)>,
    /// Whether it is a fork that takes recorded results where it can.
    #[serde(default)]
    pub reuses: bool,
    /// The turn of a thread that the run is, or was forked from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub turn: Option<TurnId>,
}

/// What is stored each time a run is started or resumed.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Note {
    pub breakpoints: Vec<Breakpoint>,
}

impl Pinned {
    pub(super) fn new(source: &GraphSource, runs_file: &Path) -> Self {
        Self {
            file: source.file.clone(),
            workspace: source.workspace.folder().to_owned(),
            at_home: source.workspace.runs_file() == runs_file,
            graphs: source.bundle.clone(),
            earlier: Vec::new(),
            reuses: false,
            turn: None,
        }
    }

    /// `None` for a run that a program written in Rust recorded.
    pub(super) fn of(record: &RunRecord) -> Option<Self> {
        record.definition.as_ref()?.parse().ok()
    }

    pub(super) fn source(&self, runs_file: &Path) -> GraphSource {
        // Runs that were moved or copied with their workspace must use its connections, not the original's.
        let moved_along = Workspace::owning(runs_file).filter(|_| self.at_home);
        let workspace = moved_along.unwrap_or_else(|| Workspace::at(self.workspace.clone()));
        GraphSource::new(workspace, self.file.clone(), self.graphs.clone())
    }

    /// The graphs that entry `seq` was written with.
    pub(super) fn graphs_at(&self, seq: u64) -> &Bundle {
        let earlier = self.earlier.iter().find(|(last, _)| seq <= *last);
        earlier.map_or(&self.graphs, |(_, graphs)| graphs)
    }

    /// Makes all after entry `seq` run on the current graphs, and says whether they are other ones.
    pub(super) fn continue_on(&mut self, current: Option<&GraphSource>, seq: u64) -> bool {
        let Some(current) = current.filter(|it| differs(&it.bundle, &self.graphs)) else {
            return false;
        };
        self.earlier.push((seq, std::mem::replace(&mut self.graphs, current.bundle.clone())));
        true
    }

    /// As it was after entry `seq`, before any later move to other graphs.
    pub(super) fn rewound(mut self, seq: u64) -> Self {
        self.graphs = self.graphs_at(seq.saturating_add(1)).clone();
        self.earlier.retain(|(last, _)| *last <= seq);
        self
    }
}

impl Note {
    /// Other programs keep notes of their own, which say nothing to the studio.
    pub(super) fn read(note: Option<&Payload>) -> Self {
        note.and_then(|note| note.parse().ok()).unwrap_or_default()
    }
}
