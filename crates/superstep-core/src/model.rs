use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::{AgenticMessage, Data, Json, Message, Result, Stream};

/// A model that continues a conversation of `M`s: [`Message`]s unless it says otherwise.
#[async_trait]
pub trait ChatModel<M: Data = Message>: Send + Sync + 'static {
    /// Names the model in traces.
    fn info(&self) -> ModelInfo;

    /// Whether a reply may ask for approval to use one of the provider's own MCP servers.
    fn asks_approval(&self) -> bool {
        false
    }

    /// The reply, chunk by chunk.
    async fn stream(&self, request: ChatRequest<M>) -> Result<Stream<M>>;

    /// The whole reply.
    async fn generate(&self, request: ChatRequest<M>) -> Result<M> {
        self.stream(request).await?.concat().await
    }

    /// A new model that offers these tools with every request that has none of its own.
    /// To keep the original too, share it in an `Arc`.
    fn with_tools(self, tools: Vec<ToolInfo>) -> WithTools<Self>
    where
        Self: Sized,
    {
        WithTools { model: self, tools }
    }
}

/// A model that talks in content blocks. Implement `ChatModel<AgenticMessage>` to get it.
pub trait AgenticModel: ChatModel<AgenticMessage> {}

impl<T: ChatModel<AgenticMessage> + ?Sized> AgenticModel for T {}

#[async_trait]
impl<M: Data, T: ChatModel<M> + ?Sized> ChatModel<M> for Arc<T> {
    fn info(&self) -> ModelInfo {
        T::info(self)
    }

    fn asks_approval(&self) -> bool {
        T::asks_approval(self)
    }

    async fn stream(&self, request: ChatRequest<M>) -> Result<Stream<M>> {
        T::stream(self, request).await
    }

    async fn generate(&self, request: ChatRequest<M>) -> Result<M> {
        T::generate(self, request).await
    }
}

/// A model with tools bound to it. See [`ChatModel::with_tools`].
#[derive(Clone)]
pub struct WithTools<T> {
    model: T,
    tools: Vec<ToolInfo>,
}

impl<T> WithTools<T> {
    fn bind<M>(&self, mut request: ChatRequest<M>) -> ChatRequest<M> {
        if request.tools.is_empty() {
            request.tools.clone_from(&self.tools);
        }
        request
    }
}

#[async_trait]
impl<M: Data, T: ChatModel<M>> ChatModel<M> for WithTools<T> {
    fn info(&self) -> ModelInfo {
        self.model.info()
    }

    fn asks_approval(&self) -> bool {
        self.model.asks_approval()
    }

    async fn stream(&self, request: ChatRequest<M>) -> Result<Stream<M>> {
        self.model.stream(self.bind(request)).await
    }

    async fn generate(&self, request: ChatRequest<M>) -> Result<M> {
        self.model.generate(self.bind(request)).await
    }
}

/// Which model this is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModelInfo {
    /// Who serves it, such as `openai` or `scripted`.
    pub provider: String,
    /// Its name there.
    pub model: String,
}

/// Everything that one model call sends.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChatRequest<M = Message> {
    /// The conversation so far.
    pub messages: Vec<M>,
    /// The tools that the model may call.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<ToolInfo>,
    /// The shape that the final reply must have.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<OutputFormat>,
    /// Sampling settings.
    #[serde(default, skip_serializing_if = "ChatOptions::is_unset")]
    pub options: ChatOptions,
}

/// Asks for a reply that is JSON of a given shape.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OutputFormat {
    /// A name for the shape, made of letters, digits, `_` and `-`.
    pub name: String,
    /// Its JSON Schema, always of an object.
    pub schema: Json,
}

/// What a model is told about a tool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolInfo {
    /// What the model calls it by.
    pub name: String,
    /// When to use it.
    pub description: String,
    /// The JSON Schema of its arguments, shared by every request that offers the tool.
    pub parameters: Arc<Json>,
}

/// Sampling settings. One left unset is not sent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ChatOptions {
    /// How random the reply is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub temperature: Option<f64>,
    /// The most tokens to generate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_tokens: Option<u64>,
}

impl<M> ChatRequest<M> {
    /// A request with no tools, output format or options.
    pub fn new(messages: Vec<M>) -> Self {
        Self { messages, tools: Vec::new(), output: None, options: ChatOptions::default() }
    }
}

impl<M> Default for ChatRequest<M> {
    fn default() -> Self {
        Self::new(Vec::new())
    }
}

impl ChatOptions {
    /// Takes every setting that `other` has.
    pub fn overlay(&mut self, other: &Self) {
        self.temperature = other.temperature.or(self.temperature);
        self.max_tokens = other.max_tokens.or(self.max_tokens);
    }

    fn is_unset(&self) -> bool {
        *self == Self::default()
    }
}
