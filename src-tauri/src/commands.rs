//! Every command is `async`, which keeps it off the thread that paints the window.

use std::path::Path;

use superstep_studio::{
    Answer, Edit, ExportedFile, Failure, GraphView, JsonText, Keep, Kind, Notice, Outline, Pace,
    RunSummary, RunUpdate, WorkspaceView,
};
use tauri::ipc::{Channel, IpcResponse};
use tauri_plugin_dialog::DialogExt;

pub(crate) type Studio<'a> = tauri::State<'a, superstep_studio::Studio>;
pub(crate) type Reply<T> = Result<T, Failure>;

fn deliver<T: IpcResponse>(channel: &Channel<T>, message: T) {
    if let Err(error) = channel.send(message) {
        tracing::debug!(%error, "the window is no longer listening");
    }
}

/// Asks for a folder with the system's dialog; null if the user cancels.
#[tauri::command]
#[specta::specta]
pub(crate) async fn pick_folder(app: tauri::AppHandle, title: String) -> Option<String> {
    let dialog = app.dialog().file().set_title(title);
    let picked = tauri::async_runtime::spawn_blocking(|| dialog.blocking_pick_folder());
    Some(picked.await.ok()??.into_path().ok()?.display().to_string())
}

/// The kinds of node that can be added.
#[tauri::command]
#[specta::specta]
pub(crate) async fn node_kinds() -> Vec<Kind> {
    superstep_studio::kinds()
}

/// Sends changes to the workspace, its graphs and its runs. Call it once, first.
#[tauri::command]
#[specta::specta]
pub(crate) async fn subscribe(studio: Studio<'_>, notices: Channel<Notice>) -> Reply<()> {
    studio.subscribe(move |notice| deliver(&notices, notice));
    Ok(())
}

/// Opens the app's argument, else the last workspace, else a copy of the examples.
#[tauri::command]
#[specta::specta]
pub(crate) async fn launch(studio: Studio<'_>) -> Reply<WorkspaceView> {
    studio.launch()
}

/// Opens a folder. Unsaved edits in the previous one are dropped.
#[tauri::command]
#[specta::specta]
pub(crate) async fn open_workspace(studio: Studio<'_>, folder: String) -> Reply<WorkspaceView> {
    studio.open_workspace(Path::new(&folder))
}

/// Opens the user's copy of the examples.
#[tauri::command]
#[specta::specta]
pub(crate) async fn open_examples(studio: Studio<'_>) -> Reply<WorkspaceView> {
    studio.open_examples()
}

/// Opens a graph in the editor.
#[tauri::command]
#[specta::specta]
pub(crate) async fn open_graph(studio: Studio<'_>, file: String) -> Reply<GraphView> {
    studio.open_graph(&file)
}

/// Writes a blank `NAME.graph.json` and opens it.
#[tauri::command]
#[specta::specta]
pub(crate) async fn create_graph(studio: Studio<'_>, name: String) -> Reply<GraphView> {
    studio.create_graph(&name)
}

/// Applies all the edits or none, as one undo step.
#[tauri::command]
#[specta::specta]
pub(crate) async fn edit_graph(
    studio: Studio<'_>,
    file: String,
    edits: Vec<Edit>,
) -> Reply<GraphView> {
    studio.edit_graph(&file, &edits)
}

/// Takes back the last edit or reload.
#[tauri::command]
#[specta::specta]
pub(crate) async fn undo(studio: Studio<'_>, file: String) -> Reply<GraphView> {
    studio.undo(&file)
}

/// Makes an undone edit again.
#[tauri::command]
#[specta::specta]
pub(crate) async fn redo(studio: Studio<'_>, file: String) -> Reply<GraphView> {
    studio.redo(&file)
}

/// Saves a graph. Refused while it is in conflict with its file.
#[tauri::command]
#[specta::specta]
pub(crate) async fn save_graph(studio: Studio<'_>, file: String) -> Reply<GraphView> {
    studio.save_graph(&file)
}

/// Settles a conflict between unsaved edits and a change on disk.
#[tauri::command]
#[specta::specta]
pub(crate) async fn resolve_conflict(
    studio: Studio<'_>,
    file: String,
    keep: Keep,
) -> Reply<GraphView> {
    studio.resolve_conflict(&file, keep)
}

/// The files that an export would write.
#[tauri::command]
#[specta::specta]
pub(crate) async fn preview_export(studio: Studio<'_>, file: String) -> Reply<Vec<ExportedFile>> {
    studio.preview_export(&file)
}

/// Writes a Rust crate and returns its folder's full path.
#[tauri::command]
#[specta::specta]
pub(crate) async fn export_graph(
    studio: Studio<'_>,
    file: String,
    folder: String,
) -> Reply<String> {
    studio.export_graph(&file, Path::new(&folder))
}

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
