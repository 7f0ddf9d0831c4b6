//! Runs: finding and reading them here, starting and resuming them in `drive`.
//!
//! A [`Timeline`] folds a journal into steps and spans. What needs a state or the values on edges
//! replays a stretch of the journal from a stored snapshot.

mod branches;
mod breaker;
mod breakpoints;
mod compare;
mod definition;
mod difference;
mod divergence;
mod drive;
mod driver;
mod edits;
mod elsewhere;
mod fork;
mod held;
mod interrupts;
mod keeping;
mod ledger;
mod listing;
mod locate;
mod moment;
mod paths;
mod pinned;
mod prices;
mod progress;
mod provenance;
mod replay;
mod routes;
mod search;
mod served;
mod sketch;
mod steps;
mod timeline;
mod trace;
mod tracked;
mod values;
mod variables;
mod version;
mod view;
mod visit;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Serialize;
use superstep_core::Json;
use superstep_graph::Store;
use superstep_graph::journal::{self, Entry, Status};
use superstep_store::SqliteStore;

pub use self::branches::{BranchCase, BranchView, CaseOutcome, Reading};
pub(crate) use self::breaker::Breaker;
pub use self::breakpoints::{Breakpoint, check_condition};
pub use self::compare::{Comparison, StepNodes, StepPair, Totals};
use self::definition::Definition;
pub use self::difference::Difference;
pub use self::divergence::Divergence;
pub use self::drive::{Continuation, Start};
pub use self::driver::{Driver, Pace};
pub use self::edits::{CheckedEdit, Patches, PlacedEdit, RunEdit};
use self::elsewhere::Elsewhere;
pub use self::fork::{DryRun, EffectFate, ForeseenEffect, ForkPoint, ForkPreview, Forking};
pub use self::held::{Held, HeldStatus};
pub use self::keeping::{PruneRule, Pruned};
pub use self::listing::{InboxItem, RunFilter, RunList};
pub use self::moment::{EdgeValue, Moment};
pub use self::paths::Place;
pub use self::prices::{Price, Prices, Usage};
pub use self::progress::{Happening, News, Progress};
pub use self::provenance::{Write, WriteKind, Writer};
pub(crate) use self::replay::Replay;
pub use self::served::{Keeping, Served};
pub use self::timeline::Timeline;
pub use self::variables::Evaluated;
pub use self::version::{Version, VersionCheck};
pub use self::view::*;
use crate::{Failure, Workspace};

/// A journal is read this many entries at a time, so that a long one is never held whole.
const PAGE: u64 = 4096;

/// A database of runs. Its file is only made when the first run starts.
pub struct Runs {
    file: PathBuf,
    store: Mutex<Option<Arc<SqliteStore>>>,
    /// Set if the runs are not in `file`, which then only says whose connections they use.
    elsewhere: Option<Elsewhere>,
    last_definition: Mutex<Option<Arc<Definition>>>,
}

/// The entries that a reader has yet to see.
pub(crate) struct Unread {
    entries: Vec<Entry>,
    crashed_after: Option<u64>,
    /// Whether the database has more after these.
    pub has_more: bool,
}

impl Runs {
    /// The runs in a database file.
    pub fn at(file: &Path) -> Self {
        let full = dunce::canonicalize(file).or_else(|_| std::path::absolute(file));
        let file = full.unwrap_or_else(|_| file.to_owned());
        Self { file, store: Mutex::default(), elsewhere: None, last_definition: Mutex::default() }
    }

    /// The runs in a database file that must exist, or in a workspace folder's.
    pub fn open(path: &Path) -> Result<Self, Failure> {
        let runs =
            if path.is_dir() { Self::of(&Workspace::at(path.into())) } else { Self::at(path) };
        // Opening would make a database of a file that is missing or empty.
        if runs.file.metadata().map_err(|error| Failure::at(&runs.file, error))?.len() == 0 {
            return Err(Failure::at(&runs.file, "this file is empty, and holds no runs"));
        }
        runs.existing().map(drop)?;
        Ok(runs)
    }

    /// A workspace's runs.
    pub fn of(workspace: &Workspace) -> Self {
        Self::at(&workspace.runs_file())
    }

    /// The database's full path, or its server's address.
    pub fn file(&self) -> &Path {
        self.server().map_or(&*self.file, |server| Path::new(server.url()))
    }

    /// Reads a whole run.
    pub async fn timeline(&self, id: &str) -> Result<Timeline, Failure> {
        let mut timeline = self.unread_timeline(id).await?;
        loop {
            self.unread(id, timeline.seq()).await?.feed(&mut timeline);
            if !timeline.is_behind() {
                return Ok(timeline);
            }
        }
    }

    /// A run of which no entry has been read yet.
    pub(crate) async fn unread_timeline(&self, id: &str) -> Result<Timeline, Failure> {
        let store = self.holding(id)?;
        let (summary, record) = (store.summary(id).await?, store.record(id).await?);
        Ok(Timeline::new((&summary).into(), summary.last_seq, &record))
    }

    /// A run's root state as it is now; null if it has none.
    pub async fn state(&self, id: &str) -> Result<Json, Failure> {
        let checkpoint = self.holding(id)?.checkpoint(id, u64::MAX).await?;
        Ok(checkpoint.state().cloned().unwrap_or_default())
    }

    /// The last entry that has reached the database.
    pub(crate) async fn last_seq(&self, id: &str) -> Result<u64, Failure> {
        Ok(self.holding(id)?.summary(id).await?.last_seq)
    }

    /// The next page of a journal.
    pub(crate) async fn unread(&self, id: &str, after: u64) -> Result<Unread, Failure> {
        let store = self.holding(id)?;
        let summary = store.summary(id).await?;
        let up_to = summary.last_seq.min(after + PAGE);
        let entries = store.entries(id, after, up_to).await?;
        if (entries.len() as u64) < up_to.saturating_sub(after) {
            return Err(Failure::at(&self.file, format!("entries of run `{id}` are missing")));
        }
        Ok(Unread {
            entries,
            crashed_after: (summary.status == Status::Crashed).then_some(summary.last_seq),
            has_more: up_to < summary.last_seq,
        })
    }

    /// The store, unless no run has ever been started.
    pub(crate) fn existing(&self) -> Result<Option<Arc<dyn Store>>, Failure> {
        match &self.elsewhere {
            Some(elsewhere) => Ok(Some(elsewhere.store())),
            None => Ok(self.existing_file()?.map(|store| store as Arc<dyn Store>)),
        }
    }

    fn existing_file(&self) -> Result<Option<Arc<SqliteStore>>, Failure> {
        // Someone may have deleted it, and a new one must not be confused with it.
        self.store.lock().take_if(|store| !store.is_in_place());
        if !self.file.exists() {
            return Ok(None);
        }
        self.opened().map(Some)
    }

    pub(crate) fn holding(&self, id: &str) -> Result<Arc<dyn Store>, Failure> {
        self.existing()?.ok_or_else(|| journal::RunSummary::unknown(id).into())
    }

    /// The store in its file, made if need be.
    fn created(&self) -> Result<Arc<SqliteStore>, Failure> {
        if let Some(workspace) = Workspace::owning(&self.file) {
            workspace.make_private_folder()?;
        }
        self.existing_file()?.map_or_else(|| self.opened(), Ok)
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

/// Milliseconds to the journal's precision, which a difference of floats blurs.
fn rounded(milliseconds: f64) -> f64 {
    (milliseconds * 1e3).round() / 1e3
}

/// The name that serde gives a plain variant.
fn word(variant: impl Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().to_owned()
}
