//! From our request to rig's.

use indexmap::IndexMap;
use rig_core::completion::{CompletionRequest, ToolDefinition};
use rig_core::message::{
    self as rig, AssistantContent, AssistantMessage, CallId, Origin, ToolFunction, ToolName,
    UserContent,
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use superstep_core::{ChatRequest, Error, ErrorKind, Json, Message, Part, Result, Role};

use super::format::response_format;

const MAX_NAME_LEN: usize = 64;

/// What a server sent that it expects back, such as a signature on a call. It is kept in
/// [`Message::extra`] under [`Replay::KEY`], in the server's own form.
#[derive(Serialize, Deserialize)]
pub(super) struct Replay {
    pub(super) api: String,
    pub(super) model: String,
    pub(super) reasoning: Option<Json>,
    /// By call id.
    pub(super) calls: IndexMap<String, Json>,
}

impl Replay {
    pub(super) const KEY: &str = "openai";
}

/// Tools' names as servers accept them, each with the real name.
pub(super) struct ToolNames(IndexMap<String, String>);

impl ToolNames {
    pub(super) fn of(request: &ChatRequest) -> Self {
        let mut real: Vec<_> = request.tools.iter().map(|tool| &tool.name).collect();
        // Names that are already acceptable keep their spelling.
        real.sort_by_key(|name| acceptable(name) != **name);
        let mut names = IndexMap::new();
        for name in real {
            let mut wire = acceptable(name);
            while names.contains_key(&wire) {
                wire = acceptable(&format!("_{}_{wire}", names.len()));
            }
            names.insert(wire, name.clone());
        }
        Self(names)
    }

    pub(super) fn real<'a>(&'a self, wire: &'a str) -> &'a str {
        self.0.get(wire).map_or(wire, String::as_str)
    }

    fn wire(&self, real: &str) -> Result<ToolName> {
        let known = self.0.iter().find(|(_, name)| *name == real);
        Ok(ToolName::new(known.map_or_else(|| acceptable(real), |(wire, _)| wire.clone()))?)
    }
}

fn acceptable(name: &str) -> String {
    let name = if name.is_empty() { "tool" } else { name };
    let safe = name.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' });
    safe.take(MAX_NAME_LEN).collect()
}

pub(super) fn encode(
    request: ChatRequest,
    names: &ToolNames,
    schema_with_tools: bool,
) -> Result<CompletionRequest> {
    let ChatRequest { mut messages, tools, output, options } = request;
    let mut encoded =
        CompletionRequest::new("").temperature(options.temperature).max_tokens(options.max_tokens);
    if let Some(output) = output {
        let answered = messages.last().is_some_and(|message| message.role == Role::Tool);
        if schema_with_tools || tools.is_empty() || answered {
            encoded.additional_params =
                Some(json!({ "response_format": response_format(&output) }));
        } else {
            let rule =
                format!("Give your final answer as JSON with this schema: {}", output.schema);
            match messages.first_mut().filter(|first| first.role == Role::System) {
                Some(instruction) => instruction.content += &format!("\n\n{rule}"),
                None => messages.insert(0, Message::system(rule)),
            }
        }
    }
    for tool in tools {
        let (name, description, parameters) =
            (names.wire(&tool.name)?, tool.description, tool.parameters);
        encoded.tools.push(ToolDefinition { name, description, parameters });
    }
    encoded.chat_history =
        messages.into_iter().map(|it| encode_message(it, names)).collect::<Result<_>>()?;
    // Compatible servers have their own words for a normal end.
    Ok(encoded.accept_unknown_finish_reasons(true))
}

fn encode_message(mut message: Message, names: &ToolNames) -> Result<rig::Message> {
    for part in std::mem::take(&mut message.parts) {
        match part {
            Part::Text { text, .. } => message.content += &text,
            Part::Media(media) => {
                let refusal =
                    format!("the `openai` provider sends only text, not {}", media.media_type);
                return Err(Error::new(ErrorKind::Model, refusal));
            }
        }
    }
    Ok(match message.role {
        Role::System => rig::Message::system(message.content),
        Role::User => UserContent::text(message.content).into(),
        Role::Assistant => encode_turn(message, names)?.into(),
        Role::Tool => rig::Message::tool_result(
            CallId::from_wire(message.tool_call_id.unwrap_or_default()),
            names.wire(&message.name.unwrap_or_default())?,
            message.content,
        ),
    })
}

fn encode_turn(message: Message, names: &ToolNames) -> Result<AssistantMessage> {
    let replay = message.extra.get(Replay::KEY).and_then(|json| Replay::deserialize(json).ok());
    let mut content = Vec::new();
    if let Some(item) = replay.as_ref().and_then(|replay| replay.reasoning.clone()) {
        content.push(AssistantContent::reasoning(message.reasoning).with_native(item));
    }
    if !message.content.is_empty() {
        content.push(AssistantContent::text(message.content));
    }
    for call in message.tool_calls {
        let item = replay.as_ref().and_then(|replay| replay.calls.get(&call.id).cloned());
        let function = ToolFunction::parse(names.wire(&call.name)?, &call.arguments);
        let block = AssistantContent::ToolCall(rig::ToolCall::from_wire(call.id, function));
        content.push(item.into_iter().fold(block, AssistantContent::with_native));
    }
    let provider = rig_core::providers::openai::PROVIDER_NAME;
    let origin = replay.map(|replay| Origin::new(replay.api, provider, replay.model));
    Ok(AssistantMessage::new(content).with_origin(origin))
}
