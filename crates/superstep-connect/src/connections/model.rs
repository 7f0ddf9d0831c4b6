//! A model at a provider: its settings, as code builds them and as `superstep.json` spells them.

use std::num::NonZeroU64;
use std::time::Duration;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Map;
use superstep_core::{Error, ErrorKind, Json, Result};

use super::Provider;
use crate::Secret;
use crate::address::BaseUrl;
#[cfg(feature = "scripted")]
use crate::scripted::Rule;
use crate::secret::names_a_credential;

#[cfg(not(feature = "scripted"))]
type Rule = Json;

const DEFAULT_RETRIES: u32 = 2;
/// Long, because a model may think for minutes before its first word.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

/// A model at a provider. It is a [`ChatModel`](superstep_core::ChatModel) and an
/// [`Embedder`](superstep_core::Embedder).
///
/// ```
/// use superstep_connect::{Model, Provider, Secret};
///
/// let hosted = Model::new(Provider::Anthropic, "claude-haiku-4-5").api_key(Secret::keychain("work"));
/// let local = Model::new(Provider::OpenAi, "llama").base_url("http://127.0.0.1:8080/v1")?;
/// # Ok::<(), superstep_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Model {
    pub(crate) provider: Provider,
    pub(crate) name: String,
    base_url: Option<BaseUrl>,
    api_key: Option<Secret>,
    pub(crate) max_tokens: Option<u64>,
    pub(crate) timeout: Duration,
    pub(crate) retries: u32,
    schema_with_tools: Option<bool>,
    pub(crate) extra: Map<String, Json>,
    pub(crate) num_ctx: Option<u64>,
    pub(crate) server_tools: Vec<Map<String, Json>>,
    pub(crate) mcp_servers: IndexMap<String, HostedMcp>,
}

/// An MCP server that the provider calls on the model's behalf.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an MCP server")]
#[must_use]
pub struct HostedMcp {
    pub(crate) url: BaseUrl,
    pub(crate) authorization: Option<Secret>,
    pub(crate) allowed_tools: Option<Vec<String>>,
    approval: Option<bool>,
}

impl Model {
    /// That model at the provider's own server, with the key in its usual environment variable.
    pub fn new(provider: Provider, name: impl Into<String>) -> Self {
        Self {
            provider,
            name: name.into(),
            base_url: None,
            api_key: None,
            max_tokens: None,
            timeout: DEFAULT_TIMEOUT,
            retries: DEFAULT_RETRIES,
            schema_with_tools: None,
            extra: Map::new(),
            num_ctx: None,
            server_tools: Vec::new(),
            mcp_servers: IndexMap::new(),
        }
    }

    /// Uses another server, which gets a key only if [`api_key`](Self::api_key) names one.
    pub fn base_url(self, url: impl Into<String>) -> Result<Self> {
        Ok(Self { base_url: Some(checked(url.into())?), ..self })
    }

    /// Where the key is kept.
    pub fn api_key(self, key: Secret) -> Self {
        Self { api_key: Some(key), ..self }
    }

    /// The most tokens in a reply, for requests that do not say.
    pub fn max_tokens(self, max_tokens: u64) -> Self {
        Self { max_tokens: Some(max_tokens), ..self }
    }

    /// How long the server may stay silent. The default is ten minutes.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// How often a passing failure is retried, before any of the reply is shown. The default is 2.
    pub fn retries(self, retries: u32) -> Self {
        Self { retries, ..self }
    }

    /// Whether an output schema is enforced while tools are on offer, or only described. By default
    /// it is enforced at OpenAI and Anthropic alone: elsewhere it can rule out tool calls.
    pub fn schema_with_tools(self, together: bool) -> Self {
        Self { schema_with_tools: Some(together), ..self }
    }

    /// Adds a field to the body of every chat request.
    pub fn extra(mut self, field: impl Into<String>, value: Json) -> Self {
        self.extra.insert(field.into(), value);
        self
    }

    /// Ollama's context window, in tokens.
    pub fn num_ctx(self, num_ctx: u64) -> Self {
        Self { num_ctx: Some(num_ctx), ..self }
    }

    /// Offers one of the Responses API's own tools, such as `{"type": "web_search"}`.
    pub fn server_tool(mut self, tool: Map<String, Json>) -> Self {
        self.server_tools.push(tool);
        self
    }

    /// Lets the Responses API call an MCP server.
    pub fn mcp_server(mut self, label: impl Into<String>, server: HostedMcp) -> Self {
        self.mcp_servers.insert(label.into(), server);
        self
    }

    pub(crate) fn server(&self) -> &str {
        self.base_url.as_ref().map_or(self.provider.home(), BaseUrl::as_str)
    }

    /// Another server than the provider's own gets no key that the user did not name.
    pub(crate) fn key(&self) -> Option<Secret> {
        let usual = self.provider.key_variable().filter(|_| self.base_url.is_none());
        self.api_key.clone().or(usual.map(Secret::env))
    }

