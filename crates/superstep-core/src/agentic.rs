//! The message model of APIs that reply in typed blocks, such as OpenAI Responses.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::concat::{empty_stream, join_json};
use crate::message::agree;
use crate::{Error, ErrorKind, Json, Media, Result, Role, Usage};

/// One turn made of content blocks, or one chunk of a streamed turn.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AgenticMessage {
    /// Who it is from. Function results are the user's.
    pub role: Role,
    /// Its content, in order.
    pub blocks: Vec<Block>,
    /// The tokens that the call used.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// Why the model stopped, in the words of Chat Completions: `stop`, `length`, …
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub finish_reason: Option<String>,
}

/// A piece of an [`AgenticMessage`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Block {
    /// What it holds.
    pub content: Content,
    /// In a stream, the block that this fragment belongs to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub index: Option<u32>,
    /// The provider's own form of it, for those that need it sent back unchanged.
    #[serde(default, skip_serializing_if = "Json::is_null")]
    pub native: Json,
}

/// What a [`Block`] holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    /// Text.
    Text(String),
    /// The model's reasoning.
    Reasoning(String),
    /// An image, a sound, a video or a file.
    Media(Media),
    /// A call to one of our tools, with its arguments.
    FunctionCall(Exchange),
    /// That tool's result.
    FunctionResult(Exchange),
    /// A call that the provider makes to a tool of its own.
    ServerCall(Exchange),
    /// That tool's result.
    ServerResult(Exchange),
    /// A call that the provider makes to an MCP server.
    McpCall(Exchange),
    /// That server's result.
    McpResult(Exchange),
    /// The provider asks whether it may make an MCP call.
    ApprovalRequest(Exchange),
    /// The answer to that.
    ApprovalResponse {
        /// The request's id.
        id: String,
        /// Whether it may.
        approved: bool,
    },
}

/// A call, or its result.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Exchange {
    /// Pairs a call with its result.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// The MCP server's label, if there is one.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub server: String,
    /// A call's arguments as JSON text, or a result's text.
    pub text: String,
}

impl AgenticMessage {
    /// A message of complete blocks.
    pub fn new(role: Role, contents: impl IntoIterator<Item = Content>) -> Self {
        Self { role, blocks: contents.into_iter().map(Block::from).collect(), ..Self::default() }
    }

    /// The text of all its text blocks.
    pub fn text(&self) -> String {
        let texts = self.blocks.iter().filter_map(|block| match &block.content {
            Content::Text(text) => Some(text.as_str()),
            _ => None,
        });
        texts.collect()
    }

    /// Joins the chunks of one streamed message. Fragments group by index, in ascending order.
    pub fn concat(chunks: Vec<Self>) -> Result<Self> {
        let mut whole = Self::new(chunks.first().ok_or_else(empty_stream)?.role, []);
        let mut fragments = Vec::new();
        for chunk in chunks {
            if chunk.role != whole.role {
                return Err(unjoinable("chunks of one message disagree on the role"));
            }
            whole.usage = chunk.usage.into_iter().chain(whole.usage).reduce(Usage::max);
            whole.finish_reason = chunk.finish_reason.or(whole.finish_reason);
            fragments.extend(chunk.blocks);
        }
        if fragments.windows(2).any(|pair| pair[0].index.is_some() != pair[1].index.is_some()) {
            return Err(unjoinable("one message mixes blocks with and without a stream index"));
        }
        fragments.sort_by_key(|block| block.index);
        for fragment in fragments {
            match whole.blocks.last_mut() {
                Some(open) if open.index.is_some() && open.index == fragment.index => {
                    open.add(fragment)?
                }
                _ => whole.blocks.push(fragment),
            }
        }
        Ok(whole)
    }
}

impl Block {
    fn add(&mut self, fragment: Self) -> Result<()> {
        use Content::{
            ApprovalRequest, FunctionCall, FunctionResult, McpCall, McpResult, Reasoning,
            ServerCall, ServerResult, Text,
        };
        self.native = join_json(vec![self.native.take(), fragment.native])?;
        match (&mut self.content, fragment.content) {
            (Text(text), Text(more)) | (Reasoning(text), Reasoning(more)) => text.push_str(&more),
            (FunctionCall(open), FunctionCall(more))
            | (FunctionResult(open), FunctionResult(more))
            | (ServerCall(open), ServerCall(more))
            | (ServerResult(open), ServerResult(more))
            | (McpCall(open), McpCall(more))
            | (McpResult(open), McpResult(more))
            | (ApprovalRequest(open), ApprovalRequest(more)) => {
                agree("call id", &mut open.id, more.id)?;
                agree("tool name", &mut open.name, more.name)?;
                agree("server", &mut open.server, more.server)?;
                open.text.push_str(&more.text);
            }
            _ => return Err(unjoinable("blocks that cannot be joined share a stream index")),
        }
        Ok(())
    }
}

impl From<Content> for Block {
    fn from(content: Content) -> Self {
        Self { content, index: None, native: Json::Null }
    }
}

fn unjoinable(why: &str) -> Error {
    Error::new(ErrorKind::Merge, why)
}
