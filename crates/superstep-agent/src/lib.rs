//! Model, tool and agent nodes, built on the graph.
//!
//! [`Chat`] makes a node from a model. Give it [`tool`]s and it becomes an agent, whose loop is
//! itself a graph. [`Tools`] runs a message's tool calls, for loops that you draw yourself.

mod agentic;
mod approval;
mod call;
mod caller;
mod chat;
mod components;
mod context;
mod enveloped;
mod react;
mod tool;
mod tools;

pub use agentic::Agentic;
pub use call::{Middleware, Next};
pub use chat::Chat;
pub use components::{embedder, indexer, loader, model, retriever, template, transformer};
pub use context::ToolContext;
pub use react::TOOL_RESULTS;
pub use tool::{Tool, ToolDef, ToolOutput, streaming_tool, tool};
pub use tools::Tools;
