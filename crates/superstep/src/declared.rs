//! The parts of a graph that are declared as text and schemas rather than written in Rust.
//!
//! A loaded graph file and the crate exported from it both call these, so they behave alike.

mod ask;
mod ports;
mod prompt;
mod updates;

pub use ask::Ask;
pub use ports::{CheckedEnds, CheckedPorts};
pub use prompt::Prompt;
pub use updates::{Updates, when};
