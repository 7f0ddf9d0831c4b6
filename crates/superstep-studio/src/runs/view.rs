//! What is shown of a run. Live and stored runs, in the window and the terminal, share these.

use serde::Serialize;
use specta::Type;
use specta_typescript::Number;
use superstep_file::JsonText;

/// Where a run stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum RunStatus {
    /// A live process is running it.
    Running,
    /// It needs an answer.
    Waiting,
    /// It is at a breakpoint or a step, or was paused or stopped.
    Paused,
    /// The process that was running it is gone.
    Crashed,
    /// It ended with an error.
    Failed,
    /// It ended with an output.
    Completed,
}

/// A run in a list.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct RunSummary {
    /// Names it in every command.
    pub id: String,
    /// The name of its graph.
    pub graph: String,
    /// That graph's path in its workspace; `None` for a graph written in Rust.
    pub file: Option<String>,
    /// Where it stands.
    pub status: RunStatus,
    /// When it started, in milliseconds since the epoch.
    #[specta(type = Number)]
    pub started_at: f64,
    /// When it last changed.
    #[specta(type = Number)]
    pub updated_at: f64,
}

/// What changed in a run. An item's id is its index, and it replaces any earlier one with that id.
#[derive(Clone, Debug, Serialize, Type)]
pub struct RunUpdate {
    /// The run as a whole.
    pub head: RunHead,
    /// New and changed spans.
    pub spans: Vec<Span>,
    /// New and changed steps.
    pub steps: Vec<Step>,
    /// New and changed effects.
    pub effects: Vec<EffectView>,
    /// Text to append to spans.
    pub text: Vec<StreamedText>,
}

/// More of the text that a model call or a node is streaming.
#[derive(Clone, Debug, Serialize, Type)]
pub struct StreamedText {
    /// The span's id.
    pub span: u32,
    /// The new text.
    pub text: String,
}

/// A run as a whole.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct RunHead {
    /// What a list shows of it.
    #[serde(flatten)]
    pub summary: RunSummary,
    /// What it started with.
    pub input: Option<Payload>,
    /// What it ended with.
    pub output: Option<Payload>,
    /// Why it failed.
    pub error: Option<RunError>,
    /// What it is waiting for.
    pub interrupts: Vec<InterruptView>,
    /// The paths of the nodes that it pauses before.
    pub breakpoints: Vec<String>,
    /// While it is paused, the paths of the nodes that run next.
    pub next: Vec<String>,
    /// How many times a person has edited its state.
    pub state_edits: u32,
    /// Whether it can be resumed from here.
    pub resumable: bool,
    /// Whether this process is running it, so that it can be paused or stopped from here.
    pub controllable: bool,
}

/// Why a run failed.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct RunError {
    /// A word for programs, such as `max_steps`.
    pub kind: String,
    /// The path of the node that failed.
    pub node: Option<String>,
    /// What happened.
    pub message: String,
}

/// A value of a run. A large one stays in Rust until it is asked for by key.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct Payload {
    /// Names it within its run.
    pub key: u32,
    /// The value, unless it is large.
    pub json: Option<JsonText>,
    /// The start of its JSON text.
    pub preview: String,
    /// The length of its JSON text.
    #[specta(type = Number)]
    pub bytes: usize,
}

/// What an interrupt needs from a person.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum InterruptKind {
    /// An answer.
    Question,
    /// A decision on a tool call.
    Approval,
    /// A decision on an effect that may already have happened.
    Effect,
    /// Nothing: any resume carries on.
    Pause,
}

/// One thing that a run is waiting for.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct InterruptView {
    /// Names it in an answer.
    pub id: String,
    /// The path of the node that it concerns.
    pub node: String,
    /// For each `each` node around it, outermost first, which item it belongs to.
    pub items: Vec<u32>,
    /// What it needs.
    pub kind: InterruptKind,
    /// What to tell or ask the person.
    pub question: String,
    /// The JSON Schema of the answer.
    pub schema: Option<JsonText>,
    /// An answer to start from.
    pub default: Option<JsonText>,
    /// All that the interrupt says about itself.
    pub info: JsonText,
}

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
}

/// Tokens that a model call used.
#[derive(Clone, Copy, Debug, Serialize, Type)]
pub struct Tokens {
    /// Those sent.
    #[specta(type = Number)]
    pub input_tokens: u64,
    /// Those generated.
    #[specta(type = Number)]
    pub output_tokens: u64,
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
    /// `once` or `idempotent`.
    pub effect: String,
    /// Its idempotency key.
    pub key: String,
    /// What is known of it.
    pub status: EffectStatus,
    /// How often it has been sent.
    pub attempts: u32,
    /// Whether a person supplied the result, rather than the service.
    pub supplied: bool,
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
