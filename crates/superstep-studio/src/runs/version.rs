//! Whether a run's graphs have changed since it pinned them, and whether it can go on with the new ones.

use serde::{Deserialize, Serialize};
use serde_json::json;
use specta::Type;
use superstep_core::Json;
use superstep_file::{Bundle, Document};

use super::drive::Loaded;
use super::{ForkPoint, Runs};
use crate::{Failure, GraphSource};

/// The parts of a graph file that no run reads.
const DECORATION: [&str; 4] = ["$schema", "layout", "notes", "samples"];

/// Which graphs a run goes on with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum Version {
    /// Those that it has run on so far.
    #[default]
    Pinned,
    /// Those in the workspace now.
    Current,
}

/// The current graphs against those that a run pinned.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Type)]
pub struct VersionCheck {
    /// Whether they differ in anything that a run reads.
    pub changed: bool,
    /// Why the run cannot go on with the current ones; empty if it can.
    pub incompatible: Vec<String>,
    /// What would be different if it did.
    pub warnings: Vec<String>,
}

impl Runs {
    /// A run's graphs as they are on disk now.
    pub async fn current_source(&self, id: &str) -> Result<GraphSource, Failure> {
        let pinned = self.source_of(id).await?;
        GraphSource::open(&pinned.workspace.graph_path(&pinned.file)?)
    }

    /// Checks the current graphs against a run as it is now, or as it was at a fork's point.
    pub async fn check_version(
        &self,
        id: &str,
        point: Option<&ForkPoint>,
        current: Result<GraphSource, Failure>,
    ) -> Result<VersionCheck, Failure> {
        let pinned = self.pinned(id).await?;
        let pinned = pinned.graphs_at(point.map_or(u64::MAX, |point| point.seq + 1));
        if current.as_ref().is_ok_and(|current| !differs(&current.bundle, pinned)) {
            return Ok(VersionCheck::default());
        }
        let mut check = VersionCheck { changed: true, ..VersionCheck::default() };
        let call = match current.and_then(Loaded::idle) {
            Ok(loaded) => loaded.call().record(self.holding(id)?, id),
            Err(failure) => {
                return Ok(VersionCheck { incompatible: vec![failure.message], ..check });
            }
        };
        for found in call.incompatibilities(point.map(ForkPoint::fork).as_ref()).await? {
            let list = if found.blocks { &mut check.incompatible } else { &mut check.warnings };
            list.push(found.message);
        }
        Ok(check)
    }
}

pub(super) fn differs(one: &Bundle, other: &Bundle) -> bool {
    essence(one) != essence(other)
}

/// A bundle without its files' names, which depend on where it was read from.
fn essence(graphs: &Bundle) -> Json {
    let mut stored = json!(graphs);
    let texts = stored["files"].as_object().into_iter().flat_map(|files| files.values());
    let documents = texts.map(|text| {
        let mut document =
            Document::parse("", text.as_str()?).ok()?.canonical().parse::<Json>().ok()?;
        document.as_object_mut()?.retain(|key, _| !DECORATION.contains(&key.as_str()));
        Some(document)
    });
    stored["files"] = json!(documents.collect::<Vec<_>>());
    stored["root"].take();
    stored
}
