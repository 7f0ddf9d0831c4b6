use std::collections::BTreeMap;
use std::future::ready;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use superstep_core::{Error, ErrorKind, Result, Role, async_trait};
use superstep_graph::{Ctx, field};

use crate::desk::Desk;
use crate::{AgentHandler, Conversation, ToolDef, tool};

const READ_RESULT: &str = "read_result";

/// Shows the model only the start of a large tool result, and gives it the tool `read_result` for
/// the rest. Events, traces and [`tool_result`](crate::ToolContext::tool_result) keep the whole.
#[derive(Clone, Copy, Debug)]
pub struct OffloadResults {
    limit: usize,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Part {
    /// The id that the shortened result names.
    id: String,
    /// The byte to start at.
    offset: usize,
}

impl OffloadResults {
    /// Shortens results of more than this many bytes.
    pub fn above(bytes: usize) -> Self {
        Self { limit: bytes.max(4) }
    }
}

impl Default for OffloadResults {
    /// Shortens results of more than 50,000 bytes.
    fn default() -> Self {
        Self::above(50_000)
    }
}

#[async_trait]
impl AgentHandler for OffloadResults {
    fn tools(&self) -> Vec<ToolDef> {
        let limit = self.limit;
        let read = move |Part { id, offset }, ctx: Ctx| {
            ready(ctx.state::<Desk>().and_then(|desk| {
                let unknown =
                    || Error::new(ErrorKind::Tool, format!("no result `{id}` was shortened"));
                Ok(excerpt(desk.offloaded.get(&id).ok_or_else(unknown)?, &id, offset, limit))
            }))
        };
        vec![tool(READ_RESULT, "Reads on in a tool result that was too long to show whole.", read)]
    }

    async fn before_model(&self, conversation: &mut Conversation, ctx: &Ctx) -> Result<()> {
        let (desk, mut kept) = (ctx.state::<Desk>()?, BTreeMap::new());
        for message in &mut conversation.messages {
            let is_large = message.role == Role::Tool && message.content.len() > self.limit;
            let Some(id) = message.tool_call_id.as_ref().filter(|_| is_large) else { continue };
            let start = |whole: &str| excerpt(whole, id, 0, self.limit / 4);
            let is_excerpt = desk.offloaded.get(id).is_some_and(|it| start(it) == message.content);
            if !is_excerpt && message.name.as_deref() != Some(READ_RESULT) {
                let start = start(&message.content);
                kept.insert(id.clone(), std::mem::replace(&mut message.content, start));
            }
        }
        if kept.is_empty() { Ok(()) } else { ctx.update(field!(Desk.offloaded).merge(kept)) }
    }
}

fn excerpt(whole: &str, id: &str, offset: usize, length: usize) -> String {
    let from = whole.floor_char_boundary(offset);
    let (to, size) = (whole.floor_char_boundary(from + length), whole.len());
    let mut text = whole[from..to].to_owned();
    if to < size {
        text += &format!(
            "\n[{size} bytes in all. For more, call {READ_RESULT} with id {id:?} and offset {to}.]"
        );
    }
    text
}
