//! From our request to rig's, for each provider.

use rig_core::DynModel;
use rig_core::completion::{CompletionRequest, ReplayTarget, ToolDefinition};
use rig_core::message::Message;
use rig_core::operation::Completion;
use rig_core::providers::anthropic::wire::{
    ANTHROPIC, AnthropicConfig, Messages, ToolInputStreaming,
};
use rig_core::providers::gemini::GeminiConfig;
use rig_core::providers::gemini::completion::GenerateContent;
use rig_core::providers::ollama::{self, OllamaConfig};
use rig_core::providers::openai::OpenAIConfig;
use rig_core::providers::openai::responses_api::wire::Responses;
use rig_core::providers::openai::wire::Auth;
use rig_core::wire::{Encoded, Wire, WireFrame};
use serde_json::json;
use superstep_core::{AgenticMessage, ChatRequest, ErrorKind, Json, Result};

use super::format::{describing, enforcing};
use super::history::{self, unsendable};
use super::link::Link;
use super::names::ToolNames;
use crate::address::percent_encode;
use crate::{Model, Provider};

/// Anthropic wants a limit, and rig knows only those of its own models.
const ANTHROPIC_MAX_TOKENS: u64 = 8192;
const OLLAMA_NUM_CTX: u64 = 8192;

/// Reads the secrets of hosted MCP servers, which go in the body, and has `link` scrub them.
pub(super) async fn encode(
    request: ChatRequest<AgenticMessage>,
    names: &ToolNames,
    link: &mut Link,
) -> Result<CompletionRequest> {
    let mut fields = provider_fields(link).await?;
    let (model, ChatRequest { messages, tools, output, options }) = (&link.model, request);
    let mut encoded = CompletionRequest::new("")
        .temperature(options.temperature)
        .max_tokens(options.max_tokens.or(model.max_tokens))
        // Compatible servers have their own words for a normal end.
        .accept_unknown_finish_reasons(true);
    encoded.chat_history = history::encode(messages, names)
        .map_err(|error| link.error(ErrorKind::Model, error).permanent().definite())?;
    if let Some(output) = output {
        // Many servers enforce a schema by a grammar, which leaves no way to call a tool.
        let may_enforce = tools.is_empty() || model.enforces_schema_with_tools();
        let enforced = enforcing(&output, model.provider).filter(|_| may_enforce);
        if enforced.is_none() || !model.surely_reads_schemas() {
            instruct(&mut encoded.chat_history, describing(&output));
        }
        merge(&mut fields, enforced.unwrap_or(json!({})));
    }
    for tool in tools {
        let (name, description, parameters) =
            (names.wire(&tool.name)?, tool.description, Json::clone(&tool.parameters));
        encoded.tools.push(ToolDefinition { name, description, parameters });
    }
    merge(&mut fields, model.extra.clone().into());
    encoded.additional_params = Some(fields);
    Ok(encoded)
}

async fn provider_fields(link: &mut Link) -> Result<Json> {
    let model = &link.model;
    Ok(match model.provider {
        // Left alone, Ollama drops the start of a long prompt and says nothing.
        Provider::Ollama => {
            json!({ "truncate": false, "options": { "num_ctx": model.num_ctx.unwrap_or(OLLAMA_NUM_CTX) } })
        }
        Provider::OpenAiResponses => {
            let mut tools = Vec::from_iter(model.server_tools.iter().cloned().map(Json::Object));
            for (label, server) in &model.mcp_servers {
                let mut tool = json!({
                    "type": "mcp",
                    "server_label": label,
                    "server_url": server.url.as_written(),
                    "require_approval": if server.asks() { "always" } else { "never" },
                });
                if let Some(names) = &server.allowed_tools {
                    tool["allowed_tools"] = json!(names);
                }
                if let Some(token) = &server.authorization {
                    let (value, prefixed) = token.reveal_text().await?;
                    link.scrubber.add(&value);
                    tool["authorization"] = prefixed.into();
                }
                tools.push(tool);
            }
            // The journal holds the conversation, so reasoning has to come back in full.
            json!({ "store": false, "include": ["reasoning.encrypted_content"], "tools": tools })
        }
        Provider::OpenAi | Provider::Anthropic | Provider::Gemini => json!({}),
    })
}

impl Model {
    /// Imitators of the newer APIs ignore the schema, and Ollama does not show it to the model.
    fn surely_reads_schemas(&self) -> bool {
        match self.provider {
            Provider::OpenAi | Provider::Gemini => true,
            Provider::OpenAiResponses | Provider::Anthropic => self.is_at_home(),
            Provider::Ollama => false,
        }
    }

    /// Gemini has the model in its URLs, and lists it under `models/`.
    pub(super) fn gemini_name(&self) -> String {
        percent_encode(self.name.strip_prefix("models/").unwrap_or(&self.name))
    }
}

fn instruct(history: &mut Vec<Message>, rule: String) {
    match history.first_mut() {
        Some(Message::System { content }) => *content += &format!("\n\n{rule}"),
        _ => history.insert(0, Message::system(rule)),
    }
}

fn merge(into: &mut Json, from: Json) {
    match (into, from) {
        (Json::Object(fields), Json::Object(more)) => {
            for (name, value) in more {
                merge(fields.entry(name).or_insert(Json::Null), value);
            }
        }
        (into, from) => *into = from,
    }
}

/// rig's model for the link's provider, if that can take all of `request`.
pub(super) fn wire_for(request: &CompletionRequest, link: &Link) -> Result<DynModel<Completion>> {
    fn checked<W>(wire: W, request: &CompletionRequest, link: &Link) -> Result<DynModel<Completion>>
    where
        W: Wire<Op = Completion, Payload = Encoded, Frame = WireFrame> + ReplayTarget,
    {
        match unsendable(&request.chat_history, &wire) {
            Some(what) => Err(link.error(ErrorKind::Model, what).permanent().definite()),
            None => Ok(rig_core::Model::new(wire, link.transport.clone()).erase()),
        }
    }
    let (root, name) = (link.root(), &link.model.name);
    let openai = || OpenAIConfig::new("").with_auth(Auth::OptionalBearer).with_base_url(root);
    match link.model.provider {
        Provider::OpenAi => checked(openai().chat(name), request, link),
        Provider::OpenAiResponses => checked(Responses::new(openai(), name), request, link),
        Provider::Anthropic => {
            let wire = Messages {
                provider: AnthropicConfig::new("").with_base_url(root),
                model: name.clone(),
                default_max_tokens: ANTHROPIC
                    .default_max_tokens(name)
                    .or(Some(ANTHROPIC_MAX_TOKENS)),
                prompt_caching: false,
                static_prefix_cache_ttl: None,
                strict_tools: false,
                tool_input_streaming: ToolInputStreaming::Off,
            };
            checked(wire, request, link)
        }
        Provider::Gemini => {
            let config = GeminiConfig::new("").with_base_url(root);
            checked(GenerateContent::new(config, link.model.gemini_name()), request, link)
        }
        Provider::Ollama => {
            checked(ollama::Chat::new(OllamaConfig::new().with_base_url(root), name), request, link)
        }
    }
}
