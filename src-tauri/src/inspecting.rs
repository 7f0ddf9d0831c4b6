//! The commands that look into one run. A `step` is a step's id, and null means now.

use superstep_studio::{Evaluated, JsonText, Moment, Outline, Place, Price, RunUpdate, Write};
use tauri::ipc::Channel;

use crate::commands::{Reply, Studio, deliver};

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

/// A value that was not sent with its run.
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

/// The graph at a place when a step ended; null if none had begun there.
#[tauri::command]
#[specta::specta]
pub(crate) async fn run_moment(
    studio: Studio<'_>,
    run: String,
    step: Option<u32>,
    place: Place,
) -> Reply<Option<Moment>> {
    studio.run_moment(&run, step, &place).await
}

/// Evaluates watch expressions in the graph at a place when a step ended.
#[tauri::command]
#[specta::specta]
pub(crate) async fn evaluate(
    studio: Studio<'_>,
    run: String,
    step: Option<u32>,
    place: Place,
    expressions: Vec<String>,
) -> Reply<Vec<Evaluated>> {
    studio.evaluate(&run, step, &place, &expressions).await
}

/// Each write to a state field, up to a step, oldest first.
#[tauri::command]
#[specta::specta]
pub(crate) async fn provenance(
    studio: Studio<'_>,
    run: String,
    step: Option<u32>,
    place: Place,
    field: Vec<String>,
) -> Reply<Vec<Write>> {
    studio.provenance(&run, step, &place, &field).await
}

/// The ids of the spans with this text in their names, errors or values.
#[tauri::command]
#[specta::specta]
pub(crate) async fn search_trace(studio: Studio<'_>, run: String, text: String) -> Reply<Vec<u32>> {
    studio.search_trace(&run, &text).await
}

/// The workspace's prices, then an empty one for each other model in the runs that are open.
#[tauri::command]
#[specta::specta]
pub(crate) async fn prices(studio: Studio<'_>) -> Reply<Vec<Price>> {
    studio.prices().await
}

/// Replaces the workspace's prices.
#[tauri::command]
#[specta::specta]
pub(crate) async fn save_prices(studio: Studio<'_>, prices: Vec<Price>) -> Reply<()> {
    studio.save_prices(prices).await
}
