//! From rig's reply to ours, with secrets taken out.

use rig_core::completion::{CompletionResponse, FinishReason};
use rig_core::message::{AssistantContent, DocumentSourceKind, MimeType};
use superstep_core::{
    AgenticMessage, Block, Content, ErrorKind, Exchange, Json, Media, MediaSource, Result, Usage,
    read_json,
};

use super::call::Call;
use super::history::Native;

/// The fields of a provider's text or call that our own blocks say as well.
const PLAIN_FIELDS: [&str; 13] = [
    "arguments",
    "call_id",
    "content",
    "function",
    "functionCall",
    "id",
    "index",
    "input",
    "name",
    "role",
    "status",
    "text",
    "type",
];

impl Call {
    /// The reply, with one block for each of rig's.
    pub(super) fn decode(&self, response: &CompletionResponse) -> Result<AgenticMessage> {
        let failed = |what: &str| Err(self.link.error(ErrorKind::Model, what));
        let goes_back = !response.choice.iter().all(is_plain);
        let blocks = Vec::from_iter(response.choice.iter().map(|part| {
            let item = match part {
                AssistantContent::Opaque(it) => Some(&it.item)
                    .filter(|_| it.replay || it.kind() == Some("mcp_approval_request")),
                other => other.native_item(),
            };
            let native = goes_back.then(|| {
                let item = self.link.scrubber.json(item.cloned().unwrap_or_default());
                Native::json(&response.origin, item)
            });
            Block { content: self.content(part), index: None, native: native.unwrap_or_default() }
        }));
        let calls = blocks.iter().any(|block| {
            matches!(block.content, Content::FunctionCall(_) | Content::ApprovalRequest(_))
        });
        let finish_reason = match (response.finish_reason(), &response.error) {
            (Some(FinishReason::ContentFilter), _) => {
                return failed("the reply was stopped by a content filter");
            }
            (Some(FinishReason::Length), _) if calls || self.structured => {
                return failed("the reply was cut off at its token limit: raise `max_tokens`");
            }
            (_, Some(error)) => return failed(error),
            (Some(FinishReason::Length), _) => "length".into(),
            _ if calls => "tool_calls".into(),
            (Some(FinishReason::Other(reason)), _) => self.link.scrubber.text(reason),
            _ => "stop".into(),
        };
        let usage = response.usage.is_reported().then(|| usage(&response.usage));
        let finish_reason = Some(finish_reason);
        Ok(AgenticMessage { blocks, usage, finish_reason, ..AgenticMessage::default() })
    }

    fn content(&self, part: &AssistantContent) -> Content {
        let clean = |text: &str| self.link.scrubber.text(text.into());
        match part {
            AssistantContent::Text(it) => Content::Text(clean(&it.text)),
            AssistantContent::Reasoning(it) => Content::Reasoning(clean(&it.text)),
            AssistantContent::ToolCall(call) => {
                let function = &call.function;
                let arguments = function.invalid_arguments.clone().or_else(|| misread(part));
                Content::FunctionCall(Exchange {
                    id: clean(&call.id.wire()),
                    name: clean(self.names.real(&function.name)),
                    server: String::new(),
                    text: clean(
                        &arguments.unwrap_or_else(|| function.arguments_value().to_string()),
                    ),
                })
            }
            AssistantContent::Image(image) => Content::Media(Media {
                media_type: image
                    .media_type
                    .as_ref()
                    .map_or("image/*", MimeType::to_mime_type)
                    .into(),
                source: match &image.data {
                    DocumentSourceKind::Base64(data) => MediaSource::Base64(data.clone()),
                    DocumentSourceKind::Url(url) => MediaSource::Url(clean(url)),
                    _ => MediaSource::Base64(String::new()),
                },
            }),
            AssistantContent::Opaque(opaque) => {
                let field = |name: &str| match &opaque.item[name] {
                    Json::Null => String::new(),
                    Json::String(text) => clean(text),
                    other => clean(&other.to_string()),
                };
                let (id, server) = (field("id"), field("server_label"));
                let call =
                    |name, text| Exchange { id, server, name: field(name), text: field(text) };
                match opaque.kind() {
                    Some("mcp_approval_request") => {
                        Content::ApprovalRequest(call("name", "arguments"))
                    }
                    Some("mcp_call") => Content::McpCall(call("name", "arguments")),
                    _ => Content::ServerCall(call("type", "action")),
                }
            }
            _ => Content::ServerCall(Exchange::default()),
        }
    }
}

/// A call's arguments as the model wrote them, if rig dropped a key or rounded an integer.
fn misread(call: &AssistantContent) -> Option<String> {
    let item = call.native_item()?;
    let written = item.get("function").unwrap_or(item).get("arguments")?.as_str()?;
    read_json(written).is_err_and(|bad| !bad.is_malformed).then(|| written.into())
}

/// Whether the provider can do without its own form of this block in later requests.
fn is_plain(part: &AssistantContent) -> bool {
    let fields = part.native_item().and_then(Json::as_object).into_iter().flatten();
    !matches!(part, AssistantContent::Reasoning(_) | AssistantContent::Opaque(_))
        && fields.into_iter().all(|(name, it)| it.is_null() || PLAIN_FIELDS.contains(&&**name))
}

fn usage(usage: &rig_core::completion::Usage) -> Usage {
    let prompt_tokens = usage.input_tokens.unwrap_or(0);
    let completion_tokens = usage.output_tokens.unwrap_or(0);
    Usage {
        prompt_tokens,
        completion_tokens,
        total_tokens: usage.total_tokens.unwrap_or(prompt_tokens.saturating_add(completion_tokens)),
        cached_tokens: usage.cached_input_tokens.unwrap_or(0),
        reasoning_tokens: usage.reasoning_tokens.unwrap_or(0),
    }
}
