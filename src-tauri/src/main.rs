//! `superstep-app [FOLDER | GRAPH_FILE]` opens the window.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

use std::error::Error;
use std::path::PathBuf;

use superstep_studio::Home;

fn main() -> Result<(), Box<dyn Error>> {
    superstep_studio::log_to_stderr();
    let home = Home::locate().ok_or("there is no folder for user data; set SUPERSTEP_DATA_DIR")?;
    Ok(superstep_app::run(home, std::env::args_os().nth(1).map(PathBuf::from))?)
}
