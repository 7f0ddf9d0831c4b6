//! What an agent tells whoever runs it.

use serde::{Deserialize, Serialize};
use superstep_core::{Error, Interrupt, Json, Message, Result, Stream};

/// One thing that an agent said, did or failed at.
#[derive(Default)]
pub struct AgentEvent {
    /// The agent's name. The runtime fills it in, with `path`.
    pub agent: String,
    /// The agents that control passed through on the way here, ending with this one.
    pub path: Vec<String>,
    /// What it said.
    pub output: Option<AgentOutput>,
    /// What is to happen next.
    pub action: Option<Action>,
    /// What went wrong.
    pub error: Option<Error>,
}

/// What an agent said.
pub enum AgentOutput {
    /// A whole message: a model's reply or a tool's result.
    Message(Box<Message>),
    /// A message, chunk by chunk.
    Stream(Stream<Message>),
    /// Anything else. It reaches the caller, and other agents never see it.
    Custom(Json),
}

/// What an event asks of the agents around it, or tells the caller.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// Ends the run, enclosing sequences and loops included, once this agent has finished.
    Exit,
    /// Hands control to a sub-agent or the parent, once this agent has finished.
    Transfer(String),
    /// Ends the innermost loop, once that loop's current agent has finished.
    BreakLoop {
        /// The round that it ends, from 0. The runtime fills it in if there is a loop to end.
        round: Option<u32>,
    },
    /// A loop ended because it had run all its rounds.
    LimitReached {
        /// How many that is.
        rounds: u32,
    },
    /// The run is stored, and waits for these.
    Interrupted(Vec<Interrupt>),
    /// Anything else, for the caller to act on.
    Custom(Json),
}

impl Action {
    /// Asks the innermost loop to end.
    pub fn break_loop() -> Self {
        Self::BreakLoop { round: None }
    }

    pub(crate) fn gives_up_control(&self) -> bool {
        matches!(self, Self::Exit | Self::Transfer(_))
    }
}

impl AgentEvent {
    /// An event with a message.
    pub fn message(message: Message) -> Self {
        Self::of(AgentOutput::Message(Box::new(message)))
    }

    /// An event with a message that is still being written.
    pub fn stream(chunks: Stream<Message>) -> Self {
        Self::of(AgentOutput::Stream(chunks))
    }

    /// An event with output that is no message.
    pub fn custom(value: impl Into<Json>) -> Self {
        Self::of(AgentOutput::Custom(value.into()))
    }

    /// An event with nothing but an action.
    pub fn action(action: Action) -> Self {
        Self::default().with_action(action)
    }

    /// An event that reports a failure.
    pub fn error(error: Error) -> Self {
        Self { error: Some(error), ..Self::default() }
    }

    /// The same event with an action.
    #[must_use]
    pub fn with_action(self, action: impl Into<Option<Action>>) -> Self {
        Self { action: action.into(), ..self }
    }

    /// Takes the event's message, reading it to its end if it is a stream.
    pub async fn take_message(&mut self) -> Result<Option<Message>> {
        match self.output.take() {
            Some(AgentOutput::Message(message)) => Ok(Some(*message)),
            Some(AgentOutput::Stream(chunks)) => Message::concat(chunks.chunks().await?).map(Some),
            other => {
                self.output = other;
                Ok(None)
            }
        }
    }

    fn of(output: AgentOutput) -> Self {
        Self { output: Some(output), ..Self::default() }
    }
}
