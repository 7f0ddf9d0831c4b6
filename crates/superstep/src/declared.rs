//! The parts of a graph that are declared as text and schemas rather than written in Rust.
//!
//! A loaded graph file and the crate exported from it both call these, so they behave alike.

mod ask;
mod embed;
mod images;
mod messages;
mod ports;
mod prompt;
mod tool;
mod updates;

pub use ask::Ask;
pub use embed::embed;
pub use messages::Messages;
pub use ports::{CheckedEnds, CheckedPorts};
pub use prompt::Prompt;
pub use tool::node_tool;
pub use updates::{Updates, when};
