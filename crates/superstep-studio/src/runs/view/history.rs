//! What a run has done: its spans, its steps and its effects.

use serde::Serialize;
use specta::Type;
use specta_typescript::Number;

use super::Payload;

/// What sort of work a span covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum SpanKind {
    /// The root graph, or a graph that a node or a tool runs.
    Graph,
    /// One visit to a node.
    Node,
    /// One call to a model.
    Model,
    /// One call to a tool.
    Tool,
}

/// Where a span stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum SpanStatus {
    /// It is at work.
    Running,
    /// It gave an output.
    Done,
    /// It carries on when the run is resumed.
    Waiting,
    /// It gave an error.
    Failed,
    /// It gave an error, which went down its error edges.
    Handled,
    /// It was abandoned, or its process died.
    Stopped,
}

/// A piece of work in a run's trace.
#[derive(Clone, Debug, Serialize, Type)]
pub struct Span {
    /// Its place in order of appearance.
    pub id: u32,
    /// The span that it is part of.
    pub parent: Option<u32>,
    /// What sort of work it is.
    pub kind: SpanKind,
    /// The name of the graph, node, model or tool.
    pub name: String,
    /// What does the work, such as `openai`, `scripted` or `sql`; may be empty.
    pub implementation: String,
    /// What callbacks call that sort of work, such as `agent` or `retriever`.
    pub component: String,
    /// Its address in the run, which callbacks see too.
    pub address: String,
    /// The path of its node; empty for the root graph.
    pub path: String,
    /// For each `each` node around it, outermost first, which item it belongs to.
    pub items: Vec<u32>,
    /// For a node, the id of its step, once that has settled.
    pub step: Option<u32>,
    /// Where it stands.
    pub status: SpanStatus,
    /// When it first started, in milliseconds since the epoch.
    #[specta(type = Number)]
    pub started_at: f64,
    /// How long it has worked, leaving out pauses; `None` until it first stops.
    #[specta(type = Option<Number>)]
    pub duration_ms: Option<f64>,
    /// What it was given.
    pub input: Option<Payload>,
    /// What it gave.
    pub output: Option<Payload>,
    /// Why it failed.
    pub error: Option<String>,
    /// For a model call, the tokens that it used.
    pub usage: Option<Tokens>,
    /// What those cost, if the model has a price and this run made the call.
    #[specta(type = Option<Number>)]
    pub cost: Option<f64>,
    /// How long its last attempt took to give a first chunk, if it streamed.
    #[specta(type = Option<Number>)]
    pub first_token_ms: Option<f64>,
    /// The earlier attempts, which failed.
    pub retries: Vec<Retry>,
    /// Whether it finished in the run that this one was forked from.
    pub inherited: bool,
    /// Whether its result came from a recording or the ledger.
    pub reused: bool,
}

/// An attempt that failed and was followed by another.
#[derive(Clone, Debug, Serialize, Type)]
pub struct Retry {
    /// When the next began, in milliseconds since the epoch.
    #[specta(type = Number)]
    pub at: f64,
    /// Why it failed.
    pub error: String,
}

/// Tokens that a model call used.
#[derive(Clone, Copy, Debug, Default, Serialize, Type)]
pub struct Tokens {
    /// Those sent.
    #[specta(type = Number)]
    pub input_tokens: u64,
    /// Those generated.
    #[specta(type = Number)]
    pub output_tokens: u64,
    /// Those sent that the provider had cached.
    #[specta(type = Number)]
    pub cached_tokens: u64,
}

/// A superstep that has settled.
#[derive(Clone, Debug, Default, Serialize, Type)]
pub struct Step {
    /// Its place among all the run's steps, at any depth.
    pub id: u32,
    /// The node path of its graph; empty for the root.
    pub graph: String,
    /// For each `each` node around it, outermost first, which item it belongs to.
    pub items: Vec<u32>,
    /// Its place in that graph; 0 is the routing from `start`.
    pub number: u32,
    /// When it settled, in milliseconds since the epoch.
    #[specta(type = Number)]
    pub at: f64,
    /// The nodes that ran.
    pub nodes: Vec<String>,
    /// The edges and branch arms taken.
    pub routes: Vec<Route>,
    /// The nodes that will not run, because no branch chose them.
    pub skipped: Vec<String>,
    /// The state fields that it wrote.
    pub changed: Vec<String>,
    /// Whether it was taken in the run that this one was forked from.
    pub inherited: bool,
}

/// An edge or a branch arm that a value took.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Type)]
pub struct Route {
    /// A node, or `start`.
    pub from: String,
    /// A node, or `end`.
    pub to: String,
    /// Whether it is an error edge.
    pub on_error: bool,
}

/// What the ledger knows of an effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum EffectStatus {
    /// It is in flight.
    Sent,
    /// It happened, and will not be repeated.
    Done,
    /// It certainly did not happen.
    Failed,
    /// It may or may not have happened.
    Unknown,
}

/// An entry of the effect ledger.
#[derive(Clone, Debug, Serialize, Type)]
pub struct EffectView {
    /// Its place in order of appearance.
    pub id: u32,
    /// The path of its node.
    pub node: String,
    /// For each `each` node around it, outermost first, which item it belongs to.
    pub items: Vec<u32>,
    /// `once` or `idempotent`; empty if this run did not send it.
    pub effect: String,
    /// Its idempotency key.
    pub key: String,
    /// What is known of it.
    pub status: EffectStatus,
    /// How often it has been sent.
    pub attempts: u32,
    /// Whether a person supplied the result, rather than the service.
    pub supplied: bool,
    /// Whether another run of its family sent it, and this one only took the result.
    pub reused: bool,
    /// When this was last learnt, in milliseconds since the epoch.
    #[specta(type = Number)]
    pub at: f64,
    /// What was sent.
    pub request: Payload,
    /// What came back.
    pub result: Option<Payload>,
    /// What came back instead.
    pub error: Option<String>,
}
