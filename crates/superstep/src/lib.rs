//! Typed LLM agent graphs with streaming, interrupts, durable runs and an effect ledger.
//!
//! Build a [`Graph`], compile it to a [`Runnable`], and run that. Nodes are async functions, other
//! graphs, or a [`Chat`] with a model. Record a [`Call`] in a [`Store`] and it can stop to
//! [`ask`] a person, survive a crash, and be opened in the studio.
//!
//! ```
//! use superstep::prelude::*;
//!
//! # #[tokio::main] async fn main() -> Result<()> {
//! let mut graph = Graph::<String, usize>::new("count words");
//! let (start, end) = (graph.start(), graph.end());
//! let count = graph.add("count", |text: String| async move { Ok(text.split_whitespace().count()) });
//! graph.edge(start, count).edge(count, end);
//! assert_eq!(graph.compile()?.invoke("one step at a time".into()).await?, 5);
//! # Ok(()) }
//! ```

pub mod declared;
#[cfg(feature = "expr")]
pub mod testing;

pub use superstep_agent::*;
pub use superstep_connect::*;
pub use superstep_core::*;
pub use superstep_graph::*;
#[cfg(feature = "sqlite")]
pub use superstep_store::SqliteStore;

/// What most programs need: `use superstep::prelude::*`.
pub mod prelude {
    pub use superstep_agent::{
        Agent, AgentDef, AgentEvent, AgentTool, Chat, LoopAgent, ParallelAgent, RunOptions, Runner,
        SequentialAgent, Team, ToolContext, ToolDef, Tools, tool,
    };
    pub use superstep_connect::Connections;
    #[cfg(feature = "http")]
    pub use superstep_connect::Http;
    #[cfg(feature = "sql")]
    pub use superstep_connect::{Sql, SqlResult};
    pub use superstep_core::{ChatModel, Error, Json, Message, Result, Stream};
    pub use superstep_graph::{
        Chain, Ctx, Effect, Graph, MemoryStore, Mode, NodeDef, Outcome, Parallel, Question, Resume,
        Runnable, ask, field, join, map, node, passthrough, streaming, transform, try_map,
    };
    #[cfg(feature = "sqlite")]
    pub use superstep_store::SqliteStore;
}
