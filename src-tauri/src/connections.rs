//! The commands for connections and trust. None of them returns a secret.

use superstep_studio::{Access, ConnectionDraft, ConnectionSort, Consent, Section, ServedTool};

use crate::commands::{Reply, Studio};

/// The sorts of connection that can be added.
#[tauri::command]
#[specta::specta]
pub(crate) async fn connection_sorts() -> Vec<ConnectionSort> {
    superstep_studio::connection_sorts()
}

/// Fails, with the reason, if there is no keychain.
#[tauri::command]
#[specta::specta]
pub(crate) async fn check_keychain() -> Reply<()> {
    superstep_studio::check_keychain().await
}

/// Puts a key in the system's keychain.
#[tauri::command]
#[specta::specta]
pub(crate) async fn store_key(name: String, value: String) -> Reply<()> {
    superstep_studio::store_key(&name, value).await
}

/// Writes one entry of `superstep.json`.
#[tauri::command]
#[specta::specta]
pub(crate) async fn save_connection(
    studio: Studio<'_>,
    draft: ConnectionDraft,
    is_new: bool,
) -> Reply<()> {
    studio.save_connection(&draft, is_new)
}

/// Takes one entry out of `superstep.json`.
#[tauri::command]
#[specta::specta]
pub(crate) async fn remove_connection(
    studio: Studio<'_>,
    section: Section,
    name: String,
) -> Reply<()> {
    studio.remove_connection(section, &name)
}

/// Tries a connection, and says in one line what answered.
#[tauri::command]
#[specta::specta]
pub(crate) async fn test_connection(studio: Studio<'_>, draft: ConnectionDraft) -> Reply<String> {
    studio.test_connection(&draft).await
}

/// The models that a connection's server offers.
#[tauri::command]
#[specta::specta]
pub(crate) async fn list_models(studio: Studio<'_>, draft: ConnectionDraft) -> Reply<Vec<String>> {
    studio.list_models(&draft).await
}

/// The tools of an MCP server.
#[tauri::command]
#[specta::specta]
pub(crate) async fn list_tools(studio: Studio<'_>, name: String) -> Reply<Vec<ServedTool>> {
    studio.list_tools(&name).await
}

/// Empties a seeded database and runs its seed script again.
#[tauri::command]
#[specta::specta]
pub(crate) async fn reset_database(studio: Studio<'_>, name: String) -> Reply<()> {
    studio.reset_database(&name).await
}

/// Records the user's agreement to the `consent` of a failure.
#[tauri::command]
#[specta::specta]
pub(crate) async fn agree(studio: Studio<'_>, shown: Consent) -> Reply<()> {
    studio.agree(shown)
}

/// All that the user has allowed this workspace to reach.
#[tauri::command]
#[specta::specta]
pub(crate) async fn agreed(studio: Studio<'_>) -> Reply<Vec<Access>> {
    studio.agreed()
}

/// Takes back all that the user has allowed this workspace.
#[tauri::command]
#[specta::specta]
pub(crate) async fn withdraw_agreement(studio: Studio<'_>) -> Reply<()> {
    studio.withdraw_agreement()
}
