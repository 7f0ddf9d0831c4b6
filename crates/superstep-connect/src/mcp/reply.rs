//! One exchange with a server, as the ledger stores it.

use std::collections::BTreeMap;

use rmcp::model::{CallToolResponse, CallToolResult, ContentBlock, InputRequest, ResourceContents};
use serde::{Deserialize, Serialize};
use serde_json::Map;
use superstep_agent::ToolOutput;
use superstep_core::{Error, ErrorKind, Json, Media, MediaSource, Part, Result, read_json_reply};

use super::question::{Question, unsupported};
use crate::scrub::Scrubber;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Request {
    pub(super) server: String,
    pub(super) tool: String,
    pub(super) arguments: Map<String, Json>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) answers: BTreeMap<String, Json>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) continues: Option<Continuation>,
}

/// How a call goes on after its questions.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Continuation {
    /// It has ended, and is sent again with the answers and this state of the server's.
    State(Option<String>),
    /// It is held open under this name, and lasts only as long as the session.
    Held(String),
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "$mcp", rename_all = "snake_case")]
pub(super) enum Reply {
    Done(ToolOutput),
    Asks {
        questions: BTreeMap<String, Question>,
        continuation: Continuation,
    },
    /// The answers were not taken, because the call that asked is gone.
    Lost {
        why: String,
    },
    /// What a person said the result was, after an unknown outcome.
    #[serde(untagged)]
    Supplied(Json),
}

impl Reply {
    pub(super) fn read(response: CallToolResponse, scrubber: &Scrubber) -> Result<Self> {
        let pause = match response {
            CallToolResponse::Complete(result) => return output(result, scrubber).map(Self::Done),
            CallToolResponse::InputRequired(pause) => pause,
            _ => return Err(unsupported()),
        };
        let question = |(name, request)| match request {
            InputRequest::Elicitation(it) => Ok((name, Question::read(it.params, scrubber)?)),
            _ => Err(unsupported()),
        };
        let questions = pause.input_requests.into_iter().flatten().map(question);
        let state = pause.request_state.map(|state| scrubber.text(state));
        let continuation = Continuation::State(state);
        Ok(Self::Asks { questions: questions.collect::<Result<_>>()?, continuation })
    }
}

fn output(result: CallToolResult, scrubber: &Scrubber) -> Result<ToolOutput> {
    let (mut texts, mut parts) = (Vec::new(), Vec::new());
    let mut attach = |media_type: String, data: String| {
        let source = MediaSource::Base64(scrubber.text(data));
        parts.push(Part::Media(Media { media_type: scrubber.text(media_type), source }));
    };
    for block in result.content {
        match block {
            ContentBlock::Text(block) => texts.push(block.text),
            ContentBlock::Image(image) => attach(image.mime_type, image.data),
            ContentBlock::Audio(audio) => attach(audio.mime_type, audio.data),
            ContentBlock::Resource(embedded) => match embedded.resource {
                ResourceContents::TextResourceContents { text, .. } => texts.push(text),
                ResourceContents::BlobResourceContents { mime_type, blob, .. } => {
                    attach(mime_type.unwrap_or_else(|| "application/octet-stream".into()), blob);
                }
                other => texts.push(serde_json::to_string(&other)?),
            },
            other => texts.push(serde_json::to_string(&other)?),
        }
    }
    let text = texts.join("\n");
    // Beside media, structured content tends to repeat the bytes, which no model should read.
    let structured = result.structured_content.filter(|_| parts.is_empty());
    let structured = structured.map(|json| scrubber.json(unrounded(json, &text)));
    let text = scrubber.text(text);
    if result.is_error == Some(true) {
        let why = match structured {
            _ if !text.is_empty() => text,
            Some(json) => json.to_string(),
            None => "the tool failed and gave no reason".into(),
        };
        return Err(Error::new(ErrorKind::Tool, why).definite());
    }
    Ok(ToolOutput { value: structured.unwrap_or(Json::String(text)), parts })
}

/// rmcp rounds integers beyond 64 bits. Servers repeat structured content as text, which has them.
fn unrounded(structured: Json, text: &str) -> Json {
    let is_twin = |_: &Json| serde_json::from_str::<Json>(text).is_ok_and(|it| it == structured);
    read_json_reply(text).ok().filter(is_twin).unwrap_or(structured)
}
