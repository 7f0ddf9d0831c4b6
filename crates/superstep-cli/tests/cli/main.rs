//! End-to-end tests of the `superstep` binary.

mod both_faces;
mod cases;
mod chat;
mod debugging;
mod effects;
mod exporting;
mod files;
mod fork_effects;
mod forking;
mod kinds;
mod leaks;
mod otlp;
mod output;
mod refund;
mod refusals;
mod sandbox;
mod server;
mod starting;
mod stored;
