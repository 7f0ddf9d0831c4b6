//! The studio as the window uses it, on real folders and databases.

mod breakpoints;
mod browsing;
mod cases;
mod chat;
mod debugging;
mod driving;
mod editing;
mod editing_speed;
mod forks;
mod history;
mod moments;
mod scale;
mod servers;
mod trust;
mod trying;
mod window;
mod workspaces;
