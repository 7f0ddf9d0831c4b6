//! Asking a server which models it has, and whether one of them works.

use serde::Deserialize;
use superstep_core::{ChatModel, ChatRequest, Embedder, Message, Result};

use super::link::Link;
use crate::{Model, Provider};

/// The least that the Responses API takes.
const PROBE_TOKENS: u64 = 16;

/// llama.cpp sends both lists.
#[derive(Deserialize)]
struct Listing {
    data: Option<Vec<Listed>>,
    models: Option<Vec<Listed>>,
}

#[derive(Deserialize)]
struct Listed {
    id: Option<String>,
    name: Option<String>,
}

impl Model {
    /// The names of the models at its server, sorted.
    pub async fn list_models(&self) -> Result<Vec<String>> {
        let path = match self.provider {
            Provider::OpenAi | Provider::OpenAiResponses => "/models",
            Provider::Anthropic => "/v1/models?limit=1000",
            Provider::Gemini => "/v1beta/models?pageSize=1000",
            Provider::Ollama => "/api/tags",
        };
        let link = Link::open(self).await?;
        let Listing { data, models } = link.json(path, None).await?;
        let names = data.or(models).into_iter().flatten().filter_map(|it| it.id.or(it.name));
        let mut names = Vec::from_iter(names.map(|name| {
            let short = name.strip_prefix("models/").filter(|_| self.provider == Provider::Gemini);
            link.scrubber.text(short.unwrap_or(&name).into())
        }));
        names.sort();
        names.dedup();
        Ok(names)
    }

    /// Asks for a few tokens or, if the server turns that down, for an embedding.
    pub(crate) async fn probe(&self) -> Result<String> {
        let mut model = self.clone().retries(0);
        model.server_tools.clear();
        model.mcp_servers.clear();
        // A thinking budget in `extra` has to fit under the limit.
        if model.extra.is_empty() {
            model.max_tokens = Some(PROBE_TOKENS);
        }
        let name = &self.name;
        match model.generate(ChatRequest::new(vec![Message::user("Reply with OK.")])).await {
            Ok(_) => Ok(format!("`{name}` answered.")),
            Err(refusal) => match model.embed(vec!["OK".into()]).await.as_deref() {
                Ok([vector]) => Ok(format!(
                    "`{name}` makes embeddings of {} numbers. It did not answer a chat request.",
                    vector.len()
                )),
                _ => Err(refusal),
            },
        }
    }
}
