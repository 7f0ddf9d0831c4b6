use std::any::Any;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Address, Error, Interrupt, Stream, Value};

/// What sort of work a callback or a trace span is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Component {
    /// A graph, chain or workflow.
    Graph,
    /// A function.
    Lambda,
    /// A node that only forwards values. Journals record it; handlers never see it.
    Passthrough,
    /// An agent.
    Agent,
    /// A call to a model.
    Model,
    /// A node that runs a message's tool calls.
    Tools,
    /// One tool call.
    Tool,
    /// A chat template.
    Template,
    /// A retriever.
    Retriever,
    /// An indexer.
    Indexer,
    /// An embedder.
    Embedder,
    /// A document loader.
    Loader,
    /// A document transformer.
    Transformer,
}

/// Says which unit of work a callback is about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunInfo {
    /// Where it is in the run. Its last node segment holds the node's key.
    pub address: Address,
    /// Its display name: a node's key unless it was given another, a tool's or a model's name.
    pub name: String,
    /// What sort of work it is.
    pub component: Component,
    /// What implements it, such as `openai` or `sql`; may be empty.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub implementation: String,
    /// The superstep of its graph that it belongs to, from 1; 0 for the root graph.
    pub step: u32,
}

/// The moments at which a [`Handler`] is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    /// Work starts on a value.
    Start,
    /// Work starts on a stream.
    StreamStart,
    /// A graph that has started has its state.
    State,
    /// Work returned a value.
    End,
    /// Work returned a stream.
    StreamEnd,
    /// Work failed.
    Error,
    /// A stream that work had returned failed.
    StreamError,
    /// Work is waiting.
    Interrupt,
    /// A node of a DAG will not run.
    Skip,
}

/// What a handler keeps between the start of some work and its end. The work's children get it too.
pub type HandlerContext = Option<Arc<dyn Any + Send + Sync>>;

/// Watches graphs, nodes, model calls and tool calls.
///
/// Each unit of work fires one start, then one end, error or interrupt. Methods run on the run's
/// own tasks, so they must not block: spawn a task to read a stream. A stream copy that is dropped
/// or read slowly never holds the run up.
#[allow(unused_variables)]
pub trait Handler: Send + Sync + 'static {
    /// Whether to call this handler. Declining a stream timing saves making a copy.
    fn wants(&self, info: &RunInfo, timing: Timing) -> bool {
        true
    }

    /// Work starts. `context` is the enclosing work's, and may be replaced.
    fn on_start(&self, info: &RunInfo, input: &Value, context: &mut HandlerContext) {}

    /// Work starts on a stream.
    fn on_stream_start(&self, info: &RunInfo, input: Stream<Value>, context: &mut HandlerContext) {}

    /// A graph that has just started or resumed has this state. None of its nodes has run yet.
    fn on_state(&self, info: &RunInfo, state: &Value, context: &HandlerContext) {}

    /// Work returned a value.
    fn on_end(&self, info: &RunInfo, output: &Value, context: &HandlerContext) {}

    /// Work returned a stream, whose chunks may be still to come.
    fn on_stream_end(&self, info: &RunInfo, output: Stream<Value>, context: &HandlerContext) {}

    /// Work failed or was cancelled.
    fn on_error(&self, info: &RunInfo, error: &Error, context: &HandlerContext) {}

    /// A stream failed after [`on_stream_end`](Self::on_stream_end).
    fn on_stream_error(&self, info: &RunInfo, error: &Error, context: &HandlerContext) {}

    /// Work is waiting, and starts again when the run is resumed.
    fn on_interrupt(&self, info: &RunInfo, interrupts: &[Interrupt], context: &HandlerContext) {}

    /// A node of a DAG will not run, because no branch chose it.
    fn on_skip(&self, info: &RunInfo, context: &HandlerContext) {}
}
