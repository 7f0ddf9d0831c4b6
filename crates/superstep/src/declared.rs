//! The parts of a graph that are declared as text and schemas rather than written in Rust.
//!
//! A loaded graph file and the crate exported from it both call these, so they behave alike.
//! Where an export has turned an expression into Rust, [`exact`] and its neighbours keep its meaning.

#[cfg(feature = "expr")]
mod agents;
#[cfg(feature = "expr")]
mod ask;
mod embed;
mod exact;
#[cfg(feature = "expr")]
mod images;
#[cfg(feature = "expr")]
mod messages;
mod number;
mod ports;
#[cfg(feature = "expr")]
mod prompt;
mod schemas;
mod tool;
#[cfg(feature = "expr")]
mod updates;
mod values;
mod variables;

#[cfg(all(feature = "expr", feature = "files"))]
pub use agents::folder;
#[cfg(feature = "expr")]
pub use agents::{request, until};
#[cfg(feature = "expr")]
pub use ask::Ask;
pub use embed::embed;
pub use exact::{Exact, exact};
#[cfg(feature = "expr")]
pub use messages::Messages;
pub use number::{Number, Whole};
pub use ports::{CheckedEnds, CheckedInput, CheckedOutput};
#[cfg(feature = "expr")]
pub use prompt::{Answer, Prompt};
pub use schemas::Schemas;
pub use tool::node_tool;
#[cfg(feature = "expr")]
pub use updates::{Updates, when};
pub use values::{from_json, is_truthy, missing, to_json, to_text};
pub use variables::Variables;
