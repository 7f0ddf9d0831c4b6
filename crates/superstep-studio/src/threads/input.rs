//! How a person's words become a graph's input, and a graph's values become messages.

use serde::Deserialize;
use serde_json::json;
use superstep_core::schema::Type;
use superstep_core::{Json, Message, Role};
use superstep_file::UseKind;
use superstep_file::model::Graph;

use crate::{Failure, GraphSource};

enum Takes {
    Text,
    Message,
    Messages,
}

impl GraphSource {
    /// Whether this graph is one to chat with: it takes messages, or text for a model.
    pub(crate) fn is_conversational(&self) -> bool {
        match self.takes() {
            Some(Takes::Text) => self.bundle.uses().iter().any(|it| it.kind == UseKind::Model),
            other => other.is_some(),
        }
    }

    /// The input with which a person says `text` to this graph.
    pub fn saying(&self, text: &str) -> Result<Json, Failure> {
        let graph = self.bundle.checked(&self.connections()?)?;
        match self.takes() {
            Some(Takes::Text) => Ok(json!(text)),
            Some(Takes::Message) => Ok(json!(Message::user(text))),
            Some(Takes::Messages) => Ok(json!([Message::user(text)])),
            None => Err(self.failure(format!(
                "a chat needs a graph that takes a string, a Message or Message[], and this one takes {}",
                graph.input.schema
            ))),
        }
    }

    pub(super) fn root(&self) -> Option<&Graph> {
        self.bundle.graphs().get(self.bundle.root())
    }

    fn takes(&self) -> Option<Takes> {
        let input = &self.root()?.input.schema;
        let is_message = |ty: &Type| matches!(ty, Type::Named(name) if name == "Message");
        match input.shape() {
            _ if is_message(input.ty()) => Some(Takes::Message),
            Type::List(item) if is_message(item) => Some(Takes::Messages),
            Type::String | Type::Any => Some(Takes::Text),
            _ => None,
        }
    }
}

/// What an input adds to the conversation, and whether it is a list that can carry the rest of it.
pub(super) fn said(source: &GraphSource, input: &Json) -> Result<(Vec<Message>, bool), Failure> {
    source.bundle.checked(&source.connections()?)?;
    // Checked before the conversation joins it, so that a message's number is the caller's own.
    let checked = source.bundle.check_input(input.clone());
    let input = checked.map_err(|why| source.failure(format!("the input does not fit: {why}")))?;
    let wants_list = matches!(source.takes(), Some(Takes::Messages));
    Ok(match Vec::<Message>::deserialize(&input) {
        Ok(list) if wants_list || !list.is_empty() => (list, true),
        _ => (vec![message(Role::User, &input)], false),
    })
}

/// A list of messages, with the conversation so far before it.
pub(super) fn after(history: Vec<Message>, list: Json) -> Json {
    let new = if let Json::Array(new) = list { new } else { Vec::new() };
    history.iter().map(|message| json!(message)).chain(new).collect()
}

/// A graph's output as the assistant's answer; `None` if it says nothing.
pub(super) fn answer(output: &Json) -> Option<Message> {
    let last = match Vec::<Message>::deserialize(output) {
        _ if output.is_null() => return None,
        Ok(mut list) if !list.is_empty() => list.pop()?,
        _ => message(Role::Assistant, output),
    };
    // Calls that no tool answered would make providers refuse the whole conversation.
    let is_plain = last.role == Role::Assistant && last.tool_calls.is_empty();
    let answer = match is_plain {
        true => Message { name: None, usage: None, logprobs: Vec::new(), ..last },
        false => Message::assistant(last.content),
    };
    Some(answer).filter(|it| !it.content.is_empty() || !it.parts.is_empty())
}

/// The text of what a person said.
pub(super) fn shown(said: &[Message]) -> String {
    Vec::from_iter(said.iter().map(|message| message.content.as_str())).join("\n\n")
}

fn message(role: Role, value: &Json) -> Message {
    match value {
        Json::String(text) => Message::new(role, text),
        // A record of the user's own may have a `role` and nothing else.
        _ => Message::deserialize(value)
            .ok()
            .filter(|_| value.get("content").is_some())
            .unwrap_or_else(|| Message::new(role, value.to_string())),
    }
}
