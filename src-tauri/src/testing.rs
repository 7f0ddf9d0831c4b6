//! The commands for test cases, and for sending a trace.

use superstep_studio::{CaseResult, SavedCase, TestFileView};

use crate::commands::{Reply, Studio};

/// The workspace's test files and their cases.
#[tauri::command]
#[specta::specta]
pub(crate) async fn list_tests(studio: Studio<'_>) -> Reply<Vec<TestFileView>> {
    studio.list_tests()
}

/// Adds a run to its graph's test file. With a blank name, the case takes the run's id.
#[tauri::command]
#[specta::specta]
pub(crate) async fn save_as_test(
    studio: Studio<'_>,
    run: String,
    name: String,
    asserts: Vec<String>,
) -> Reply<SavedCase> {
    studio.save_as_test(&run, &name, asserts).await
}

/// Runs one case. With `live`, its models are really called.
#[tauri::command]
#[specta::specta]
pub(crate) async fn run_test(
    studio: Studio<'_>,
    file: String,
    name: String,
    live: bool,
) -> Reply<CaseResult> {
    studio.run_test(&file, &name, live).await
}

/// Replaces a case's assertions.
#[tauri::command]
#[specta::specta]
pub(crate) async fn set_test_asserts(
    studio: Studio<'_>,
    file: String,
    name: String,
    asserts: Vec<String>,
) -> Reply<()> {
    studio.set_test_asserts(&file, &name, asserts)
}

/// Removes a case from its file.
#[tauri::command]
#[specta::specta]
pub(crate) async fn delete_test(studio: Studio<'_>, file: String, name: String) -> Reply<()> {
    studio.delete_test(&file, &name)
}

/// Sends a run's trace to an OTLP/HTTP endpoint, and gives the number of spans.
#[tauri::command]
#[specta::specta]
pub(crate) async fn export_otlp(
    studio: Studio<'_>,
    run: String,
    endpoint: String,
    content: bool,
) -> Reply<u32> {
    studio.export_otlp(&run, &endpoint, content).await
}
