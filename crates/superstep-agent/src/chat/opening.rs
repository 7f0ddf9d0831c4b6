//! The first messages that a model is sent.

use std::sync::Arc;

use superstep_core::{Data, Error, ErrorKind, Json, Message, Part, Result, Role, Value};
use superstep_graph::Ctx;

use crate::AgentInput;
use crate::history::{continued, conversation};

type Write<I, T = String> = Arc<dyn Fn(&I, &Ctx) -> Result<T> + Send + Sync>;

/// How a conversation is begun from an `I`.
pub(super) struct Opening<I> {
    pub(super) instruction: Option<Write<I>>,
    pub(super) conversation: Option<Write<I, Vec<Message>>>,
    pub(super) attach: Option<Write<I, Vec<Part>>>,
    pub(super) continues_thread: bool,
}

impl<I> Default for Opening<I> {
    fn default() -> Self {
        Self { instruction: None, conversation: None, attach: None, continues_thread: true }
    }
}

impl<I: Data> Opening<I> {
    /// The instruction and the conversation of a node.
    pub(super) fn for_node(&self, input: I, ctx: &Ctx) -> Result<(Option<String>, Vec<Message>)> {
        let instruction = self.instruction(&input, ctx)?;
        let (written, parts) = self.written(&input, ctx)?;
        let (is_one, mut messages) = match written {
            Some(written) => (written.len() == 1, written),
            None => conversation(Value::new(input))?,
        };
        attach(&mut messages, parts);
        Ok((instruction, continued(messages, is_one && self.continues_thread, ctx)))
    }

    pub(super) fn instruction(&self, input: &I, ctx: &Ctx) -> Result<Option<String>> {
        self.instruction.as_ref().map(|write| write(input, ctx)).transpose()
    }

    /// The messages to send in the input's place, if any, and the parts to attach.
    pub(super) fn written(
        &self,
        input: &I,
        ctx: &Ctx,
    ) -> Result<(Option<Vec<Message>>, Vec<Part>)> {
        let parts = self.attach.as_ref().map_or(Ok(Vec::new()), |parts| parts(input, ctx))?;
        Ok((self.conversation.as_ref().map(|write| write(input, ctx)).transpose()?, parts))
    }
}

pub(super) fn attach(messages: &mut Vec<Message>, parts: Vec<Part>) {
    match messages.iter_mut().rfind(|message| message.role == Role::User) {
        Some(last) => last.parts.extend(parts),
        None if parts.is_empty() => {}
        None => messages.push(Message { parts, ..Message::user("") }),
    }
}

pub(super) fn fill(template: &str, input: &AgentInput) -> Result<String> {
    let unfit = |why: String| Error::new(ErrorKind::Expression, format!("its instruction {why}"));
    let (mut filled, mut rest) = (String::new(), template);
    while let Some(at) = rest.find(['{', '}']) {
        let (brace, after) = rest[at..].split_at(1);
        filled += &rest[..at];
        if let Some(after) = after.strip_prefix(brace) {
            (filled, rest) = (filled + brace, after);
            continue;
        }
        let placeholder = after.split_once('}').filter(|_| brace == "{");
        let (key, after) = placeholder.ok_or_else(|| unfit(format!("has a lone `{brace}`")))?;
        match input.values.get(key) {
            Some(Json::String(text)) => filled += text,
            Some(other) => filled += &other.to_string(),
            None => {
                return Err(unfit(format!("needs the session value `{key}`, which is not set")));
            }
        }
        rest = after;
    }
    Ok(filled + rest)
}
