//! The Superstep window: Tauri commands over [`superstep_studio::Studio`], and nothing else.

mod assisting;
mod browsing;
mod chat;
mod commands;
mod connections;
mod editing;
mod exporting;
mod inspecting;
mod runs;
mod testing;

use std::path::PathBuf;

use superstep_studio::{Failure, Home, Studio};
use tauri::{Url, Wry};
use tauri_specta::{Builder, ErrorHandlingMode, collect_commands};

/// The commands, from which both the invoke handler and `ui/src/bindings.ts` are made.
pub fn bridge() -> Builder<Wry> {
    Builder::new()
        .commands(collect_commands![
            commands::subscribe,
            commands::launch,
            commands::open_workspace,
            commands::open_examples,
            commands::pick_folder,
            commands::pick_file,
            connections::connection_sorts,
            connections::check_keychain,
            connections::store_key,
            connections::save_connection,
            connections::remove_connection,
            connections::test_connection,
            connections::list_models,
            connections::list_tools,
            connections::reset_database,
            connections::agree,
            connections::agreed,
            connections::withdraw_agreement,
            editing::node_kinds,
            editing::open_graph,
            editing::create_graph,
            editing::edit_graph,
            editing::undo,
            editing::redo,
            editing::save_graph,
            editing::resolve_conflict,
            editing::example_graphs,
            editing::create_from_example,
            editing::duplicate_graph,
            editing::delete_graph,
            editing::restore_graph,
            editing::deleted_graphs,
            editing::note_typing,
            editing::rename,
            editing::rename_connection,
            editing::extract_subgraph,
            editing::copy_selection,
            editing::pin_node,
            assisting::graph_mermaid,
            assisting::wire_fits,
            assisting::mapping_fields,
            assisting::complete,
            assisting::diagnose,
            assisting::preview,
            assisting::node_trial,
            assisting::try_node,
            testing::list_tests,
            testing::save_as_test,
            testing::run_test,
            testing::set_test_asserts,
            testing::delete_test,
            testing::export_otlp,
            exporting::preview_export,
            exporting::export_graph,
            exporting::build_export,
            exporting::stop_build,
            chat::open_chat,
            chat::send_message,
            chat::watch_thread,
            runs::start_run,
            runs::resume_run,
            runs::pause_run,
            runs::stop_run,
            runs::set_breakpoints,
            runs::check_condition,
            runs::preview_edit,
            runs::edit_run,
            runs::check_version,
            runs::preview_fork,
            runs::fork_run,
            inspecting::watch_run,
            inspecting::run_value,
            inspecting::run_state,
            inspecting::run_graph,
            inspecting::run_moment,
            inspecting::evaluate,
            inspecting::provenance,
            inspecting::search_trace,
            inspecting::prices,
            inspecting::save_prices,
            browsing::list_runs,
            browsing::inbox,
            browsing::run_family,
            browsing::compare_runs,
            browsing::save_run_file,
            browsing::open_run_file,
            browsing::open_database,
            browsing::connect_server,
            browsing::delete_runs,
            browsing::prune_runs,
        ])
        .typ::<Failure>()
        .error_handling(ErrorHandlingMode::Throw)
        .disable_serde_phases()
}

/// Opens the window on a workspace folder or graph file, or where the user left off.
pub fn run(home: Home, argument: Option<PathBuf>) -> tauri::Result<()> {
    // A link in a model's reply must not replace the studio with someone else's page.
    let stay_home = tauri::plugin::Builder::<Wry>::new("stay-home")
        .on_navigation(|_, url| is_own_page(url))
        .build();
    tauri::Builder::default()
        .plugin(stay_home)
        .plugin(tauri_plugin_dialog::init())
        .manage(Studio::new(home, argument))
        .invoke_handler(bridge().invoke_handler())
        .run(tauri::generate_context!())
}

fn is_own_page(url: &Url) -> bool {
    let host = url.host_str();
    url.scheme() == "tauri"
        // Elsewhere that name, like any port of it, is whatever listens on this machine.
        || (cfg!(windows) && host == Some("tauri.localhost") && url.port().is_none())
        || (tauri::is_dev() && host == Some("localhost"))
}