    pub(crate) fn enforces_schema_with_tools(&self) -> bool {
        let known_to_work = !matches!(self.provider, Provider::Gemini | Provider::Ollama);
        self.schema_with_tools.unwrap_or(known_to_work && self.is_at_home())
    }

    pub(crate) fn is_at_home(&self) -> bool {
        self.server() == self.provider.home()
    }
}

impl HostedMcp {
    /// The server at this URL. Every call to it waits for a person's approval.
    pub fn new(url: impl Into<String>) -> Result<Self> {
        let url = checked(url.into())?;
        Ok(Self { url, authorization: None, allowed_tools: None, approval: None })
    }

    /// The token that the provider shows the server.
    pub fn authorization(self, token: Secret) -> Self {
        Self { authorization: Some(token), ..self }
    }

    /// Offers only these of its tools.
    pub fn allowed_tools(self, names: Vec<String>) -> Self {
        Self { allowed_tools: Some(names), ..self }
    }

    /// Lets the provider call it without asking.
    pub fn without_approval(self) -> Self {
        Self { approval: Some(false), ..self }
    }

    pub(crate) fn asks(&self) -> bool {
        self.approval.unwrap_or(true)
    }
}

fn checked(url: String) -> Result<BaseUrl> {
    BaseUrl::try_from(url).map_err(|why| Error::new(ErrorKind::Connection, why))
}

#[derive(Deserialize)]
#[serde(try_from = "ModelFields")]
pub(super) enum ModelEntry {
    Served(Box<Model>),
    Scripted { rules: Vec<Rule>, delay_ms: Option<u64> },
}

/// Every provider's fields together: a tagged enum would be buffered, which loses the line.
/// It also lets a connection change between scripted and real without deleting settings.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a model connection")]
struct ModelFields {
    #[serde(deserialize_with = "super::provider::or_scripted")]
    provider: Option<Provider>,
    model: Option<String>,
    base_url: Option<BaseUrl>,
    api_key: Option<Secret>,
    max_tokens: Option<NonZeroU64>,
    timeout_ms: Option<NonZeroU64>,
    retries: Option<u32>,
    schema_with_tools: Option<bool>,
    #[serde(default)]
    extra: Map<String, Json>,
    num_ctx: Option<NonZeroU64>,
    #[serde(default)]
    server_tools: Vec<Map<String, Json>>,
    #[serde(default)]
    mcp_servers: IndexMap<String, HostedMcp>,
    rules: Option<Vec<Rule>>,
    delay_ms: Option<u64>,
}

impl TryFrom<ModelFields> for ModelEntry {
    type Error = String;

    fn try_from(fields: ModelFields) -> Result<Self, String> {
        if let Some(field) = fields.server_tools.iter().chain([&fields.extra]).find_map(credential)
        {
            return Err(format!("`{field}` would keep a secret in the file"));
        }
        let Some(provider) = fields.provider else {
            let rules = fields.rules.ok_or("provider `scripted` needs `rules`")?;
            return Ok(Self::Scripted { rules, delay_ms: fields.delay_ms });
        };
        let only_for = [
            ("num_ctx", fields.num_ctx.is_some(), Provider::Ollama),
            ("server_tools", !fields.server_tools.is_empty(), Provider::OpenAiResponses),
            ("mcp_servers", !fields.mcp_servers.is_empty(), Provider::OpenAiResponses),
        ];
        if let Some((field, _, owner)) =
            only_for.iter().find(|(_, set, it)| *set && *it != provider)
        {
            return Err(format!("`{field}` is only for provider `{owner}`"));
        }
        // Either would let the provider call a server that the trust summary does not show.
        if fields.server_tools.iter().any(|tool| tool.get("type").is_some_and(|it| it == "mcp"))
            || ["tools", "mcp_servers"].iter().any(|field| fields.extra.contains_key(*field))
        {
            return Err("MCP servers go under `mcp_servers`, and the provider's own tools under \
                        `server_tools`, with provider `openai-responses`"
                .into());
        }
        Ok(Self::Served(Box::new(Model {
            provider,
            name: fields.model.ok_or_else(|| format!("provider `{provider}` needs a `model`"))?,
            base_url: fields.base_url,
            api_key: fields.api_key,
            max_tokens: fields.max_tokens.map(u64::from),
            timeout: fields
                .timeout_ms
                .map_or(DEFAULT_TIMEOUT, |ms| Duration::from_millis(ms.get())),
            retries: fields.retries.unwrap_or(DEFAULT_RETRIES),
            schema_with_tools: fields.schema_with_tools,
            extra: fields.extra,
            num_ctx: fields.num_ctx.map(u64::from),
            server_tools: fields.server_tools,
            mcp_servers: fields.mcp_servers,
        })))
    }
}

/// The first field, at any depth, that holds text under a credential's name.
fn credential(fields: &Map<String, Json>) -> Option<&String> {
    fields.iter().find_map(|(name, value)| match value {
        Json::String(_) if names_a_credential(name) => Some(name),
        Json::Object(inner) => credential(inner),
        _ => None,
    })
}
