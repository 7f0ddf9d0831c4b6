//! Messages, streams, component traits and callbacks. Nothing here does I/O.
//!
//! Start with [`Value`] and [`Stream`], which are what moves between nodes, then [`Message`] and
//! [`ChatModel`].

mod address;
mod callback;
mod concat;
mod document;
mod error;
mod interrupt;
mod message;
mod model;
pub mod schema;
mod stream;
mod tee;
mod value;

pub use address::{Address, Segment};
pub use async_trait::async_trait;
pub use callback::{Component, Handler, HandlerContext, RunInfo, Timing};
pub use concat::{concat, register_concat};
pub use document::Document;
pub use error::{Error, ErrorKind, Result};
pub use interrupt::{Enclosing, Interrupt, Pause, Reason};
pub use message::{Media, MediaSource, Message, Part, Role, ToolCall, Usage};
pub use model::{ChatModel, ChatOptions, ChatRequest, ModelInfo, OutputFormat, ToolInfo};
pub use stream::{Sender, Sourced, Stream};
pub use value::{Data, Opaque, Payload, Value};

/// Any JSON value: the type of a port whose shape is only known at run time.
pub type Json = serde_json::Value;
