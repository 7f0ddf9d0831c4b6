//! End-to-end tests of the `superstep` binary.

mod both_faces;
mod debugging;
mod effects;
mod files;
mod kinds;
mod output;
mod refund;
mod refusals;
mod sandbox;
mod server;
mod stored;
