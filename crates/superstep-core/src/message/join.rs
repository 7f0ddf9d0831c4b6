//! Joins the chunks of a streamed message.

use super::{Message, Part, ToolCall, Usage};
use crate::concat::{empty_stream, join_maps};
use crate::{Error, ErrorKind, Result};

impl Message {
    /// Joins the chunks of one streamed message.
    ///
    /// Text joins, tool-call fragments group by index, and each usage counter takes its maximum,
    /// because providers report running totals.
    pub fn concat(chunks: Vec<Self>) -> Result<Self> {
        let mut whole =
            Self { role: chunks.first().ok_or_else(empty_stream)?.role, ..Self::default() };
        let mut extras = Vec::new();
        for chunk in chunks {
            if chunk.role != whole.role {
                return Err(conflict("role", &whole.role, &chunk.role));
            }
            whole.content.push_str(&chunk.content);
            whole.reasoning.push_str(&chunk.reasoning);
            agree_on_optional("name", &mut whole.name, chunk.name)?;
            agree_on_optional("tool call id", &mut whole.tool_call_id, chunk.tool_call_id)?;
            whole.finish_reason =
                chunk.finish_reason.filter(|reason| !reason.is_empty()).or(whole.finish_reason);
            if let Some(usage) = chunk.usage {
                whole.usage = Some(usage.max(whole.usage.unwrap_or_default()));
            }
            whole.logprobs.extend(chunk.logprobs);
            extras.push(chunk.extra);
            chunk.parts.into_iter().for_each(|part| add_part(&mut whole.parts, part));
            for fragment in chunk.tool_calls {
                add_fragment(&mut whole.tool_calls, fragment)?;
            }
        }
        whole.tool_calls.sort_by_key(|call| call.index);
        whole.extra = join_maps(extras)?;
        Ok(whole)
    }
}

impl Usage {
    pub(crate) fn max(self, other: Self) -> Self {
        Self {
            prompt_tokens: self.prompt_tokens.max(other.prompt_tokens),
            completion_tokens: self.completion_tokens.max(other.completion_tokens),
            total_tokens: self.total_tokens.max(other.total_tokens),
            cached_tokens: self.cached_tokens.max(other.cached_tokens),
            reasoning_tokens: self.reasoning_tokens.max(other.reasoning_tokens),
        }
    }
}

fn add_part(parts: &mut Vec<Part>, part: Part) {
    match (parts.last_mut(), part) {
        (Some(Part::Text { text, index }), Part::Text { text: more, index: next })
            if *index == next =>
        {
            text.push_str(&more);
        }
        (_, part) => parts.push(part),
    }
}

fn add_fragment(calls: &mut Vec<ToolCall>, fragment: ToolCall) -> Result<()> {
    // Some providers give every parallel call index 0, so a new id starts a new call.
    let open = calls.iter_mut().rev().find(|call| {
        let same_id = fragment.id.is_empty() || call.id.is_empty() || call.id == fragment.id;
        fragment.index.is_some() && call.index == fragment.index && same_id
    });
    let Some(call) = open else {
        calls.push(fragment);
        return Ok(());
    };
    call.arguments.push_str(&fragment.arguments);
    agree("tool call id", &mut call.id, fragment.id)?;
    agree("tool name", &mut call.name, fragment.name)
}

pub(crate) fn agree(what: &str, known: &mut String, seen: String) -> Result<()> {
    if known.is_empty() {
        *known = seen;
    } else if !seen.is_empty() && seen != *known {
        return Err(conflict(what, known, &seen));
    }
    Ok(())
}

fn agree_on_optional(what: &str, known: &mut Option<String>, seen: Option<String>) -> Result<()> {
    seen.map_or(Ok(()), |seen| agree(what, known.get_or_insert_default(), seen))
}

fn conflict(what: &str, first: &impl std::fmt::Debug, second: &impl std::fmt::Debug) -> Error {
    let message = format!("chunks of one message disagree on the {what}: {first:?}, {second:?}");
    Error::new(ErrorKind::Merge, message)
}
