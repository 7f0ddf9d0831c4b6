use std::fmt::Write;
use std::sync::Arc;

use superstep_core::{ChatModel, Error, ErrorKind, Message, Result, Role, async_trait};
use superstep_graph::Ctx;

use crate::caller::Caller;
use crate::runner::Voice;
use crate::{AgentHandler, Conversation};

const BYTES_PER_TOKEN: usize = 4;

const INSTRUCTION: &str = "Summarise this conversation for the assistant that will carry it on \
and cannot see it. Keep what the user asked for, what was decided, and what is still to do. List \
every action that was already taken, with its ids and amounts, so that none is repeated.";

/// Replaces the older part of a long conversation with a model's summary of it.
///
/// Tokens are counted as four bytes each. The latest messages are kept as they are, up to a quarter
/// of the limit, and a tool call is never parted from its result. The rest is read a limit's worth
/// at a time, since a long thread can be many times what the model takes.
#[derive(Clone)]
#[must_use]
pub struct Summarize {
    caller: Caller,
    limit: usize,
}

impl Summarize {
    /// Has this model summarise a conversation of more than 160,000 tokens.
    pub fn with(model: impl ChatModel) -> Self {
        Self { caller: Caller::new(Arc::new(model)), limit: 160_000 }
    }

    /// Sets how many tokens are too many.
    pub fn above(self, tokens: usize) -> Self {
        Self { limit: tokens, ..self }
    }

    /// Where the part to keep begins: at the last exchange, or earlier while that still fits.
    fn cut(&self, messages: &[Message]) -> usize {
        let (mut cut, mut kept) = (None, 0);
        for (at, message) in messages.iter().enumerate().rev() {
            kept += tokens(message);
            if message.role != Role::Tool && (cut.is_none() || kept <= self.limit / 4) {
                cut = Some(at);
            }
        }
        cut.unwrap_or(0)
    }

    async fn summary(&self, mut unread: &[Message], ctx: &Ctx) -> Result<Message> {
        let mut so_far = None;
        loop {
            let mut size = so_far.as_ref().map_or(0, tokens);
            let fitting = unread.iter().take_while(|message| {
                size += tokens(message);
                size <= self.limit
            });
            let (piece, rest) = unread.split_at(fitting.count().max(1));
            let text = transcript(so_far.iter().chain(piece));
            let request =
                self.caller.request(vec![Message::system(INSTRUCTION), Message::user(text)], ctx);
            let gist = self.caller.text(self.caller.reply(request, ctx, &Voice::SILENT).await?)?;
            if gist.trim().is_empty() {
                let why = "the model gave an empty summary, which would lose the conversation";
                return Err(Error::new(ErrorKind::Model, why));
            }
            let summary = Message::user(format!("A summary of the conversation so far:\n{gist}"));
            if rest.is_empty() {
                return Ok(summary);
            }
            (so_far, unread) = (Some(summary), rest);
        }
    }
}

#[async_trait]
impl AgentHandler for Summarize {
    async fn before_model(&self, conversation: &mut Conversation, ctx: &Ctx) -> Result<()> {
        let messages = &mut conversation.messages;
        if messages.iter().map(tokens).sum::<usize>() <= self.limit {
            return Ok(());
        }
        let rules = messages.iter().take_while(|message| message.role == Role::System).count();
        let older = rules..self.cut(messages);
        if older.is_empty() {
            return Ok(());
        }
        let unread = &messages[older.clone()];
        let summary = ctx.task("summary", |ctx| async move { self.summary(unread, &ctx).await });
        let summary = summary.await?;
        messages.splice(older, [summary]);
        Ok(())
    }
}

fn tokens(message: &Message) -> usize {
    let calls = message.tool_calls.iter().map(|call| call.name.len() + call.arguments.len());
    (message.content.len() + calls.sum::<usize>()).div_ceil(BYTES_PER_TOKEN)
}

fn transcript<'a>(messages: impl Iterator<Item = &'a Message>) -> String {
    let mut text = String::new();
    for message in messages {
        let name = message.name.as_ref().map(|name| format!(" {name}")).unwrap_or_default();
        let _ = writeln!(text, "{:?}{name}: {}", message.role, message.content);
        for call in &message.tool_calls {
            let _ = writeln!(text, "Calls {}: {}", call.name, call.arguments);
        }
    }
    text
}
