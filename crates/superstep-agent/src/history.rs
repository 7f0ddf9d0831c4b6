//! How an agent reads what was said before it.

use std::fmt::Write;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use superstep_core::{Error, ErrorKind, Json, Message, Result, Role, Segment, Value};
use superstep_graph::Ctx;

use crate::team::TRANSFER_TOOL;

/// A message in a run's history.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Said {
    /// The agent that said it, or whose tool did.
    pub agent: String,
    /// The message.
    pub message: Message,
}

/// A call option: the earlier turns of a conversation. A model or agent node that sends one message
/// sends these before it, unless it is inside a tool or an item of an `each`. Tool calls under
/// another agent's `name` are [retold](Said::as_read_by).
#[derive(Clone, Debug, Default)]
pub struct History(pub Vec<Message>);

type Rewrite = Arc<dyn Fn(&[Message], &[Said]) -> Result<Vec<Message>> + Send + Sync>;

#[derive(Clone, Default)]
pub(crate) struct Reading {
    pub(crate) rewrite: Option<Rewrite>,
    pub(crate) drops_transfers: bool,
}

impl Reading {
    /// The conversation that `reader` is given.
    pub(crate) fn of(
        &self,
        opening: Vec<Message>,
        history: &[Said],
        reader: &str,
    ) -> Result<Vec<Message>> {
        let kept;
        let history = if self.drops_transfers {
            kept = Vec::from_iter(history.iter().filter_map(without_transfer));
            &kept
        } else {
            history
        };
        if let Some(rewrite) = &self.rewrite {
            return rewrite(&opening, history);
        }
        let mut messages = others_calls_retold(opening, reader);
        messages.extend(history.iter().map(|said| said.as_read_by(reader)));
        if history.last().is_some_and(|it| it.agent == reader && it.message.role == Role::Assistant)
        {
            // Providers refuse a conversation that ends with the model's reply, or add to that reply.
            messages.push(Message::user(format!("For context: [{reader}] has another turn.")));
        }
        Ok(messages)
    }
}

/// A thread's earlier turns hold the tool calls of all its agents, each under its agent's name.
pub(crate) fn others_calls_retold(messages: Vec<Message>, reader: &str) -> Vec<Message> {
    let mut caller = None;
    let retell = |message: Message| {
        if message.role != Role::Tool {
            caller = message.name.clone().filter(|_| !message.tool_calls.is_empty());
        }
        match caller.clone().filter(|agent| agent != reader) {
            Some(agent) => Said { agent, message }.as_read_by(reader),
            None => message,
        }
    };
    messages.into_iter().map(retell).collect()
}

impl Said {
    /// An agent's own message as it was, and another's as an account from the user. A model would
    /// otherwise take it for its own, and call tools that it does not have.
    pub fn as_read_by(&self, reader: &str) -> Message {
        let Self { agent, message } = self;
        if agent == reader {
            return message.clone();
        }
        let mut text = "For context:".to_owned();
        let content = &message.content;
        if message.role == Role::Tool {
            let tool = message.name.as_deref().unwrap_or_default();
            let _ = write!(text, " [{agent}] `{tool}` tool returned result: {content}.");
        } else if !content.is_empty() {
            let _ = write!(text, " [{agent}] said: {content}.");
        }
        for call in &message.tool_calls {
            let (tool, arguments) = (&call.name, &call.arguments);
            let _ = write!(text, " [{agent}] called tool: `{tool}` with arguments: {arguments}.");
        }
        Message { parts: message.parts.clone(), ..Message::user(text) }
    }
}

fn without_transfer(said: &Said) -> Option<Said> {
    let mut said = said.clone();
    let message = &mut said.message;
    let calls = message.tool_calls.len();
    message.tool_calls.retain(|call| call.name != TRANSFER_TOOL);
    let was_only_that = calls > 0 && message.tool_calls.is_empty() && message.content.is_empty();
    let is_result = message.role == Role::Tool && message.name.as_deref() == Some(TRANSFER_TOOL);
    (!was_only_that && !is_result).then_some(said)
}

/// A node's input as messages, and whether it was one message rather than a list.
pub(crate) fn conversation(input: Value) -> Result<(bool, Vec<Message>)> {
    if input.downcast_ref::<Vec<Message>>().is_some() {
        return Ok((false, input.take()?));
    }
    match input.take()? {
        Json::String(text) => Ok((true, vec![Message::user(text)])),
        list @ Json::Array(_) => Ok((false, Value::new(list).take()?)),
        single if single.get("role").is_some() => Ok((true, vec![Value::new(single).take()?])),
        _ => Err(Error::new(
            ErrorKind::Type,
            "with no prompt, its input must be a string or a list of messages",
        )),
    }
}

/// `messages`, after the run's [`History`] if they continue it.
pub(crate) fn continued(messages: Vec<Message>, continues: bool, ctx: &Ctx) -> Vec<Message> {
    let is_apart = || ctx.address().segments().any(|segment| matches!(segment, Segment::Part(_)));
    match ctx.options::<History>().last() {
        Some(History(earlier)) if continues && !is_apart() => [&earlier[..], &messages].concat(),
        _ => messages,
    }
}
