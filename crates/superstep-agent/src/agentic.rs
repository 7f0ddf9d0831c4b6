//! Lets a model that talks in content blocks take part in the one agent loop.

use futures::stream;
use serde::Deserialize;
use serde_json::json;
use superstep_core::{
    AgenticMessage, AgenticModel, Block, ChatModel, ChatRequest, Content, Exchange, Json, Message,
    ModelInfo, Part, Result, Role, Stream, ToolCall, async_trait,
};

/// In `Message::extra`: the reply's blocks, which go back to the provider as they came.
const BLOCKS: &str = "blocks";

/// In `Message::extra`: a person's answer to a provider's request for approval.
pub(crate) const APPROVED: &str = "approved";

/// An [`AgenticModel`] as a [`ChatModel`].
///
/// Function calls become tool calls, and so do the provider's requests to use an MCP server, which
/// an agent puts to a person. Reasoning and server tool blocks ride along in [`Message::extra`].
pub struct Agentic<T>(T);

impl<T: AgenticModel> Agentic<T> {
    /// Wraps a model.
    pub fn new(model: T) -> Self {
        Self(model)
    }
}

#[async_trait]
impl<T: AgenticModel> ChatModel for Agentic<T> {
    fn info(&self) -> ModelInfo {
        self.0.info()
    }

    fn asks_approval(&self) -> bool {
        self.0.asks_approval()
    }

    async fn generate(&self, request: ChatRequest) -> Result<Message> {
        let reply = self.0.generate(in_blocks(request)?).await?;
        Message::concat(vec![words_of(&reply), rest_of(reply)])
    }

    async fn stream(&self, request: ChatRequest) -> Result<Stream<Message>> {
        let chunks = self.0.stream(in_blocks(request)?).await?;
        Ok(Stream::new(stream::try_unfold(Some((chunks, Vec::new())), |reading| async {
            let Some((mut chunks, mut seen)) = reading else { return Ok(None) };
            let Some(chunk) = chunks.next().await.transpose()? else {
                return Ok(Some((rest_of(AgenticMessage::concat(seen)?), None)));
            };
            let words = words_of(&chunk);
            seen.push(chunk);
            Ok(Some((words, Some((chunks, seen)))))
        })))
    }
}

/// The parts of a reply that can be shown as they come.
fn words_of(reply: &AgenticMessage) -> Message {
    let reasoning = reply.blocks.iter().filter_map(|block| match &block.content {
        Content::Reasoning(text) => Some(text.as_str()),
        _ => None,
    });
    Message { reasoning: reasoning.collect(), ..Message::assistant(reply.text()) }
}

/// The parts that only make sense whole.
fn rest_of(reply: AgenticMessage) -> Message {
    let mut rest =
        Message { usage: reply.usage, finish_reason: reply.finish_reason, ..Message::default() };
    for block in &reply.blocks {
        let call = |it: &Exchange| ToolCall::new(&it.id, &it.name, &it.text);
        match &block.content {
            Content::FunctionCall(it) => rest.tool_calls.push(call(it)),
            Content::ApprovalRequest(it) => {
                rest.tool_calls.push(ToolCall { server: Some(it.server.clone()), ..call(it) })
            }
            Content::Media(media) => rest.parts.push(Part::Media(media.clone())),
            _ => {}
        }
    }
    let is_plain = |block: &Block| {
        block.native.is_null()
            && matches!(
                block.content,
                Content::Text(_) | Content::Reasoning(_) | Content::FunctionCall(_)
            )
    };
    if !reply.blocks.iter().all(is_plain) {
        let blocks = reply.blocks.into_iter().map(|block| Block { index: None, ..block });
        rest.extra.insert(BLOCKS.into(), json!(blocks.collect::<Vec<_>>()));
    }
    rest
}

fn in_blocks(
    ChatRequest { messages, tools, output, options }: ChatRequest,
) -> Result<ChatRequest<AgenticMessage>> {
    let messages = messages.into_iter().map(blocks_of).collect::<Result<_>>()?;
    Ok(ChatRequest { messages, tools, output, options })
}

fn blocks_of(mut message: Message) -> Result<AgenticMessage> {
    let kept = message.extra.remove(BLOCKS).map(Vec::<Block>::deserialize).transpose()?;
    let mut whole = AgenticMessage {
        role: message.role,
        blocks: kept.unwrap_or_default(),
        ..AgenticMessage::default()
    };
    let said = words_of(&whole);
    let (same_reasoning, same_text) =
        (said.reasoning == message.reasoning, said.content == message.content);
    let calls: Vec<Exchange> = message
        .tool_calls
        .into_iter()
        .filter(|call| call.server.is_none())
        .map(|ToolCall { id, name, arguments, .. }| Exchange {
            id,
            name,
            text: arguments,
            ..Exchange::default()
        })
        .collect();
    let same_calls = adopt_ids(&mut whole.blocks, &calls);
    // What was edited or redacted since must not go out in its old form.
    whole.blocks.retain(|block| match &block.content {
        Content::Reasoning(_) => same_reasoning,
        Content::Text(_) => same_text,
        Content::FunctionCall(_) => same_calls,
        Content::Media(media) => {
            let shown = message
                .parts
                .iter()
                .position(|part| matches!(part, Part::Media(it) if it == media));
            shown.map(|position| message.parts.remove(position)).is_some()
        }
        _ => true,
    });
    let text = |same: bool, text: String| (!same && !text.is_empty()).then_some(text);
    let mut contents: Vec<Content> =
        text(same_reasoning, message.reasoning).map(Content::Reasoning).into_iter().collect();
    let (id, name) = (message.tool_call_id.unwrap_or_default(), message.name.unwrap_or_default());
    match (message.role, message.extra.get(APPROVED).and_then(Json::as_bool)) {
        (Role::Tool, Some(approved)) => {
            contents.push(Content::ApprovalResponse { id, approved });
            // The answer has no place for a reason, so that follows as text.
            contents.extend(text(approved, message.content).map(Content::Text));
        }
        (Role::Tool, None) => {
            contents.push(Content::FunctionResult(Exchange {
                id,
                name,
                text: message.content,
                ..Exchange::default()
            }));
        }
        _ => contents.extend(text(same_text, message.content).map(Content::Text)),
    }
    contents.extend(message.parts.into_iter().map(|part| match part {
        Part::Text { text, .. } => Content::Text(text),
        Part::Media(media) => Content::Media(media),
    }));
    contents.extend(calls.into_iter().filter(|_| !same_calls).map(Content::FunctionCall));
    whole.blocks.extend(contents.into_iter().map(Block::from));
    if whole.role == Role::Tool {
        whole.role = Role::User;
    }
    Ok(whole)
}

/// Whether the blocks make exactly these calls. An agent renames calls whose ids repeat, and their
/// results go by the new ids, so the blocks take those.
fn adopt_ids(blocks: &mut [Block], calls: &[Exchange]) -> bool {
    let mut calls = calls.iter();
    let all_found = blocks.iter_mut().all(|block| {
        let Content::FunctionCall(kept) = &mut block.content else { return true };
        let Some(call) =
            calls.next().filter(|call| (&call.name, &call.text) == (&kept.name, &kept.text))
        else {
            return false;
        };
        if kept.id != call.id {
            kept.id.clone_from(&call.id);
            block.native = Json::Null;
        }
        true
    });
    all_found && calls.next().is_none()
}
