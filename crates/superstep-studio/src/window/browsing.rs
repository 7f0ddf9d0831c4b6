//! The window's commands on many runs. A relative path is in the workspace.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Reply, Studio};
use crate::{Comparison, InboxItem, PruneRule, Pruned, RunFilter, RunList, RunSummary, Runs};

impl Studio {
    /// The runs that a filter matches, newest first.
    pub async fn list_runs(&self, filter: &RunFilter) -> Reply<RunList> {
        let (runs, own) = (self.shown_runs()?, Arc::clone(&self.session()?.debugger.runs));
        let database = (runs.file() != own.file()).then(|| runs.file().display().to_string());
        Ok(RunList { database, ..runs.list(filter).await? })
    }

    /// All that runs are waiting for, the oldest run's first.
    pub async fn inbox(&self) -> Reply<Vec<InboxItem>> {
        self.shown_runs()?.inbox().await
    }

    /// A run's whole tree of forks, oldest first.
    pub async fn run_family(&self, run: &str) -> Reply<Vec<RunSummary>> {
        self.shown_runs()?.family(run).await
    }

    /// How two runs differ.
    pub async fn compare_runs(&self, a: &str, b: &str) -> Reply<Comparison> {
        let debugger = &self.session()?.debugger;
        debugger.shown().compare([a, b], &debugger.prices()).await
    }

    /// Writes a run as one file, and returns that file's full path.
    pub async fn save_run_file(&self, run: &str, path: &Path) -> Reply<String> {
        let file = self.full_path(path)?;
        self.shown_runs()?.save(run, &file).await?;
        Ok(file.display().to_string())
    }

    /// Adds the run in such a file to the workspace's runs, which are then listed.
    pub async fn open_run_file(&self, path: &Path) -> Reply<RunSummary> {
        let debugger = &self.session()?.debugger;
        let run = debugger.runs.open_file(&self.full_path(path)?).await?;
        debugger.show(None);
        Ok(run)
    }

    /// Lists and follows the runs of any program's database; with `None`, the workspace's again.
    pub async fn open_database(&self, path: Option<&Path>) -> Reply<()> {
        let other = path.map(|path| Runs::open(&self.full_path(path)?)).transpose()?;
        self.session()?.debugger.show(other);
        Ok(())
    }

    /// Removes these runs, or none of them if one is running or needs an answer.
    pub async fn delete_runs(&self, runs: &[String]) -> Reply<()> {
        self.shown_runs()?.delete(runs).await?;
        self.session()?.debugger.forget_removed().await;
        Ok(())
    }

    /// Removes completed and failed runs by a rule, or says how many that would be.
    pub async fn prune_runs(&self, rule: &PruneRule, dry_run: bool) -> Reply<Pruned> {
        let pruned = self.shown_runs()?.prune(rule, dry_run).await?;
        self.session()?.debugger.forget_removed().await;
        Ok(pruned)
    }

    fn shown_runs(&self) -> Reply<Arc<Runs>> {
        Ok(self.session()?.debugger.shown())
    }

    fn full_path(&self, path: &Path) -> Reply<PathBuf> {
        Ok(self.session()?.workspace.folder().join(path))
    }
}
