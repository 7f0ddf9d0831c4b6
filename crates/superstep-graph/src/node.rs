//! Nodes: what they are made from, and what can be wrapped around them.

mod builtin;
mod def;
mod each;
mod lambda;
mod wrap;

pub use builtin::{ask, ask_with, delay, fan_in, join, passthrough};
pub(crate) use def::{Body, Port, Spec, Takes};
pub use def::{NodeDef, Retry};
pub use each::each;
pub use lambda::{IntoNode, Modes, collect, map, node, streaming, transform, try_map};
