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
    let blocks: Vec<Block> =
        reply.blocks.into_iter().map(|block| Block { index: None, ..block }).collect();
    rest.extra.insert(BLOCKS.into(), json!(blocks));
    rest
}

fn in_blocks(
    ChatRequest { messages, tools, output, options }: ChatRequest,
) -> Result<ChatRequest<AgenticMessage>> {
    let messages = messages.into_iter().map(blocks_of).collect::<Result<_>>()?;
    Ok(ChatRequest { messages, tools, output, options })
}

fn blocks_of(message: Message) -> Result<AgenticMessage> {
    if let Some(blocks) = message.extra.get(BLOCKS) {
        let mut blocks = Vec::<Block>::deserialize(blocks)?;
        adopt_ids(&mut blocks, &message.tool_calls);
        return Ok(AgenticMessage { role: message.role, blocks, ..AgenticMessage::default() });
    }
    let (id, name) = (message.tool_call_id.unwrap_or_default(), message.name.unwrap_or_default());
    let first = match (message.role, message.extra.get(APPROVED).and_then(Json::as_bool)) {
        (Role::Tool, Some(approved)) => {
            let answer = Content::ApprovalResponse { id, approved };
            // The answer has no place for a reason, so that follows as text.
            let reason = (!approved).then_some(Content::Text(message.content));
            return Ok(AgenticMessage::new(Role::User, [answer].into_iter().chain(reason)));
        }
        (Role::Tool, None) => Some(Content::FunctionResult(Exchange {
            id,
            name,
            text: message.content,
            ..Exchange::default()
        })),
        _ => (!message.content.is_empty()).then_some(Content::Text(message.content)),
    };
    let parts = message.parts.into_iter().map(|part| match part {
        Part::Text { text, .. } => Content::Text(text),
        Part::Media(media) => Content::Media(media),
    });
    let calls = message.tool_calls.into_iter().map(|ToolCall { id, name, arguments, .. }| {
        Content::FunctionCall(Exchange { id, name, text: arguments, ..Exchange::default() })
    });
    let role = if message.role == Role::Tool { Role::User } else { message.role };
    Ok(AgenticMessage::new(role, first.into_iter().chain(parts).chain(calls)))
}

/// An agent renames calls whose ids repeat, and their results go by the new ids.
fn adopt_ids(blocks: &mut [Block], calls: &[ToolCall]) {
    let mut ids = calls.iter().filter(|call| call.server.is_none()).map(|call| &call.id);
    for block in blocks {
        if let Content::FunctionCall(call) = &mut block.content
            && let Some(id) = ids.next().filter(|id| **id != call.id)
        {
            call.id.clone_from(id);
            block.native = Json::Null;
        }
    }
}
