//! What is shown of a run. Live and stored runs, in the window and the terminal, share these.

mod history;

use serde::{Deserialize, Serialize};
use specta::Type;
use specta_typescript::Number;
use superstep_file::JsonText;

pub use self::history::*;
use super::{Breakpoint, Difference, Place, Usage};

/// Where a run stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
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
    /// The start of its input's JSON text.
    pub preview: String,
    /// Where it was forked from.
    pub parent: Option<Origin>,
}

/// The step of another run that a fork began after.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Type)]
pub struct Origin {
    /// That run's id.
    pub run: String,
    /// The path of the step's graph; empty for the root.
    pub graph: String,
    /// The step's number in that graph.
    pub step: u32,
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
    /// Where it pauses.
    pub breakpoints: Vec<Breakpoint>,
    /// While it is paused, why and where.
    pub pause: Option<PauseView>,
    /// While it is paused, the paths of the nodes that run next.
    pub next: Vec<String>,
    /// How many times a person has edited it.
    pub edits: u32,
    /// Its tokens and their cost.
    pub usage: Usage,
    /// Whether more of what it has already done is still to be sent.
    pub loading: bool,
    /// Whether it can be forked, which takes its graph files.
    pub forkable: bool,
    /// Whether it can be resumed from here.
    pub resumable: bool,
    /// Whether this process is running it, so that it can be paused or stopped from here.
    pub controllable: bool,
}

/// Why and where a run is paused.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Type)]
pub struct PauseView {
    /// Why, in a sentence or two.
    pub reason: String,
    /// The graph that paused.
    pub place: Place,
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
    /// In a conflict, how the new request differs from the one that was done.
    pub changes: Vec<Difference>,
    /// All that the interrupt says about itself.
    pub info: JsonText,
}
