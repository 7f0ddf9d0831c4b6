//! A node that makes one model call, and so can pass its chunks on.

use std::sync::Arc;

use superstep_core::{ChatOptions, ChatRequest, Data, Message, Result};
use superstep_graph::{Ctx, IntoNode, Modes, NodeDef};

use super::Read;
use crate::caller::Caller;
use crate::runner::Voice;

pub(super) fn call<O: Data>(
    caller: Caller,
    read: Read<O>,
    chunk: Option<Read<Option<O>>>,
) -> NodeDef<Vec<Message>, O> {
    let caller = Arc::new(caller);
    let whole = Arc::clone(&caller);
    let mut modes = Modes::new().invoke(move |messages: Vec<Message>, ctx| {
        let caller = Arc::clone(&whole);
        async move {
            let again = caller.output.as_ref().map(|_| messages.clone()).unwrap_or_default();
            let request = request(&caller, messages, &ctx).await?;
            let reply = caller.reply(request, &ctx, &Voice::SILENT).await?;
            let before = || caller.request(again.clone(), &ctx);
            read(&caller, caller.repaired(reply, before, &ctx, &Voice::SILENT).await?)
        }
    });
    if let Some(chunk) = chunk {
        modes = modes.stream(move |messages, ctx| {
            let caller = Arc::clone(&caller);
            async move {
                let request = request(&caller, messages, &ctx).await?;
                Ok(caller.stream(request, &ctx).await?.filter_map(move |part| chunk(&caller, part)))
            }
        });
    }
    modes.into_node().implementation("model").accepts::<ChatOptions>()
}

async fn request(caller: &Caller, messages: Vec<Message>, ctx: &Ctx) -> Result<ChatRequest> {
    let mut request = caller.request(messages, ctx);
    if let Some(toolbox) = &caller.offered {
        request.tools = Arc::clone(toolbox).resolved(ctx).await?.infos();
    }
    Ok(request)
}
