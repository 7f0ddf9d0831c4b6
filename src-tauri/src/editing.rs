//! The commands that open, change and save graphs.

use superstep_studio::{Edit, GraphView, Keep, Kind};

use crate::commands::{Reply, Studio};

/// The kinds of node that can be added.
#[tauri::command]
#[specta::specta]
pub(crate) async fn node_kinds() -> Vec<Kind> {
    superstep_studio::kinds()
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
