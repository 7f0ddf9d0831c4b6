//! How one tool call ends: with a result, with an account for the model, or with the node's failure.

use serde::{Deserialize, Serialize};
use superstep_core::{Error, ErrorKind, Json, Message, Result, ToolCall};
use superstep_graph::Ctx;

use crate::call::{Next, Rejected};
use crate::context::CALL_ID;
use crate::{Action, approval};

/// `value` is `None` if the model is being told of an error or a rejection; the array keeps a
/// result of `null` apart from that.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Answered {
    pub(crate) message: Message,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) value: Option<[Json; 1]>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) action: Option<Action>,
    /// Whether it ends its agent's loop.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) direct: bool,
}

pub(crate) async fn answer(next: Next, call: ToolCall, ctx: Ctx) -> Result<Answered> {
    let told = |message| Ok(Answered { message, ..Answered::default() });
    if call.server.is_some() {
        return told(approval::for_provider(&ctx, &call)?);
    }
    ctx.note(CALL_ID, call.id.clone());
    let toolbox = next.toolbox.clone();
    match next.run(call.clone(), ctx.clone()).await {
        Ok(output) => {
            let tool = toolbox.find(&call.name);
            let action = tool.and_then(|tool| tool.action.as_ref()?(&output.value));
            let message = Message::tool_result(&call, output.text());
            Ok(Answered {
                message: Message { parts: output.parts, ..message },
                value: Some([output.value]),
                direct: tool.is_some_and(|tool| tool.returns_directly)
                    || action.as_ref().is_some_and(Action::gives_up_control),
                action,
            })
        }
        Err(error) if error.downcast_ref::<Rejected>().is_some() => {
            told(Message::tool_result(&call, error.message()))
        }
        Err(error) if toolbox.errors_to_model && is_for_the_model(&error, &ctx) => {
            told(Message::tool_result(&call, format!("Error: {}", error.message())))
        }
        Err(error) if error.is_interrupt() => Err(error),
        Err(error) => Err(error.context(format!("tool `{}`", call.name))),
    }
}

/// A model told that a call failed would make it again, repeating its effects under new keys.
pub(crate) fn is_for_the_model(error: &Error, ctx: &Ctx) -> bool {
    use ErrorKind::{Cancelled, Connection, Interrupted, Store};
    !(error.is_in_doubt()
        || ctx.has_acted()
        || matches!(error.kind(), Cancelled | Connection | Interrupted | Store))
}
