//! The commands that turn a graph into a Rust crate.

use std::path::Path;

use superstep_studio::ExportedFile;

use crate::commands::{Reply, Studio};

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
