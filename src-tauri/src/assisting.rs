//! The commands that help with drawing and typing, and change no graph.

use superstep_studio::{
    CodePreview, Completions, Diagnostic, JsonText, MappingFields, NodeTrial, PortSide, WireFits,
};

use crate::commands::{Reply, Studio};

/// A graph as a Mermaid flowchart.
#[tauri::command]
#[specta::specta]
pub(crate) async fn graph_mermaid(studio: Studio<'_>, file: String) -> Reply<String> {
    studio.graph_mermaid(&file)
}

/// Where a wire that is dragged from a node's port can end.
#[tauri::command]
#[specta::specta]
pub(crate) async fn wire_fits(
    studio: Studio<'_>,
    file: String,
    node: String,
    side: PortSide,
) -> Reply<WireFits> {
    studio.wire_fits(&file, &node, side)
}

/// The fields that an edge can map.
#[tauri::command]
#[specta::specta]
pub(crate) async fn mapping_fields(
    studio: Studio<'_>,
    file: String,
    from: String,
    to: String,
) -> Reply<MappingFields> {
    studio.mapping_fields(&file, &from, &to)
}

/// What may be typed at the cursor in the field at `path`.
#[tauri::command]
#[specta::specta]
pub(crate) async fn complete(
    studio: Studio<'_>,
    file: String,
    path: Vec<String>,
    text: String,
    cursor: u32,
) -> Reply<Completions> {
    studio.complete(&file, &path, &text, cursor)
}

/// The mistakes in the text of the field at `path`.
#[tauri::command]
#[specta::specta]
pub(crate) async fn diagnose(
    studio: Studio<'_>,
    file: String,
    path: Vec<String>,
    text: String,
) -> Reply<Vec<Diagnostic>> {
    studio.diagnose(&file, &path, &text)
}

/// What the text of the field at `path` comes to on the last run's values.
#[tauri::command]
#[specta::specta]
pub(crate) async fn preview(
    studio: Studio<'_>,
    file: String,
    path: Vec<String>,
    text: String,
) -> Reply<CodePreview> {
    studio.preview(&file, &path, &text).await
}

/// A node's types, and its values when it last ran.
#[tauri::command]
#[specta::specta]
pub(crate) async fn node_trial(studio: Studio<'_>, file: String, node: String) -> Reply<NodeTrial> {
    studio.node_trial(&file, &node).await
}

/// Runs one node by itself, and returns the run's id.
#[tauri::command]
#[specta::specta]
pub(crate) async fn try_node(
    studio: Studio<'_>,
    file: String,
    node: String,
    input: JsonText,
) -> Reply<String> {
    studio.try_node(&file, &node, &input).await
}
