//! Models at providers. rig speaks each wire format; sending, retrying and secrets are ours.

mod call;
mod embed;
mod failure;
mod format;
mod history;
mod link;
mod names;
mod probe;
mod reply;
mod request;
mod transport;

use async_trait::async_trait;
use superstep_agent::Agentic;
use superstep_core::{
    AgenticMessage, AgenticModel, ChatModel, ChatRequest, Message, ModelInfo, Result, Stream,
};

use crate::{HostedMcp, Model};
use call::Call;

impl Model {
    /// The same model, talking in content blocks.
    pub fn agentic(self) -> impl AgenticModel {
        InBlocks(self)
    }
}

#[async_trait]
impl ChatModel for Model {
    fn info(&self) -> ModelInfo {
        ModelInfo { provider: self.provider.to_string(), model: self.name.clone() }
    }

    fn asks_approval(&self) -> bool {
        self.mcp_servers.values().any(HostedMcp::asks)
    }

    async fn generate(&self, request: ChatRequest) -> Result<Message> {
        Agentic::new(self.clone().agentic()).generate(request).await
    }

    async fn stream(&self, request: ChatRequest) -> Result<Stream<Message>> {
        Agentic::new(self.clone().agentic()).stream(request).await
    }
}

struct InBlocks(Model);

#[async_trait]
impl ChatModel<AgenticMessage> for InBlocks {
    fn info(&self) -> ModelInfo {
        self.0.info()
    }

    fn asks_approval(&self) -> bool {
        self.0.asks_approval()
    }

    async fn generate(&self, request: ChatRequest<AgenticMessage>) -> Result<AgenticMessage> {
        Call::prepare(&self.0, request).await?.whole().await
    }

    async fn stream(&self, request: ChatRequest<AgenticMessage>) -> Result<Stream<AgenticMessage>> {
        Ok(Call::prepare(&self.0, request).await?.streamed())
    }
}
