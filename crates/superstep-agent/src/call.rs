//! One tool call's way through middleware, approval, the trace and the ledger.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use superstep_core::schema::{Schema, did_you_mean};
use superstep_core::{Component, Error, ErrorKind, Json, Result, Stream, ToolCall, read_json};
use superstep_graph::{Ctx, Effect, Work};

use crate::approval::{self, Verdict};
use crate::tool::bad_arguments;
use crate::tools::Toolbox;
use crate::{ToolDef, ToolOutput};

/// Wraps every tool call. It may change the call or the result, answer by itself, or interrupt.
pub type Middleware =
    Arc<dyn Fn(ToolCall, Ctx, Next) -> BoxFuture<'static, Result<ToolOutput>> + Send + Sync>;

/// Told of each chunk that a streaming tool gives.
pub(crate) type OnChunk = Arc<dyn Fn(&ToolOutput) + Send + Sync>;

/// The rest of a tool call: the remaining middleware, then the tool.
#[derive(Clone)]
pub struct Next {
    pub(crate) toolbox: Arc<Toolbox>,
    pub(crate) layer: usize,
    pub(crate) on_chunk: Option<OnChunk>,
}

impl Next {
    /// Carries on with the call.
    pub fn run(self, call: ToolCall, ctx: Ctx) -> BoxFuture<'static, Result<ToolOutput>> {
        match self.toolbox.middleware.get(self.layer).cloned() {
            Some(middleware) => middleware(call, ctx, Self { layer: self.layer + 1, ..self }),
            None => async move { self.dispatch(call, ctx).await }.boxed(),
        }
    }

    async fn dispatch(&self, call: ToolCall, ctx: Ctx) -> Result<ToolOutput> {
        let work = Work::new(Component::Tool, &call.name);
        let Some(tool) = self.toolbox.find(&call.name) else {
            let arguments = call.arguments.clone();
            return ctx
                .span(work, arguments, |_, _| async { self.toolbox.answer_unknown(&call) })
                .await;
        };
        let mut arguments = match read_arguments(tool, &call) {
            Ok(arguments) => arguments,
            Err(error) => return ctx.span(work, call.arguments, |_, _| async { Err(error) }).await,
        };
        if tool.needs_approval {
            match approval::ask(&ctx, tool, &arguments)? {
                Verdict::Approve => {}
                Verdict::Edit { arguments: edited } => arguments = edited,
                Verdict::Reject { reason } => return Err(Rejected(reason).into()),
            }
        }
        if tool.effect == Effect::None && tool.tool.streams() && ctx.is_streaming() {
            let chunks = ctx
                .span_stream(work, arguments, |arguments, ctx| tool.tool.stream(arguments, ctx))
                .await?;
            return self.gather(chunks).await;
        }
        // The trace shows the bare value, as that is what people look for.
        let mut parts = Vec::new();
        let traced = ctx.span(work, arguments, |arguments, ctx| async {
            let output = invoke(tool, arguments, ctx).await?;
            parts = output.parts;
            Ok(output.value)
        });
        Ok(ToolOutput { value: traced.await?, parts })
    }

    async fn gather(&self, chunks: Stream<ToolOutput>) -> Result<ToolOutput> {
        let on_chunk = self.on_chunk.clone();
        let told = chunks.map(move |chunk| {
            on_chunk.iter().for_each(|tell| tell(&chunk));
            chunk
        });
        ToolOutput::concat(told.chunks().await?)
    }
}

/// A person turned the call down. The model is always told.
#[derive(Debug)]
pub(crate) struct Rejected(pub(crate) Option<String>);

impl std::error::Error for Rejected {}

impl std::fmt::Display for Rejected {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("A person rejected this call, so it was not made.")?;
        self.0.iter().try_for_each(|reason| write!(f, " Their reason: {reason}"))
    }
}

async fn invoke(def: &ToolDef, arguments: Json, ctx: Ctx) -> Result<ToolOutput> {
    let (tool, inner) = (Arc::clone(&def.tool), ctx.clone());
    let send = move |arguments, _| {
        let (tool, ctx) = (Arc::clone(&tool), inner.clone());
        async move { tool.invoke(arguments, ctx).await }
    };
    if def.effect == Effect::None {
        return ctx.tool_call(arguments, |arguments| send(arguments, String::new())).await;
    }
    ctx.effect_with(def.effect, Schema::record([("value", &Schema::any(), true)]), arguments, send)
        .await
}

fn read_arguments(tool: &ToolDef, call: &ToolCall) -> Result<Json> {
    let arguments = read_json(&call.arguments).map_err(bad_arguments)?;
    // A person approves, and the trace shows, exactly what the tool will get.
    match &tool.arguments {
        Some(envelope) => {
            envelope.open(arguments).map(|inner| envelope.close(inner)).map_err(bad_arguments)
        }
        None => Ok(arguments),
    }
}

pub(crate) fn unknown_tool<'a>(name: &str, known: impl Iterator<Item = &'a String>) -> Error {
    Error::new(ErrorKind::Tool, format!("there is no tool `{name}`{}", did_you_mean(name, known)))
}
