//! Runs: finding and reading them here, starting and resuming them in `drive`.

mod drive;
mod interrupts;
mod ledger;
mod listing;
mod locate;
mod paths;
mod pinned;
mod progress;
mod sketch;
mod steps;
mod timeline;
mod trace;
mod tracked;
mod values;
mod view;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use superstep_core::{Address, Json};
use superstep_file::Outline;
use superstep_graph::Store;
use superstep_graph::journal::{self, Entry, Status};
use superstep_store::SqliteStore;

pub use self::drive::{Continuation, Driver, Pace, Start};
use self::listing::Known;
use self::pinned::Pinned;
pub use self::progress::{Happening, News, Progress};
pub use self::timeline::Timeline;
pub use self::view::*;
use crate::{Failure, Workspace};

/// A database of runs. Its file is only made when the first run starts.
pub struct Runs {
    file: PathBuf,
    store: Mutex<Option<Arc<SqliteStore>>>,
    known: Mutex<Known>,
}

/// The entries that a reader has yet to see.
pub(crate) struct Unread {
    entries: Vec<Entry>,
    crashed_after: Option<u64>,
}

impl Runs {
    /// The runs in a database file.
    pub fn at(file: &Path) -> Self {
        let full = dunce::canonicalize(file).or_else(|_| std::path::absolute(file));
        let file = full.unwrap_or_else(|_| file.to_owned());
        Self { file, store: Mutex::default(), known: Mutex::default() }
    }

    /// A workspace's runs.
    pub fn of(workspace: &Workspace) -> Self {
        Self::at(&workspace.runs_file())
    }

    /// The database's full path.
    pub fn file(&self) -> &Path {
        &self.file
    }

    /// Reads a whole run.
    pub async fn timeline(&self, id: &str) -> Result<Timeline, Failure> {
        let mut timeline = Timeline::new(&self.holding(id)?.record(id).await?);
        self.unread(id, 0).await?.feed(&mut timeline);
        Ok(timeline)
    }

    /// A run's root state as it is now; null if it has none.
    pub async fn state(&self, id: &str) -> Result<Json, Failure> {
        self.state_at(id, &Address::root(), u64::MAX).await
    }

    pub(crate) async fn state_at(
        &self,
        id: &str,
        graph: &Address,
        seq: u64,
    ) -> Result<Json, Failure> {
        let mut checkpoint = self.holding(id)?.checkpoint(id, seq).await?;
        Ok(checkpoint.graphs.remove(graph).and_then(|graph| graph.state).unwrap_or_default())
    }

    /// The last entry that has reached the database.
    pub(crate) async fn last_seq(&self, id: &str) -> Result<u64, Failure> {
        Ok(self.holding(id)?.summary(id).await?.last_seq)
    }

    pub(crate) async fn unread(&self, id: &str, after: u64) -> Result<Unread, Failure> {
        let store = self.holding(id)?;
        let summary = store.summary(id).await?;
        Ok(Unread {
            entries: store.entries(id, after, summary.last_seq).await?,
            crashed_after: (summary.status == Status::Crashed).then_some(summary.last_seq),
        })
    }

    /// The graph that a run pinned, at a node path; `""` is the root.
    pub async fn outline(&self, id: &str, path: &str) -> Result<Option<Outline>, Failure> {
        let record = self.holding(id)?.record(id).await?;
        let source = Pinned::of(&record).map(|pinned| pinned.into_source(&self.file));
        let drawn = source.and_then(|it| it.bundle.outline(it.bundle.graph_at(path)?));
        // An agent's loop, like a graph written in Rust, has no file.
        Ok(drawn.or(sketch::outline(&record.shape.parse()?, path)))
    }

    /// The store, unless no run has ever been started.
    fn existing(&self) -> Result<Option<Arc<SqliteStore>>, Failure> {
        if !self.file.exists() {
            // Someone may have deleted it, and a new one must not be confused with it.
            *self.store.lock() = None;
            return Ok(None);
        }
        self.opened().map(Some)
    }

    fn holding(&self, id: &str) -> Result<Arc<SqliteStore>, Failure> {
        self.existing()?.ok_or_else(|| journal::RunSummary::unknown(id).into())
    }

    /// The store, made if need be.
    fn created(&self) -> Result<Arc<SqliteStore>, Failure> {
        if let Some(workspace) = Workspace::owning(&self.file) {
            workspace.make_private_folder()?;
        }
        self.existing()?.map_or_else(|| self.opened(), Ok)
    }

    fn opened(&self) -> Result<Arc<SqliteStore>, Failure> {
        let mut slot = self.store.lock();
        let store = slot.clone().map_or_else(|| SqliteStore::open(&self.file).map(Arc::new), Ok)?;
        Ok(Arc::clone(slot.insert(store)))
    }
}

impl Unread {
    pub(crate) fn feed(self, timeline: &mut Timeline) {
        self.entries.iter().for_each(|entry| timeline.apply(entry));
        if let Some(seq) = self.crashed_after {
            timeline.crashed_after(seq);
        }
    }
}

/// The journal counts in microseconds.
fn milliseconds(at: u64) -> f64 {
    at as f64 / 1e3
}
