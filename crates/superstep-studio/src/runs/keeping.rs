//! Takes runs out of a database and puts them in: run files, deleting and pruning.

use std::path::Path;

use serde::{Deserialize, Serialize};
use specta::Type;
use specta_typescript::Number;
use superstep_core::ErrorKind;
use superstep_graph::journal::{self, Prune};
use superstep_graph::new_run_id;
use superstep_store::SqliteStore;

use super::{RunFilter, RunStatus, RunSummary, Runs};
use crate::Failure;

const MICROSECONDS_A_DAY: f64 = 86_400e6;

/// Which finished runs to remove. A run must meet every rule that is given.
#[derive(Clone, Debug, Default, Deserialize, Type)]
pub struct PruneRule {
    /// Those that have not changed for this long.
    #[specta(type = Option<Number>)]
    pub older_than_days: Option<f64>,
    /// All but this many of the newest.
    pub keep: Option<u32>,
}

/// What pruning took, or would take.
#[derive(Clone, Debug, Default, Serialize, Type)]
pub struct Pruned {
    /// How many runs.
    pub runs: u32,
    /// How many runs need an answer, and so stay whatever the rule.
    pub kept_waiting: u32,
    /// The disk space that came back; 0 in a dry run.
    #[specta(type = Number)]
    pub bytes: u64,
}

impl Runs {
    /// Writes one run as a file that needs nothing else to be opened.
    pub async fn save(&self, id: &str, file: &Path) -> Result<(), Failure> {
        Ok(SqliteStore::save(self.archive(id).await?, file).await?)
    }

    /// Adds the run in such a file, under a new id if its own is taken.
    pub async fn open_file(&self, file: &Path) -> Result<RunSummary, Failure> {
        file.metadata().map_err(|error| Failure::at(file, error))?;
        let store = self.created()?;
        let id = match store.import_run(file, None).await {
            Err(error) if error.kind() == ErrorKind::Refused => {
                store.import_run(file, Some(new_run_id())).await
            }
            imported => imported,
        };
        self.summary(&id?).await
    }

    /// Withdraws a waiting run's questions, so that it can be deleted. A resume asks them again.
    pub async fn abandon(&self, id: &str) -> Result<(), Failure> {
        if self.summary(id).await?.status == RunStatus::Waiting {
            journal::abandon(&*self.holding(id)?, id).await?;
        }
        Ok(())
    }

    /// Removes these runs, or none of them if one is running or needs an answer.
    pub async fn delete(&self, ids: &[String]) -> Result<(), Failure> {
        let Some(first) = ids.first() else { return Ok(()) };
        Ok(self.holding(first)?.delete(ids).await?)
    }

    /// Removes completed and failed runs by a rule.
    pub async fn prune(&self, rule: &PruneRule, dry_run: bool) -> Result<Pruned, Failure> {
        if rule.older_than_days.is_none() && rule.keep.is_none() {
            return Err(Failure::new("say how old the runs must be, or how many to keep"));
        }
        if rule.older_than_days.is_some_and(|days| days.is_nan() || days < 0.0) {
            return Err(Failure::new("the age in days must be a number, 0 or more"));
        }
        let Some(store) = self.existing()? else { return Ok(Pruned::default()) };
        let now = jiff::Timestamp::now().as_microsecond() as f64;
        let before = rule.older_than_days.map(|days| (now - days * MICROSECONDS_A_DAY) as u64);
        let (keep, size) = (rule.keep.unwrap_or(0).into(), self.size());
        let taken = store.prune(&Prune { before, keep, graph: None, dry_run }).await?;
        Ok(Pruned {
            runs: taken.len() as u32,
            kept_waiting: self
                .list(&RunFilter { limit: Some(0), ..RunFilter::default() })
                .await?
                .waiting,
            bytes: if dry_run { 0 } else { size.saturating_sub(self.size()) },
        })
    }

    /// What the database takes on disk, with its write-ahead log.
    fn size(&self) -> u64 {
        let mut log = self.file.clone().into_os_string();
        log.push("-wal");
        [&*self.file, log.as_ref()]
            .iter()
            .filter_map(|it| it.metadata().ok())
            .map(|it| it.len())
            .sum()
    }
}
