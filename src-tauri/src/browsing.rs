//! The commands on many runs. A relative path is in the workspace.

use std::path::Path;

use superstep_studio::{Comparison, InboxItem, PruneRule, Pruned, RunFilter, RunList, RunSummary};

use crate::commands::{Reply, Studio};

/// The runs that a filter matches, newest first.
#[tauri::command]
#[specta::specta]
pub(crate) async fn list_runs(studio: Studio<'_>, filter: RunFilter) -> Reply<RunList> {
    studio.list_runs(&filter).await
}

/// All that runs are waiting for, the oldest run's first.
#[tauri::command]
#[specta::specta]
pub(crate) async fn inbox(studio: Studio<'_>) -> Reply<Vec<InboxItem>> {
    studio.inbox().await
}

/// A run's whole tree of forks, oldest first.
#[tauri::command]
#[specta::specta]
pub(crate) async fn run_family(studio: Studio<'_>, run: String) -> Reply<Vec<RunSummary>> {
    studio.run_family(&run).await
}

/// How two runs differ.
#[tauri::command]
#[specta::specta]
pub(crate) async fn compare_runs(studio: Studio<'_>, a: String, b: String) -> Reply<Comparison> {
    studio.compare_runs(&a, &b).await
}

/// Writes a run as one file, and returns that file's full path.
#[tauri::command]
#[specta::specta]
pub(crate) async fn save_run_file(studio: Studio<'_>, run: String, path: String) -> Reply<String> {
    studio.save_run_file(&run, Path::new(&path)).await
}

/// Adds the run in such a file to the workspace's runs.
#[tauri::command]
#[specta::specta]
pub(crate) async fn open_run_file(studio: Studio<'_>, path: String) -> Reply<RunSummary> {
    studio.open_run_file(Path::new(&path)).await
}

/// Lists and follows the runs of any program's database; with null, the workspace's again.
#[tauri::command]
#[specta::specta]
pub(crate) async fn open_database(studio: Studio<'_>, path: Option<String>) -> Reply<()> {
    studio.open_database(path.as_deref().map(Path::new)).await
}

/// Lists and follows a server's runs. An empty token is looked for in the keychain and the environment.
#[tauri::command]
#[specta::specta]
pub(crate) async fn connect_server(
    studio: Studio<'_>,
    address: String,
    token: String,
    remember: bool,
) -> Reply<()> {
    studio.connect_server(&address, &token, remember).await
}

/// Removes these runs, or none of them if one is running or needs an answer.
#[tauri::command]
#[specta::specta]
pub(crate) async fn delete_runs(studio: Studio<'_>, runs: Vec<String>) -> Reply<()> {
    studio.delete_runs(&runs).await
}

/// Removes completed and failed runs by a rule, or says how many that would be.
#[tauri::command]
#[specta::specta]
pub(crate) async fn prune_runs(
    studio: Studio<'_>,
    rule: PruneRule,
    dry_run: bool,
) -> Reply<Pruned> {
    studio.prune_runs(&rule, dry_run).await
}
