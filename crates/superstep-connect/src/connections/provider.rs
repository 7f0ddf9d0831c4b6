//! The APIs that models are reached through.

use std::fmt;

use serde::de::{Deserializer, Error, Visitor};
use superstep_core::schema::did_you_mean;

pub(super) const SCRIPTED: &str = "scripted";

/// The API that a server speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provider {
    /// Chat Completions, at OpenAI or any compatible server.
    OpenAi,
    /// OpenAI's Responses API, with reasoning, server tools and hosted MCP.
    OpenAiResponses,
    /// Anthropic's Messages API.
    Anthropic,
    /// Google's Gemini API.
    Gemini,
    /// Ollama's own API.
    Ollama,
}

impl Provider {
    pub(super) const ALL: [Self; 5] =
        [Self::OpenAi, Self::OpenAiResponses, Self::Anthropic, Self::Gemini, Self::Ollama];

    /// Its name in `superstep.json` and in traces.
    pub fn name(self) -> &'static str {
        match self {
            Self::OpenAi => "openai",
            Self::OpenAiResponses => "openai-responses",
            Self::Anthropic => "anthropic",
            Self::Gemini => "gemini",
            Self::Ollama => "ollama",
        }
    }

    pub(super) fn home(self) -> &'static str {
        match self {
            Self::OpenAi | Self::OpenAiResponses => "https://api.openai.com/v1",
            Self::Anthropic => "https://api.anthropic.com",
            Self::Gemini => "https://generativelanguage.googleapis.com",
            Self::Ollama => "http://127.0.0.1:11434",
        }
    }

    pub(super) fn key_variable(self) -> Option<&'static str> {
        match self {
            Self::OpenAi | Self::OpenAiResponses => Some("OPENAI_API_KEY"),
            Self::Anthropic => Some("ANTHROPIC_API_KEY"),
            Self::Gemini => Some("GEMINI_API_KEY"),
            Self::Ollama => None,
        }
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Reads a `provider` field, in which `scripted` is none of them.
pub(super) fn or_scripted<'de, D: Deserializer<'de>>(
    field: D,
) -> Result<Option<Provider>, D::Error> {
    field.deserialize_str(ByName)
}

/// A visitor's error gets the line of the value, and not that of the object's end.
struct ByName;

impl Visitor<'_> for ByName {
    type Value = Option<Provider>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a provider's name")
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<Self::Value, E> {
        let provider = Provider::ALL.into_iter().find(|provider| provider.name() == name);
        if provider.is_some() || name == SCRIPTED {
            return Ok(provider);
        }
        let names = Vec::from_iter(Provider::ALL.map(Provider::name).into_iter().chain([SCRIPTED]));
        let hint = did_you_mean(name, &names);
        Err(E::custom(format!("expected one of {}{hint}", names.join(", "))))
    }
}
