//! Gets a reply from a model, and holds it to its output type.

use std::sync::Arc;

use superstep_core::schema::Schema;
use superstep_core::{
    ChatModel, ChatRequest, Error, ErrorKind, Json, Message, OutputFormat, Result, Stream,
};
use superstep_graph::Ctx;

use crate::components::with_call_options;
use crate::enveloped::Enveloped;
use crate::runner::{Speech, Voice};
use crate::tools::Toolbox;
use crate::{AgentHandler, Failover, ModelRetry, NextModel};

#[derive(Clone)]
pub(crate) struct Caller {
    pub(crate) model: Arc<dyn ChatModel>,
    /// The output format and the options.
    pub(crate) settings: ChatRequest,
    pub(crate) output: Option<Enveloped>,
    pub(crate) offered: Option<Arc<Toolbox>>,
    pub(crate) repairs: u32,
    pub(crate) handlers: Vec<Arc<dyn AgentHandler>>,
    pub(crate) retry: Option<ModelRetry>,
    pub(crate) failover: Option<Failover>,
}

impl Caller {
    pub(crate) fn new(model: Arc<dyn ChatModel>) -> Self {
        Self {
            model,
            settings: ChatRequest::default(),
            output: None,
            offered: None,
            repairs: 2,
            handlers: Vec::new(),
            retry: None,
            failover: None,
        }
    }

    pub(crate) fn hold_to(&mut self, schema: Schema) {
        let name: String =
            schema.to_string().chars().filter(char::is_ascii_alphanumeric).take(64).collect();
        let output = Enveloped::new(schema, "value");
        let name = if name.is_empty() { "output".to_owned() } else { name };
        self.settings.output = Some(OutputFormat { name, schema: output.json() });
        self.output = Some(output);
    }

    /// A request that offers no tools yet.
    pub(crate) fn request(&self, messages: Vec<Message>, ctx: &Ctx) -> ChatRequest {
        with_call_options(ChatRequest { messages, ..self.settings.clone() }, ctx)
    }

    /// The whole reply, from whichever attempt on whichever model gives one.
    pub(crate) async fn reply(
        &self,
        request: ChatRequest,
        ctx: &Ctx,
        voice: &Voice<'_>,
    ) -> Result<Message> {
        match &self.failover {
            Some(failover) => Box::pin(failover.run(self, request, ctx, voice)).await,
            None => {
                let (reply, speech) = self.persevere(&self.model, request, ctx, voice).await;
                speech.end(reply.as_ref().err().cloned());
                reply
            }
        }
    }

    /// All the attempts on one model. The last one's stream is left open, as another model may follow.
    pub(crate) async fn persevere(
        &self,
        model: &Arc<dyn ChatModel>,
        request: ChatRequest,
        ctx: &Ctx,
        voice: &Voice<'_>,
    ) -> (Result<Message>, Speech) {
        match &self.retry {
            Some(retry) => Box::pin(retry.run(self, model, request, ctx, voice)).await,
            None => self.attempt(model, request, ctx, voice).await,
        }
    }

    /// In a streaming run its chunks reach watchers, handlers and `voice`.
    pub(crate) async fn attempt(
        &self,
        model: &Arc<dyn ChatModel>,
        request: ChatRequest,
        ctx: &Ctx,
        voice: &Voice<'_>,
    ) -> (Result<Message>, Speech) {
        let voice = if ctx.is_streaming() { voice } else { &Voice::SILENT };
        match NextModel::new(model, &self.handlers).run(request, ctx).await {
            Ok(chunks) => voice.stream(chunks, None).await,
            Err(error) => (Err(error), Speech::default()),
        }
    }

    pub(crate) async fn stream(&self, request: ChatRequest, ctx: &Ctx) -> Result<Stream<Message>> {
        NextModel::new(&self.model, &self.handlers).run(request, ctx).await
    }

    /// `reply` if it fits the output type, else the first repair that does. `before` gives the
    /// request that led to it. A repair is offered no tools, so it can do nothing but answer.
    pub(crate) async fn repaired(
        &self,
        mut reply: Message,
        before: impl Fn() -> ChatRequest,
        ctx: &Ctx,
        voice: &Voice<'_>,
    ) -> Result<Message> {
        let mut left = self.repairs;
        while let Some(output) = &self.output
            && let Err(why) = output.read(&reply.content)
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
            let mut request = ChatRequest { tools: Vec::new(), ..before() };
            request.messages.extend([reply, Message::user(complaint)]);
            reply = self.reply(request, ctx, voice).await?;
        }
        Ok(reply)
    }

    /// A reply's or a chunk's text.
    pub(crate) fn text(&self, reply: Message) -> Result<String> {
        if let Some(call) = reply.tool_calls.first().filter(|_| self.offered.is_none()) {
            let message = format!("the model called `{}`, but it has no tools here", call.name);
            return Err(Error::new(ErrorKind::Model, message));
        }
        self.require_whole(&reply).map(|()| reply.content)
    }

    /// Text cannot say that it was cut short, so that is an error unless the node set the limit.
    pub(crate) fn require_whole(&self, reply: &Message) -> Result<()> {
        if reply.finish_reason.as_deref() == Some("length")
            && self.settings.options.max_tokens.is_none()
        {
            let message = "the model ran out of tokens; set `max_tokens` on the node, which also accepts a reply that is cut there";
            return Err(Error::new(ErrorKind::Model, message).permanent());
        }
        Ok(())
    }

    /// The value in a reply that [`repaired`](Self::repaired) has passed.
    pub(crate) fn structured(&self, reply: &Message) -> Result<Json> {
        self.output
            .as_ref()
            .map_or_else(|| Ok(reply.content.clone().into()), |output| output.read(&reply.content))
    }
}
