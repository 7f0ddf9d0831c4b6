//! Every command is `async`, which keeps it off the thread that paints the window.

use std::path::Path;

use superstep_studio::{Failure, Notice, WorkspaceView};
use tauri::ipc::{Channel, IpcResponse};
use tauri_plugin_dialog::DialogExt;

pub(crate) type Studio<'a> = tauri::State<'a, superstep_studio::Studio>;
pub(crate) type Reply<T> = Result<T, Failure>;

pub(crate) fn deliver<T: IpcResponse>(channel: &Channel<T>, message: T) {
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

/// Asks for a file to open, or given a name to suggest, for one to write; null if the user cancels.
#[tauri::command]
#[specta::specta]
pub(crate) async fn pick_file(
    app: tauri::AppHandle,
    title: String,
    save_as: Option<String>,
) -> Option<String> {
    let dialog = app.dialog().file().set_title(title);
    let picked = tauri::async_runtime::spawn_blocking(|| match save_as {
        Some(name) => dialog.set_file_name(name).blocking_save_file(),
        None => dialog.blocking_pick_file(),
    });
    Some(picked.await.ok()??.into_path().ok()?.display().to_string())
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
