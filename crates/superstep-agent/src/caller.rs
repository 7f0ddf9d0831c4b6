//! Calls a model inside a traced span, and holds it to its output type.

use std::sync::Arc;

use superstep_core::{
    ChatModel, ChatRequest, Component, Error, ErrorKind, Json, Message, Result, Stream,
};
use superstep_graph::{Ctx, Work};

use crate::components::with_call_options;
use crate::enveloped::Enveloped;
use crate::tools::Toolbox;

#[derive(Clone)]
pub(crate) struct Caller {
    pub(crate) model: Arc<dyn ChatModel>,
    /// The output format and the options.
    pub(crate) settings: ChatRequest,
    pub(crate) output: Option<Enveloped>,
    pub(crate) offered: Option<Arc<Toolbox>>,
    pub(crate) repairs: u32,
}

impl Caller {
    pub(crate) async fn request(&self, messages: Vec<Message>, ctx: &Ctx) -> Result<ChatRequest> {
        let mut request = ChatRequest { messages, ..self.settings.clone() };
        if let Some(toolbox) = &self.offered {
            request.tools = Arc::clone(toolbox).resolved(ctx).await?.infos();
        }
        Ok(with_call_options(request, ctx))
    }

    /// The whole reply. In a streaming run its chunks still reach watchers and handlers.
    pub(crate) async fn reply(&self, request: ChatRequest, ctx: &Ctx) -> Result<Message> {
        if ctx.is_streaming() {
            return Message::concat(self.stream(request, ctx).await?.chunks().await?);
        }
        ctx.span(self.work(), request, |request, _| self.model.generate(request)).await
    }

    pub(crate) async fn stream(&self, request: ChatRequest, ctx: &Ctx) -> Result<Stream<Message>> {
        ctx.span_stream(self.work(), request, |request, _| self.model.stream(request)).await
    }

    /// `reply` if it fits the output type, else the first repair that does. `before` gives the
    /// conversation that led to it. A repair is offered no tools, so it can do nothing but answer.
    pub(crate) async fn repaired(
        &self,
        mut reply: Message,
        before: impl Fn() -> Vec<Message>,
        ctx: &Ctx,
    ) -> Result<Message> {
        let mut left = self.repairs;
        while let Some(output) = &self.output
            && let Err(why) = read(output, &reply)
        {
            // Asking again would only be cut off again.
            let is_cut = reply.finish_reason.as_deref() == Some("length");
            if left == 0 || is_cut || !reply.tool_calls.is_empty() {
                let cut = if is_cut { " (it ran out of tokens)" } else { "" };
                let start: String = reply.content.chars().take(80).collect();
                let tries = self.repairs - left;
                let what = format!(
                    "after {tries} `repairs`, the model's reply{cut} is not a valid {} (it began {start:?})",
                    output.schema
                );
                return Err(why.with_kind(ErrorKind::Model).context(what));
            }
            left -= 1;
            let complaint = format!(
                "That reply could not be used: {}. Reply again with nothing but JSON that fits this schema: {}",
                why.message(),
                output.json(),
            );
            let messages = [before(), vec![reply, Message::user(complaint)]].concat();
            reply = self
                .reply(
                    with_call_options(ChatRequest { messages, ..self.settings.clone() }, ctx),
                    ctx,
                )
                .await?;
        }
        Ok(reply)
    }

    /// A reply's or a chunk's text. Text cannot say that it was cut short, so that is an error
    /// unless the node set the limit itself.
    pub(crate) fn text(&self, reply: Message) -> Result<String> {
        if reply.finish_reason.as_deref() == Some("length")
            && self.settings.options.max_tokens.is_none()
        {
            let message = "the model ran out of tokens; set `max_tokens` on the node, which also accepts a reply that is cut there";
            return Err(Error::new(ErrorKind::Model, message).permanent());
        }
        Ok(reply.content)
    }

    /// The value in a reply that [`repaired`](Self::repaired) has passed.
    pub(crate) fn structured(&self, reply: &Message) -> Result<Json> {
        self.output
            .as_ref()
            .map_or_else(|| Ok(reply.content.clone().into()), |output| read(output, reply))
    }

    fn work(&self) -> Work {
        let info = self.model.info();
        Work::new(Component::Model, info.model).implementation(info.provider)
    }
}

fn read(output: &Enveloped, reply: &Message) -> Result<Json, Error> {
    // Models that are only asked for JSON, not held to it, like to fence it.
    let text = reply.content.trim();
    let fenced = text.strip_prefix("```").and_then(|text| text.strip_suffix("```"));
    Ok(output
        .open(serde_json::from_str(fenced.map_or(text, |text| text.trim_start_matches("json")))?)?)
}
