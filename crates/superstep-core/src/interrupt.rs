use serde::{Deserialize, Serialize};

use crate::schema::Schema;
use crate::{Address, Data, Error, ErrorKind, Json, Result, Value};

/// One thing that a suspended run is waiting for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Interrupt {
    /// Names this interrupt in a resume. It stays the same while the same thing is being asked.
    pub id: String,
    /// The path of the node it concerns, such as `review/approve`.
    pub node: String,
    /// The visit or call that raised it; for a pause, the graph that paused.
    pub address: Address,
    /// Why the run is waiting.
    pub reason: Reason,
    /// What to show the person.
    pub info: Json,
    /// The JSON Schema that an answer must fit, if it waits for one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schema: Option<Json>,
    /// Tells apart the interrupts that one visit raises in turn.
    #[serde(default)]
    pub slot: u32,
    /// What the node saved for itself, to read when it runs again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub saved: Option<Json>,
    /// The composite interrupts around this one, innermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub enclosing: Vec<Enclosing>,
    /// The state of the nearest graph around it that has one. Stored runs keep it in the journal.
    #[serde(skip)]
    pub state: Option<Value>,
}

/// Why a run is waiting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// A node asked a question.
    Question,
    /// A tool call needs approval.
    Approval,
    /// A node raised an interrupt of its own design.
    Custom,
    /// An effect that must not be repeated may or may not have happened.
    UnknownOutcome,
    /// An effect was already done at this place, with a different request.
    Conflict,
    /// A fork, or a run that used stand-in values, is about to fire an effect.
    Confirm,
    /// A breakpoint, before or after a node.
    Breakpoint,
    /// The caller is stepping.
    Step,
    /// The caller asked the run to pause.
    Requested,
}

/// Work that gathered its children's interrupts and added to them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Enclosing {
    /// Where that work is.
    pub address: Address,
    /// What it has to show.
    pub info: Json,
    /// What it saved for itself.
    pub saved: Json,
}

/// The `info` of a breakpoint, a step or a requested pause. Names are node keys in the paused graph.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pause {
    /// Nodes about to run that have a breakpoint before them.
    pub before: Vec<String>,
    /// Nodes just finished that have a breakpoint after them, or that a pause request waited for.
    pub after: Vec<String>,
    /// Nodes that were abandoned and will run again.
    pub rerun: Vec<String>,
    /// Every node that runs next.
    pub next: Vec<String>,
    /// What the caller was watching for, in words: a condition, a change of state or a failure.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub why: Vec<String>,
}

impl Reason {
    /// Whether the graph itself asks, rather than the debugger or the effect ledger.
    pub fn is_question(self) -> bool {
        matches!(self, Self::Question | Self::Approval | Self::Custom)
    }

    /// Whether the run stopped between nodes, so that any resume carries on with no answer.
    pub fn is_pause(self) -> bool {
        matches!(self, Self::Breakpoint | Self::Step | Self::Requested)
    }
}

impl Interrupt {
    /// The details of a breakpoint, a step or a requested pause.
    pub fn pause(&self) -> Option<Pause> {
        self.reason.is_pause().then(|| Pause::deserialize(&self.info).ok()).flatten()
    }

    /// The state of the nearest graph around the interrupt that has one.
    pub fn state<S: Data>(&self) -> Result<S> {
        let missing = || Error::new(ErrorKind::Type, "no graph around this interrupt has state");
        self.state.clone().ok_or_else(missing)?.take()
    }

    /// Checks an answer against [`schema`](Self::schema) and returns it as it will be delivered.
    pub fn accept(&self, answer: Json) -> Result<Json> {
        let Some(schema) = &self.schema else { return Ok(answer) };
        Schema::new(schema.clone())?.accept(answer).map_err(|mismatch| {
            Error::refused(format!("the answer does not fit: {mismatch}"))
                .at(&self.address, || self.node.clone())
        })
    }
}
