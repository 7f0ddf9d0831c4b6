//! Messages, streams, component traits and callbacks. Nothing here does I/O.
//!
//! Start with [`Value`] and [`Stream`], which are what moves between nodes, then [`Message`] and
//! [`ChatModel`].

mod address;
mod agentic;
mod callback;
mod component;
mod concat;
mod document;
mod error;
mod finite;
mod interrupt;
mod json;
mod message;
mod model;
mod payload;
pub mod schema;
mod sparse;
mod stream;
mod tee;
mod trace;
mod value;

pub use address::{Address, Segment};
pub use agentic::{AgenticMessage, Block, Content, Exchange};
pub use async_trait::async_trait;
pub use callback::{Component, Handler, HandlerContext, RunInfo, Timing};
pub use component::{
    ChatTemplate, Embedder, Indexer, Loader, RetrieveOptions, Retriever, Transformer,
};
pub use concat::{concat, register_concat};
pub use document::Document;
pub use error::{Error, ErrorKind, Failure, Result};
pub use interrupt::{Enclosing, Interrupt, Pause, Reason};
pub use json::{BadJson, DEEPEST_JSON, read_json, read_json_reply};
pub use message::{Media, MediaSource, Message, Part, Role, ToolCall, Usage};
pub use model::{
    AgenticModel, ChatModel, ChatOptions, ChatRequest, ModelInfo, OutputFormat, ToolInfo, WithTools,
};
pub use payload::Payload;
pub use stream::{Sender, Sourced, Stream};
pub use trace::TracingHandler;
pub use value::{Data, Opaque, Value};

/// Any JSON value: the type of a port whose shape is only known at run time.
pub type Json = serde_json::Value;
