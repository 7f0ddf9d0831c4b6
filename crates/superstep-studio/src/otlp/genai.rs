//! Names and attributes by OpenTelemetry's conventions for generative AI.

use serde::Deserialize;
use serde_json::json;
use superstep_core::{
    ChatOptions, ChatRequest, Component, Json, Message, Part, Payload, Role, Segment,
};

use super::spans::Attempt;
use super::wire::{KIND_CLIENT, Span};

pub(super) fn describe(span: &mut Span, attempt: &Attempt<'_>, content: bool) {
    let info = attempt.info;
    let mut segments = info.address.segments().rev();
    let is_node = matches!(segments.next(), Some(Segment::Node { .. }));
    let (operation, name_key, content_keys) = match info.component {
        Component::Model if !is_node => return chat(span, attempt, content),
        Component::Tool => {
            span.set("gen_ai.tool.type", "function");
            // A call's task is labelled with its id.
            if let Some(Segment::Part(id)) = segments.next() {
                span.set("gen_ai.tool.call.id", id);
            }
            (
                "execute_tool",
                "gen_ai.tool.name",
                ["gen_ai.tool.call.arguments", "gen_ai.tool.call.result"],
            )
        }
        Component::Agent => {
            span.set("gen_ai.provider.name", provider(attempt.provider.unwrap_or("superstep")));
            ("invoke_agent", "gen_ai.agent.name", OWN_KEYS)
        }
        Component::Graph => ("invoke_workflow", "gen_ai.workflow.name", OWN_KEYS),
        _ => {
            span.set("superstep.kind", Some(&*info.implementation).filter(|it| !it.is_empty()));
            return values(span, attempt, OWN_KEYS, content);
        }
    };
    name(span, operation, name_key, &info.name);
    values(span, attempt, content_keys, content);
}

const OWN_KEYS: [&str; 2] = ["superstep.input", "superstep.output"];

fn name(span: &mut Span, operation: &str, key: &str, name: &str) {
    span.name = format!("{operation} {name}");
    span.set("gen_ai.operation.name", operation);
    span.set(key, name);
}

fn values(span: &mut Span, attempt: &Attempt<'_>, keys: [&str; 2], content: bool) {
    for (key, value) in keys.into_iter().zip([attempt.input, attempt.output]).filter(|_| content) {
        span.set(key, value.map(|value| value.start(usize::MAX)));
    }
}

fn chat(span: &mut Span, attempt: &Attempt<'_>, content: bool) {
    #[derive(Clone, Default, serde::Serialize, Deserialize)]
    #[serde(default)]
    struct Settings {
        options: ChatOptions,
    }
    name(span, "chat", "gen_ai.request.model", &attempt.info.name);
    span.kind = KIND_CLIENT;
    span.set("gen_ai.provider.name", provider(&attempt.info.implementation));
    let Settings { options } = parsed(attempt.input).unwrap_or_default();
    span.set("gen_ai.request.temperature", options.temperature);
    span.set("gen_ai.request.max_tokens", options.max_tokens);
    span.set("gen_ai.request.stream", attempt.first_chunk_at.map(|_| true));
    let wait = attempt.first_chunk_at.map(|at| at.saturating_sub(attempt.started_at) as f64 / 1e6);
    span.set("gen_ai.response.time_to_first_chunk", wait);

    let reply: Option<Message> = parsed(attempt.output);
    if let Some(reply) = &reply {
        span.set(
            "gen_ai.response.finish_reasons",
            reply.finish_reason.as_ref().map(|reason| json!([reason])),
        );
        if let Some(usage) = reply.usage.filter(|_| !attempt.is_reused) {
            let counted = |tokens: u64| (tokens > 0).then_some(tokens);
            span.set("gen_ai.usage.input_tokens", usage.prompt_tokens);
            span.set("gen_ai.usage.output_tokens", usage.completion_tokens);
            span.set("gen_ai.usage.cache_read.input_tokens", counted(usage.cached_tokens));
            span.set("gen_ai.usage.reasoning.output_tokens", counted(usage.reasoning_tokens));
        }
    }
    if !content {
        return;
    }
    // A model that talks in content blocks has requests of another shape.
    let Some(request) = parsed::<ChatRequest>(attempt.input) else {
        return values(span, attempt, OWN_KEYS, content);
    };
    span.set(
        "gen_ai.input.messages",
        Json::from_iter(request.messages.iter().map(message)).to_string(),
    );
    if let Some(reply) = reply {
        let mut shown = message(&reply);
        shown["finish_reason"] = reply.finish_reason.as_deref().unwrap_or("stop").into();
        span.set("gen_ai.output.messages", json!([shown]).to_string());
    }
}

fn message(message: &Message) -> Json {
    let mut parts = Vec::new();
    if !message.reasoning.is_empty() {
        parts.push(json!({ "type": "reasoning", "content": message.reasoning }));
    }
    if message.role == Role::Tool {
        parts.push(json!({ "type": "tool_call_response", "id": message.tool_call_id, "response": message.content }));
    } else if !message.content.is_empty() {
        parts.push(json!({ "type": "text", "content": message.content }));
    }
    parts.extend(message.parts.iter().map(|part| match part {
        Part::Text { text, .. } => json!({ "type": "text", "content": text }),
        Part::Media(media) => json!({ "type": "media", "mime_type": media.media_type }),
    }));
    parts.extend(message.tool_calls.iter().map(|call| {
        let arguments =
            serde_json::from_str(&call.arguments).unwrap_or_else(|_| json!(call.arguments));
        json!({ "type": "tool_call", "id": call.id, "name": call.name, "arguments": arguments })
    }));
    json!({ "role": message.role, "parts": parts })
}

/// The conventions' name for one of our providers.
fn provider(name: &str) -> &str {
    match name {
        "gemini" => "gcp.gemini",
        _ if name.starts_with("openai") => "openai",
        _ => name,
    }
}

fn parsed<T: superstep_core::Data>(payload: Option<&Payload>) -> Option<T> {
    payload?.parse().ok()
}
