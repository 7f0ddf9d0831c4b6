//! Code that takes part in a chat agent's work.

use std::sync::Arc;

use superstep_core::{
    ChatModel, ChatRequest, Message, Result, Stream, ToolCall, ToolInfo, async_trait,
};
use superstep_graph::Ctx;

use crate::components::traced_call;
use crate::{Next, ToolDef, ToolOutput};

/// Changes what a chat agent does. To only watch, use a callback [`Handler`](superstep_core::Handler).
///
/// Around a model call, outermost first: `before_model` and `after_model`, failover, retry, the
/// event, `wrap_model`, callbacks. Around a tool call: the event, the middleware of its
/// [`Tools`](crate::Tools), `wrap_tool`, callbacks.
#[async_trait]
#[allow(unused_variables)]
pub trait AgentHandler: Send + Sync + 'static {
    /// Tools that the agent always has because of this handler.
    fn tools(&self) -> Vec<ToolDef> {
        Vec::new()
    }

    /// The agent takes control, or is resumed.
    async fn before_agent(&self, setup: &mut Setup, ctx: &Ctx) -> Result<()> {
        Ok(())
    }

    /// The model is about to be called. Changes last for the calls after it too.
    async fn before_model(&self, conversation: &mut Conversation, ctx: &Ctx) -> Result<()> {
        Ok(())
    }

    /// The model's reply is the last message, and its event has gone out. Changes last, and the
    /// tools that run are those that the last message then calls.
    async fn after_model(&self, conversation: &mut Conversation, ctx: &Ctx) -> Result<()> {
        Ok(())
    }

    /// The agent has succeeded, with this answer.
    async fn after_agent(&self, answer: &mut Message, ctx: &Ctx) -> Result<()> {
        Ok(())
    }

    /// Makes one attempt at a model call.
    async fn wrap_model(
        &self,
        request: ChatRequest,
        ctx: &Ctx,
        next: NextModel<'_>,
    ) -> Result<Stream<Message>> {
        next.run(request, ctx).await
    }

    /// Makes one tool call.
    async fn wrap_tool(&self, call: ToolCall, ctx: Ctx, next: Next) -> Result<ToolOutput> {
        next.run(call, ctx).await
    }
}

/// What an agent is to work with.
pub struct Setup {
    /// Its system message.
    pub instruction: Option<String>,
    /// Its tools.
    pub tools: Vec<ToolDef>,
}

/// What a model is shown, the system message aside.
#[derive(Clone, Debug)]
pub struct Conversation {
    /// The messages.
    pub messages: Vec<Message>,
    /// The tools that it is told of.
    pub tools: Vec<ToolInfo>,
}

/// The rest of a model call: the remaining handlers, then the model.
#[derive(Clone, Copy)]
pub struct NextModel<'a> {
    model: &'a Arc<dyn ChatModel>,
    handlers: &'a [Arc<dyn AgentHandler>],
}

impl<'a> NextModel<'a> {
    pub(crate) fn new(
        model: &'a Arc<dyn ChatModel>,
        handlers: &'a [Arc<dyn AgentHandler>],
    ) -> Self {
        Self { model, handlers }
    }

    /// Carries on with the call. The reply is one chunk unless the run is streaming.
    pub async fn run(self, request: ChatRequest, ctx: &Ctx) -> Result<Stream<Message>> {
        let Self { model, handlers } = self;
        if let Some((first, handlers)) = handlers.split_first() {
            return first.wrap_model(request, ctx, Self { model, handlers }).await;
        }
        traced_call(&**model, request, ctx).await
    }
}
