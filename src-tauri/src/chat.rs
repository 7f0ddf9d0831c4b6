//! The commands of the Chat panel.

use superstep_studio::{Breakpoint, ChatView, Sent, TurnView, Unfinished};
use tauri::ipc::Channel;

use crate::commands::{Reply, Studio, deliver};

/// Whether a graph can be chatted with, and its threads.
#[tauri::command]
#[specta::specta]
pub(crate) async fn open_chat(studio: Studio<'_>, file: String) -> Reply<ChatView> {
    studio.open_chat(&file).await
}

/// Starts the next turn of a thread, or with no `thread` the first of a new one.
#[tauri::command]
#[specta::specta]
pub(crate) async fn send_message(
    studio: Studio<'_>,
    file: String,
    thread: Option<String>,
    text: String,
    unfinished: Unfinished,
    breakpoints: Vec<Breakpoint>,
) -> Reply<Sent> {
    studio.send_message(&file, thread, &text, unfinished, breakpoints).await
}

/// Sends a thread's turns, then those that change, until another thread is watched.
#[tauri::command]
#[specta::specta]
pub(crate) async fn watch_thread(
    studio: Studio<'_>,
    thread: String,
    updates: Channel<Vec<TurnView>>,
) -> Reply<()> {
    studio.watch_thread(&thread, move |turns| deliver(&updates, turns)).await
}
