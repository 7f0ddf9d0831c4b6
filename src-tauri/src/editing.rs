//! The commands that open, change and save graphs.

use superstep_studio::{
    Edit, ExampleGraph, GraphView, JsonText, Keep, Kind, Leftover, Rename, Section, Selected,
};

use crate::commands::{Reply, Studio};

/// The kinds of node that can be added.
#[tauri::command]
#[specta::specta]
pub(crate) async fn node_kinds() -> Vec<Kind> {
    superstep_studio::kinds()
}

/// The graphs that a new one can start from.
#[tauri::command]
#[specta::specta]
pub(crate) async fn example_graphs() -> Vec<ExampleGraph> {
    superstep_studio::example_graphs()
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

/// Writes a copy of an example, with what it needs, and opens it.
#[tauri::command]
#[specta::specta]
pub(crate) async fn create_from_example(
    studio: Studio<'_>,
    name: String,
    example: String,
) -> Reply<GraphView> {
    studio.create_from_example(&name, &example)
}

/// Writes a copy of a graph and opens it.
#[tauri::command]
#[specta::specta]
pub(crate) async fn duplicate_graph(studio: Studio<'_>, file: String) -> Reply<GraphView> {
    studio.duplicate_graph(&file)
}

/// Moves a graph to the workspace's trash, and returns the graphs that used it.
#[tauri::command]
#[specta::specta]
pub(crate) async fn delete_graph(studio: Studio<'_>, file: String) -> Reply<Vec<Leftover>> {
    studio.delete_graph(&file)
}

/// Brings a deleted graph back.
#[tauri::command]
#[specta::specta]
pub(crate) async fn restore_graph(studio: Studio<'_>, file: String) -> Reply<GraphView> {
    studio.restore_graph(&file)
}

/// The deleted graphs that can be brought back.
#[tauri::command]
#[specta::specta]
pub(crate) async fn deleted_graphs(studio: Studio<'_>) -> Reply<Vec<String>> {
    studio.deleted_graphs()
}

/// Keeps the edit that a field would make if it were left now; null once it has been left.
#[tauri::command]
#[specta::specta]
pub(crate) async fn note_typing(
    studio: Studio<'_>,
    file: String,
    typing: Option<Edit>,
) -> Reply<()> {
    studio.note_typing(&file, typing)
}

/// Renames a node, type, field or the graph in every file, as one undo step.
#[tauri::command]
#[specta::specta]
pub(crate) async fn rename(studio: Studio<'_>, file: String, what: Rename) -> Reply<GraphView> {
    studio.rename(&file, &what)
}

/// Renames a connection, also in the graphs that name it.
#[tauri::command]
#[specta::specta]
pub(crate) async fn rename_connection(
    studio: Studio<'_>,
    section: Section,
    name: String,
    to: String,
) -> Reply<Vec<Leftover>> {
    studio.rename_connection(section, &name, &to)
}

/// Moves nodes to a new graph, and runs that in their place.
#[tauri::command]
#[specta::specta]
pub(crate) async fn extract_subgraph(
    studio: Studio<'_>,
    file: String,
    nodes: Vec<String>,
    name: String,
) -> Reply<GraphView> {
    studio.extract_subgraph(&file, &nodes, &name)
}

/// The selection as text for the clipboard.
#[tauri::command]
#[specta::specta]
pub(crate) async fn copy_selection(
    studio: Studio<'_>,
    file: String,
    selection: Selected,
) -> Reply<String> {
    studio.copy_selection(&file, &selection)
}

/// Pins a node's output for the window's runs; null unpins it.
#[tauri::command]
#[specta::specta]
pub(crate) async fn pin_node(
    studio: Studio<'_>,
    file: String,
    node: String,
    output: Option<JsonText>,
) -> Reply<GraphView> {
    studio.pin_node(&file, &node, output.as_ref())
}
