//! The commands that turn a graph into a Rust crate.

use std::path::Path;

use superstep_studio::{BuildEvent, Choices, ExportReport, Generated};
use tauri::ipc::Channel;

use crate::commands::{Reply, Studio, deliver};

/// The files that an export would write, and the expressions that stay Jinja.
#[tauri::command]
#[specta::specta]
pub(crate) async fn preview_export(studio: Studio<'_>, file: String) -> Reply<Generated> {
    studio.preview_export(&file)
}

/// Writes a Rust crate, unless that would overwrite an edit.
#[tauri::command]
#[specta::specta]
pub(crate) async fn export_graph(
    studio: Studio<'_>,
    file: String,
    folder: String,
    choices: Choices,
) -> Reply<ExportReport> {
    studio.export_graph(&file, Path::new(&folder), &choices)
}

/// Builds and tests an exported crate. The last event is `ended`.
#[tauri::command]
#[specta::specta]
pub(crate) async fn build_export(
    studio: Studio<'_>,
    folder: String,
    events: Channel<BuildEvent>,
) -> Reply<()> {
    studio.build_export(Path::new(&folder), |event| deliver(&events, event)).await
}

/// Ends the build that is running.
#[tauri::command]
#[specta::specta]
pub(crate) async fn stop_build(studio: Studio<'_>) -> Reply<()> {
    studio.stop_build()
}
