//! The commands that start, steer, edit and fork runs.

use superstep_studio::{
    Answer, Breakpoint, Difference, ForkOptions, ForkPreview, JsonText, Pace, RunEdit, Version,
    VersionCheck,
};

use crate::commands::{Reply, Studio};

/// Starts a graph as it is in the editor, and returns the run's id once it is accepted.
#[tauri::command]
#[specta::specta]
pub(crate) async fn start_run(
    studio: Studio<'_>,
    file: String,
    input: JsonText,
    breakpoints: Vec<Breakpoint>,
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
    breakpoints: Option<Vec<Breakpoint>>,
    pace: Pace,
    version: Version,
) -> Reply<()> {
    studio.resume_run(&run, &answers, breakpoints, pace, version).await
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

/// Replaces the breakpoints of a run that is running in this window.
#[tauri::command]
#[specta::specta]
pub(crate) async fn set_breakpoints(
    studio: Studio<'_>,
    run: String,
    breakpoints: Vec<Breakpoint>,
) -> Reply<()> {
    studio.set_breakpoints(&run, breakpoints).await
}

/// Fails, with the reason, if this could be no breakpoint's condition.
#[tauri::command]
#[specta::specta]
pub(crate) async fn check_condition(expression: String) -> Reply<()> {
    superstep_studio::check_condition(&expression)
}

/// Checks an edit against the run as it was after a step, or is now, and says what it changes.
#[tauri::command]
#[specta::specta]
pub(crate) async fn preview_edit(
    studio: Studio<'_>,
    run: String,
    step: Option<u32>,
    edit: RunEdit,
) -> Reply<Vec<Difference>> {
    studio.preview_edit(&run, step, edit).await
}

/// Records an edit in a run that is not running, without continuing it.
#[tauri::command]
#[specta::specta]
pub(crate) async fn edit_run(studio: Studio<'_>, run: String, edit: RunEdit) -> Reply<()> {
    studio.edit_run(&run, edit).await
}

/// Checks the graphs in the editor against a run as it was after a step, or is now.
#[tauri::command]
#[specta::specta]
pub(crate) async fn check_version(
    studio: Studio<'_>,
    run: String,
    step: Option<u32>,
) -> Reply<VersionCheck> {
    studio.check_version(&run, step).await
}

/// What a fork after a step would reuse and what it would send.
#[tauri::command]
#[specta::specta]
pub(crate) async fn preview_fork(
    studio: Studio<'_>,
    run: String,
    step: u32,
    options: ForkOptions,
) -> Reply<ForkPreview> {
    studio.preview_fork(&run, step, options).await
}

/// Forks a run after a step, and returns the fork's id. Any stepping pace leaves it paused there.
#[tauri::command]
#[specta::specta]
pub(crate) async fn fork_run(
    studio: Studio<'_>,
    run: String,
    step: u32,
    options: ForkOptions,
    breakpoints: Vec<Breakpoint>,
    pace: Pace,
) -> Reply<String> {
    studio.fork_run(&run, step, options, breakpoints, pace).await
}
