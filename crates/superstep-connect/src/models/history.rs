//! From our conversation to rig's.

use rig_core::completion::{Media as Attached, Place, ReplayTarget};
use rig_core::message::{
    AssistantContent, AssistantMessage, CallId, Document, DocumentMediaType, DocumentSourceKind,
    Image, ImageMediaType, Message, MimeType, Opaque, Origin, Reasoning, ToolCall, ToolFunction,
    ToolResult, ToolResultContent, UserContent,
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use superstep_core::{
    AgenticMessage, Block, Content, Error, Json, Media, MediaSource, Result, Role,
};

use super::names::ToolNames;

/// What [`Block::native`] holds: the block as the provider sent it, and which model to return it to.
#[derive(Serialize, Deserialize)]
pub(super) struct Native {
    api: String,
    provider: String,
    model: String,
    /// Stands for the tools and instructions, to which some models bind their reasoning.
    #[serde(default, skip_serializing_if = "Json::is_null")]
    context: Json,
    item: Json,
}

impl Native {
    pub(super) fn json(origin: &Origin, item: Json) -> Json {
        let (provider, model) = (origin.provider.clone(), origin.model.clone());
        json!(Self {
            api: origin.api.to_string(),
            provider,
            model,
            context: json!(origin.context),
            item
        })
    }

    fn origin(&self) -> Origin {
        let mut origin = Origin::new(self.api.clone(), &self.provider, &self.model);
        origin.context = Deserialize::deserialize(&self.context).ok();
        origin
    }
}

pub(super) fn encode(messages: Vec<AgenticMessage>, names: &ToolNames) -> Result<Vec<Message>> {
    let mut history = Vec::new();
    for message in messages {
        match message.role {
            Role::System => history.push(Message::system(message.text())),
            Role::Assistant => history.push(turn(message.blocks, names)?.into()),
            Role::User | Role::Tool => add_user(message.blocks, &mut history, names)?,
        }
    }
    Ok(history)
}

fn add_user(blocks: Vec<Block>, history: &mut Vec<Message>, names: &ToolNames) -> Result<()> {
    let mut content = Vec::new();
    for block in blocks {
        match block.content {
            Content::Text(text) => content.push(UserContent::text(text)),
            Content::Media(media) => content.push(attachment(media)?),
            Content::FunctionResult(result) => content.push(UserContent::ToolResult(ToolResult {
                call: CallId::from_wire(result.id),
                name: names.wire(&result.name)?,
                content: vec![ToolResultContent::text(result.text)],
                is_error: false,
            })),
            // rig has no such part, but passes on any item in the turn that asked.
            Content::ApprovalResponse { id, approved } => {
                let asking = history.iter_mut().rev().find_map(|message| match message {
                    Message::Assistant(turn) => Some(turn),
                    _ => None,
                });
                let asking = asking.ok_or_else(|| Error::msg("an approval answers no request"))?;
                let item = json!({ "type": "mcp_approval_response", "approval_request_id": id, "approve": approved });
                asking.content.push(AssistantContent::Opaque(Opaque { item, replay: true }));
            }
            _ => return Err(Error::msg("only a model's own turn can hold calls or reasoning")),
        }
    }
    if !content.is_empty() {
        history.push(Message::User { content });
    }
    Ok(())
}

fn attachment(Media { media_type, source }: Media) -> Result<UserContent> {
    let data = match source {
        MediaSource::Url(url) => DocumentSourceKind::Url(url),
        MediaSource::Base64(data) => DocumentSourceKind::Base64(data),
    };
    match ImageMediaType::from_mime_type(&media_type) {
        Some(kind) => {
            Ok(UserContent::Image(Image { data, media_type: Some(kind), ..Image::default() }))
        }
        None if media_type == "application/pdf" => {
            let media_type = Some(DocumentMediaType::PDF);
            Ok(UserContent::Document(Document { data, media_type, additional_params: None }))
        }
        None => Err(Error::msg(format!("only images and PDFs can be sent, not {media_type}"))),
    }
}

fn turn(blocks: Vec<Block>, names: &ToolNames) -> Result<AssistantMessage> {
    let (mut content, mut origin) = (Vec::new(), None);
    for block in blocks {
        let native = serde_json::from_value::<Native>(block.native).ok();
        origin = origin.or(native.as_ref().map(Native::origin));
        let is_native = native.is_some();
        let item = native.map(|native| native.item).filter(|item| !item.is_null());
        let part = match block.content {
            Content::Text(text) => AssistantContent::text(text),
            Content::Reasoning(text) if is_native => {
                let redacted = item.as_ref().is_some_and(|it| it["type"] == "redacted_thinking");
                AssistantContent::Reasoning(Reasoning { redacted, ..Reasoning::new(text) })
            }
            Content::FunctionCall(call) => {
                let function = ToolFunction::parse(names.wire(&call.name)?, &call.text);
                AssistantContent::ToolCall(ToolCall::from_wire(call.id, function))
            }
            Content::ServerCall(_) | Content::McpCall(_) | Content::ApprovalRequest(_) => {
                let opaque = |item| AssistantContent::Opaque(Opaque { item, replay: true });
                content.extend(item.map(opaque));
                continue;
            }
            _ => continue,
        };
        content.push(item.into_iter().fold(part, AssistantContent::with_native));
    }
    Ok(AssistantMessage::new(content).with_origin(origin))
}

/// Says what the model cannot be sent. rig would put a note in its place and carry on.
pub(super) fn unsendable(history: &[Message], wire: &impl ReplayTarget) -> Option<&'static str> {
    let model = wire.model();
    let mut parts = history.iter().flat_map(|message| match message {
        Message::User { content } => &content[..],
        _ => &[],
    });
    parts.find_map(|part| match part {
        UserContent::Image(_) if !wire.accepts(model).user_images => {
            Some("it does not read images")
        }
        UserContent::Image(image) if !wire.encodes(model, Attached::Image(image, Place::User)) => {
            Some("it cannot take this image: send a PNG or JPEG, in Base64")
        }
        UserContent::Document(file) if !wire.encodes(model, Attached::Document(file)) => {
            Some("it cannot take this PDF: send its text")
        }
        _ => None,
    })
}
