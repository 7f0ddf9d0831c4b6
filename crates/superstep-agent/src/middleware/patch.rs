use superstep_core::{Message, Result, Role, ToolCall, async_trait};
use superstep_graph::Ctx;

use crate::{AgentHandler, Conversation};

const UNANSWERED: &str = "No result was recorded for this call. It may or may not have been made; check before repeating it.";

/// Gives a stand-in result to each tool call that has none, as providers refuse such a conversation.
#[derive(Clone, Copy, Debug, Default)]
pub struct PatchToolCalls;

#[async_trait]
impl AgentHandler for PatchToolCalls {
    async fn before_model(&self, conversation: &mut Conversation, _: &Ctx) -> Result<()> {
        let stand_in = |call: ToolCall| Message::tool_result(&call, UNANSWERED);
        let (mut patched, mut open) = (Vec::new(), Vec::<ToolCall>::new());
        for message in conversation.messages.drain(..) {
            if message.role == Role::Tool {
                open.retain(|call| message.tool_call_id.as_ref() != Some(&call.id));
            } else {
                patched.extend(open.drain(..).map(stand_in));
                open.clone_from(&message.tool_calls);
            }
            patched.push(message);
        }
        patched.extend(open.into_iter().map(stand_in));
        conversation.messages = patched;
        Ok(())
    }
}
