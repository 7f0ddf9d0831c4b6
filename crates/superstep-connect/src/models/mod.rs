//! Chat Completions, at OpenAI or any compatible server. rig speaks the wire format.

mod format;
mod reply;
mod request;
mod transport;

use std::time::Duration;

use async_trait::async_trait;
use futures::StreamExt;
use rig_core::completion::CompletionRequest;
use rig_core::providers::openai::OpenAIConfig;
use rig_core::providers::openai::wire::{Auth, Chat};
use rig_core::streaming::{Item, StreamEvent};
use superstep_core::{
    ChatModel, ChatRequest, Error, ErrorKind, Message, ModelInfo, Result, Stream,
};
use tracing::instrument::WithSubscriber;

use crate::address::BaseUrl;
use crate::connections::{OPENAI_KEY_VARIABLE, OPENAI_URL};
use crate::scrub::Scrubber;
use crate::{Secret, client};
use reply::Reader;
use request::ToolNames;
use transport::Transport;

/// Long, because a model may think for minutes before its first word.
const MAX_SILENCE: Duration = Duration::from_secs(600);

/// A model behind the Chat Completions API.
///
/// ```
/// use superstep_connect::{OpenAi, Secret};
///
/// let hosted = OpenAi::new("gpt-5-mini").api_key(Secret::env("OPENAI_API_KEY"));
/// let local = OpenAi::new("llama").base_url("http://127.0.0.1:8080/v1")?;
/// # Ok::<(), superstep_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct OpenAi {
    pub(crate) model: String,
    pub(crate) base_url: Option<BaseUrl>,
    pub(crate) api_key: Option<Secret>,
    pub(crate) schema_with_tools: Option<bool>,
}

impl OpenAi {
    /// That model at OpenAI, with the key in `OPENAI_API_KEY`.
    pub fn new(model: impl Into<String>) -> Self {
        Self { model: model.into(), base_url: None, api_key: None, schema_with_tools: None }
    }

    /// Uses another server, which gets a key only if [`api_key`](Self::api_key) names one.
    pub fn base_url(self, url: impl Into<String>) -> Result<Self> {
        let url =
            BaseUrl::try_from(url.into()).map_err(|why| Error::new(ErrorKind::Connection, why))?;
        Ok(Self { base_url: Some(url), ..self })
    }

    /// Where the key is kept.
    pub fn api_key(self, key: Secret) -> Self {
        Self { api_key: Some(key), ..self }
    }

    /// Whether an output schema is enforced from the first request, or only described until a tool
    /// has answered. By default only OpenAI gets it at once: elsewhere it can rule out tool calls.
    pub fn schema_with_tools(self, together: bool) -> Self {
        Self { schema_with_tools: Some(together), ..self }
    }

    fn server(&self) -> &str {
        self.base_url.as_ref().map_or(OPENAI_URL, BaseUrl::as_str)
    }

    fn encode(&self, request: ChatRequest, reader: &Reader) -> Result<CompletionRequest> {
        let together = self.schema_with_tools.unwrap_or(self.server() == OPENAI_URL);
        request::encode(request, &reader.names, together)
    }

    /// The client for one call, with the key as it is now, and the reader of its reply.
    async fn open(
        &self,
        request: &ChatRequest,
    ) -> Result<(rig_core::Model<Chat, Transport>, Reader)> {
        let default_key = self.base_url.is_none().then(|| Secret::env(OPENAI_KEY_VARIABLE));
        let (mut key, mut scrubber) = (String::new(), Scrubber::default());
        if let Some(secret) = self.api_key.clone().or(default_key) {
            key = secret.reveal().await?.value;
            scrubber.add(&key);
        }
        let server = self.server();
        let config = OpenAIConfig::new(key).with_auth(Auth::OptionalBearer).with_base_url(server);
        let transport = Transport(Result::clone(&client::POOLED)?.into());
        let reader = Reader {
            subject: format!("model `{}` at {server}", self.model),
            names: ToolNames::of(request),
            structured: request.output.is_some(),
            scrubber,
        };
        Ok((rig_core::Model::new(config.chat(&self.model), transport), reader))
    }
}

#[async_trait]
impl ChatModel for OpenAi {
    fn info(&self) -> ModelInfo {
        ModelInfo { provider: "openai".into(), model: self.model.clone() }
    }

    async fn generate(&self, request: ChatRequest) -> Result<Message> {
        let (model, reader) = self.open(&request).await?;
        let request = self.encode(request, &reader)?;
        let response =
            patiently(model.call(request), &reader).await?.map_err(|error| reader.error(&error))?;
        Ok(Message {
            content: reader.scrubber.text(response.text()),
            reasoning: reader.scrubber.text(response.reasoning()),
            ..reader.ending(&response)?
        })
    }

    async fn stream(&self, request: ChatRequest) -> Result<Stream<Message>> {
        let (model, reader) = self.open(&request).await?;
        let request = self.encode(request, &reader)?;
        let mut events = model.stream(request).map_err(|error| reader.error(&error))?;
        Ok(Stream::new(async_stream::try_stream! {
            let (mut content, mut reasoning) = (String::new(), String::new());
            while let Some(event) = patiently(events.next(), &reader).await? {
                let mut chunk = Message::default();
                match event.map_err(|error| reader.error(&error))? {
                    Item::Event(StreamEvent::Text { text, .. }) => {
                        chunk.content = reader.scrubber.piece(&mut content, &text);
                    }
                    Item::Event(StreamEvent::Reasoning { text, .. }) => {
                        chunk.reasoning = reader.scrubber.piece(&mut reasoning, &text);
                    }
                    _ => {}
                }
                if !chunk.content.is_empty() || !chunk.reasoning.is_empty() {
                    yield chunk;
                }
            }
            // Calls come only now, whole, so that nothing acts on one that was cut short.
            let response = events.finish().await.map_err(|error| reader.error(&error))?;
            let ending = reader.ending(&response)?;
            yield Message {
                content: reader.scrubber.text(content),
                reasoning: reader.scrubber.text(reasoning),
                ..ending
            };
        }))
    }
}

async fn patiently<T>(reply: impl Future<Output = T>, reader: &Reader) -> Result<T> {
    let silent = |_| {
        reader.failure(format!("nothing came for {MAX_SILENCE:?}")).with_kind(ErrorKind::Timeout)
    };
    // rig logs what servers send, before any secret in it has been scrubbed.
    let reply = reply.with_subscriber(tracing::Dispatch::none());
    tokio::time::timeout(MAX_SILENCE, reply).await.map_err(silent)
}
