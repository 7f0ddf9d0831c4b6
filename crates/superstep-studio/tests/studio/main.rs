//! The studio as the window uses it, on real folders and databases.

mod debugging;
mod editing;
mod trust;
mod window;
mod workspaces;
