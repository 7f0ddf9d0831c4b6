//! What the studio stores with a run, so that its id is enough to resume it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use superstep_core::Payload;
use superstep_file::Bundle;
use superstep_graph::journal::RunRecord;

use crate::{GraphSource, Workspace};

/// A run's definition. Connections are left out: they are read afresh for each resume.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Pinned {
    file: String,
    workspace: PathBuf,
    /// Whether the run was stored in that workspace's own database.
    at_home: bool,
    graphs: Bundle,
}

/// What is stored each time a run is started or resumed.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Note {
    pub breakpoints: Vec<String>,
}

impl Pinned {
    pub(super) fn new(source: &GraphSource, runs_file: &Path) -> Self {
        Self {
            file: source.file.clone(),
            workspace: source.workspace.folder().to_owned(),
            at_home: source.workspace.runs_file() == runs_file,
            graphs: source.bundle.clone(),
        }
    }

    /// `None` for a run that a program written in Rust recorded.
    pub(super) fn of(record: &RunRecord) -> Option<Self> {
        record.definition.as_ref()?.parse().ok()
    }

    /// The graph's path in its workspace, without the cost of parsing the graphs.
    pub(super) fn file_of(record: &RunRecord) -> Option<String> {
        #[derive(Deserialize)]
        struct Head {
            file: String,
        }
        serde_json::from_str(record.definition.as_ref()?.as_str()).ok().map(|head: Head| head.file)
    }

    pub(super) fn into_source(self, runs_file: &Path) -> GraphSource {
        // Runs that were moved or copied with their workspace must use its connections, not the original's.
        let moved_along = Workspace::owning(runs_file).filter(|_| self.at_home);
        let workspace = moved_along.unwrap_or_else(|| Workspace::at(self.workspace));
        GraphSource::new(workspace, self.file, self.graphs)
    }
}

impl Note {
    /// Other programs keep notes of their own, which say nothing to the studio.
    pub(super) fn read(note: Option<&Payload>) -> Self {
        note.and_then(|note| note.parse().ok()).unwrap_or_default()
    }
}
