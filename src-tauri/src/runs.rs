//! The commands that drive runs and look into them.

use superstep_studio::{Answer, JsonText, Outline, Pace, RunSummary, RunUpdate};
use tauri::ipc::Channel;

use crate::commands::{Reply, Studio, deliver};

/// The workspace's runs, newest first.
#[tauri::command]
#[specta::specta]
pub(crate) async fn list_runs(studio: Studio<'_>) -> Reply<Vec<RunSummary>> {
    studio.list_runs().await
}

/// Starts a graph as it is in the editor, and returns the run's id once it is accepted.
#[tauri::command]
#[specta::specta]
pub(crate) async fn start_run(
    studio: Studio<'_>,
    file: String,
    input: JsonText,
    breakpoints: Vec<String>,
    pace: Pace,
) -> Reply<String> {
    studio.start_run(&file, &input, breakpoints, pace).await
}

/// Continues a run. Null breakpoints keep the run's own.
#[tauri::command]
#[specta::specta]
pub(crate) async fn resume_run(
    studio: Studio<'_>,
    run: String,
    answers: Vec<Answer>,
    breakpoints: Option<Vec<String>>,
    pace: Pace,
) -> Reply<()> {
    studio.resume_run(&run, &answers, breakpoints, pace).await
}

/// Replaces the root state of a paused run, which stays paused.
#[tauri::command]
#[specta::specta]
pub(crate) async fn edit_state(studio: Studio<'_>, run: String, state: JsonText) -> Reply<()> {
    studio.edit_state(&run, &state).await
}

/// Pauses a run once its running nodes finish.
#[tauri::command]
#[specta::specta]
pub(crate) async fn pause_run(studio: Studio<'_>, run: String) -> Reply<()> {
    studio.pause_run(&run).await
}

/// Abandons a run's running nodes. It can still be resumed.
#[tauri::command]
#[specta::specta]
pub(crate) async fn stop_run(studio: Studio<'_>, run: String) -> Reply<()> {
    studio.stop_run(&run).await
}

/// Sends a run whole, then its changes, until another run is watched.
#[tauri::command]
#[specta::specta]
pub(crate) async fn watch_run(
    studio: Studio<'_>,
    run: String,
    updates: Channel<RunUpdate>,
) -> Reply<()> {
    studio.watch_run(&run, move |update| deliver(&updates, update)).await
}

/// A value that was too large to send with its run.
#[tauri::command]
#[specta::specta]
pub(crate) async fn run_value(studio: Studio<'_>, run: String, key: u32) -> Reply<JsonText> {
    studio.run_value(&run, key).await
}

/// The state of a step's graph after that step; with no step, the root state now.
#[tauri::command]
#[specta::specta]
pub(crate) async fn run_state(
    studio: Studio<'_>,
    run: String,
    step: Option<u32>,
) -> Reply<JsonText> {
    studio.run_state(&run, step).await
}

/// The graph that a run pinned, at a node path; `""` is the root.
#[tauri::command]
#[specta::specta]
pub(crate) async fn run_graph(
    studio: Studio<'_>,
    run: String,
    path: String,
) -> Reply<Option<Outline>> {
    studio.run_graph(&run, &path).await
}
