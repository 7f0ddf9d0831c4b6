//! One chat request, and reading its reply whole or as it comes.

use std::collections::HashMap;

use futures::StreamExt;
use rig_core::DynModel;
use rig_core::completion::CompletionRequest;
use rig_core::message::AssistantContent;
use rig_core::operation::Completion;
use rig_core::streaming::{CompletionStream, Item, Part, StreamEvent};
use superstep_core::{
    AgenticMessage, Block, ChatRequest, Content, ErrorKind, Json, Result, Stream,
};

use super::failure::Failure;
use super::link::{Link, Resend};
use super::names::ToolNames;
use super::request;
use crate::{HostedMcp, Model};

/// Every reader of a stream holds its chunks, so these bound memory better than its size on the wire does.
const MAX_CHUNKS: usize = 250_000;
const MAX_TEXT_BYTES: usize = 4 << 20;

pub(super) struct Call {
    pub(super) link: Link,
    pub(super) names: ToolNames,
    pub(super) structured: bool,
    wire: DynModel<Completion>,
    request: CompletionRequest,
}

impl Call {
    pub(super) async fn prepare(
        model: &Model,
        request: ChatRequest<AgenticMessage>,
    ) -> Result<Self> {
        let mut link = Link::open(model).await?;
        let mut blocks = request.messages.iter().flat_map(|message| &message.blocks);
        if blocks.any(|block| matches!(block.content, Content::ApprovalResponse { .. })) {
            link.resend = Resend::Never;
        } else if !model.mcp_servers.values().all(HostedMcp::asks) {
            link.resend = Resend::IfTurnedAway;
        }
        let (names, structured) = (ToolNames::of(&request.tools), request.output.is_some());
        let request = request::encode(request, &names, &mut link).await?;
        Ok(Self { wire: request::wire_for(&request, &link)?, link, names, structured, request })
    }

    pub(super) async fn whole(self) -> Result<AgenticMessage> {
        let attempt = || self.link.patiently(self.wire.call(self.request.clone()));
        let reply = self.link.retrying(attempt).await.and_then(|response| self.decode(&response));
        reply.map_err(|error| self.link.final_if_unsafe(error))
    }

    pub(super) fn streamed(self) -> Stream<AgenticMessage> {
        Stream::new(async_stream::try_stream! {
            let ending = |error| self.link.final_if_unsafe(error);
            // Once anything has been shown, a second attempt would show it twice.
            let (mut reading, mut next) = self.link.retrying(|| self.begin()).await.map_err(ending)?;
            while let Some(block) = next {
                yield AgenticMessage { blocks: vec![block], ..AgenticMessage::default() };
                next = reading.next(&self.link).await.map_err(|failure| ending(failure.error))?;
            }
            yield reading.rest(&self).await.map_err(ending)?;
        })
    }

    async fn begin(&self) -> Result<(Reading, Option<Block>), Failure> {
        let events = self.link.patiently(async { self.wire.stream(self.request.clone()) }).await?;
        let mut reading =
            Reading { events, held: HashMap::new(), shown: Vec::new(), chunks: 0, bytes: 0 };
        let first = reading.next(&self.link).await?;
        Ok((reading, first))
    }
}

/// A reply on its way. Only text and reasoning are passed on before it ends, so that nothing acts
/// on a call that was cut short.
struct Reading {
    events: CompletionStream,
    /// For each part, its last characters if they might be the start of a secret.
    held: HashMap<Part, String>,
    /// The parts that have been passed on in full.
    shown: Vec<(Part, AssistantContent)>,
    chunks: usize,
    bytes: usize,
}

impl Reading {
    async fn next(&mut self, link: &Link) -> Result<Option<Block>, Failure> {
        while let Some(item) =
            link.patiently(async { self.events.next().await.transpose() }).await?
        {
            let Item::Event(event) = item else { continue };
            let part = event.part();
            let mut clean = |text| link.scrubber.piece(self.held.entry(part).or_default(), text);
            let (is_reasoning, text) = match &event {
                StreamEvent::Text { text, .. } => (false, clean(text)),
                StreamEvent::Reasoning { text, .. } => (true, clean(text)),
                StreamEvent::End { content, .. } => {
                    let Some(held) = self.held.remove(&part) else { continue };
                    self.shown.push((part, content.canonical()));
                    (matches!(content, AssistantContent::Reasoning(_)), link.scrubber.text(held))
                }
                _ => continue,
            };
            (self.chunks, self.bytes) = (self.chunks + 1, self.bytes + text.len());
            if self.chunks > MAX_CHUNKS || self.bytes > MAX_TEXT_BYTES {
                let limits = format!("{MAX_CHUNKS} chunks or {} MiB of text", MAX_TEXT_BYTES >> 20);
                let what = format!("the reply has more than {limits}; set `max_tokens`");
                return Err(link.error(ErrorKind::Model, what).into());
            }
            if !text.is_empty() {
                let content =
                    if is_reasoning { Content::Reasoning(text) } else { Content::Text(text) };
                return Ok(Some(Block {
                    content,
                    index: Some(index_of(part)),
                    native: Json::Null,
                }));
            }
        }
        Ok(None)
    }

    /// All that [`next`](Self::next) left out.
    async fn rest(mut self, call: &Call) -> Result<AgenticMessage> {
        let response = call.link.patiently(self.events.finish()).await.map_err(|it| it.error)?;
        let mut rest = call.decode(&response)?;
        let mut free = 0;
        for (block, whole) in rest.blocks.iter_mut().zip(&response.choice) {
            let (mut index, whole) = (free, whole.canonical());
            if let Content::Text(text) | Content::Reasoning(text) = &mut block.content
                && let Some(at) = self.shown.iter().position(|(_, shown)| *shown == whole)
            {
                index = index_of(self.shown.remove(at).0);
                text.clear();
            }
            (block.index, free) = (Some(index), free.max(index.saturating_add(1)));
        }
        Ok(rest)
    }
}

/// Leaves room around a streamed block for those whose place is known only at the end.
fn index_of(part: Part) -> u32 {
    (part.index() as u32 + 1).saturating_mul(256)
}
