//! What is shown of a thread, in the window and the terminal.

use serde::{Deserialize, Serialize};
use specta::Type;
use specta_typescript::Number;

use crate::{InterruptView, RunStatus};

/// A thread in a list.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct ThreadSummary {
    /// Names it in every command.
    pub id: String,
    /// The start of its first message.
    pub title: String,
    /// How many turns it has.
    pub turns: u32,
    /// When it last changed, in milliseconds since the epoch.
    #[specta(type = Number)]
    pub updated_at: f64,
}

/// One message from the person, and all that came of it.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct TurnView {
    /// Its place in the thread, from 1.
    pub number: u32,
    /// The id of its run.
    pub run: String,
    /// What the person said.
    pub message: String,
    /// Where its run stands; `None` if the thread went on without it.
    pub status: Option<RunStatus>,
    /// Why its run failed.
    pub error: Option<String>,
    /// What was said and done. In an update, only the items that are new or have changed.
    pub items: Vec<ChatItem>,
    /// What its run is waiting for.
    pub questions: Vec<InterruptView>,
}

/// Something that an agent or a model said or did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
pub struct ChatItem {
    /// Its place in its turn.
    pub id: u32,
    /// The tool call that it happened inside.
    pub parent: Option<u32>,
    /// The name of the agent or node. The graph's own output has none, or is set apart as `answer`.
    pub speaker: String,
    /// What it is.
    pub act: Act,
}

/// What a [`ChatItem`] is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Act {
    /// A model's reply, or the graph's output. An attempt that failed is left empty.
    Reply(ChatReply),
    /// A call to a tool.
    Call(ChatCall),
    /// Control passed to another agent.
    Transfer {
        /// That agent's name.
        to: String,
    },
    /// The run completed with nothing to say.
    Silence,
}

/// A reply, as far as it has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
pub struct ChatReply {
    /// Its text.
    pub text: String,
    /// The model's reasoning, where the provider shows it.
    pub reasoning: String,
    /// Whether the text is a JSON record or list rather than prose.
    pub is_data: bool,
}

/// A call to a tool. Long values are cut short; its run has them whole.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
pub struct ChatCall {
    /// The tool's name.
    pub tool: String,
    /// Its arguments, after any edit.
    pub arguments: String,
    /// Whether a person changed the arguments.
    pub is_edited: bool,
    /// Where it stands.
    pub status: CallStatus,
    /// What the model was told.
    pub result: Option<String>,
}

impl ChatCall {
    /// Whether it asks to hand control to another agent.
    pub fn is_transfer(&self) -> bool {
        self.tool == superstep_agent::TRANSFER_TOOL
    }
}

/// Where a tool call stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum CallStatus {
    /// It is at work, or about to be.
    Running,
    /// It, or something inside it, needs an answer.
    Waiting,
    /// It gave a result.
    Done,
    /// It gave an error.
    Failed,
    /// A person turned it down.
    Rejected,
    /// Its run stopped before it gave a result.
    Stopped,
}
