//! Embeddings, in the three shapes that providers give them.

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::json;
use superstep_core::{Embedder, Error, ErrorKind, Result};

use super::link::Link;
use crate::{Model, Provider};

/// Under every provider's limit; Gemini's is 100.
const BATCH: usize = 64;

#[derive(Clone, Copy)]
pub(crate) enum EmbeddingApi {
    OpenAi,
    Gemini,
    Ollama,
}

impl Provider {
    pub(crate) fn embedding_api(self) -> Result<EmbeddingApi> {
        match self {
            Self::OpenAi | Self::OpenAiResponses => Ok(EmbeddingApi::OpenAi),
            Self::Gemini => Ok(EmbeddingApi::Gemini),
            Self::Ollama => Ok(EmbeddingApi::Ollama),
            Self::Anthropic => {
                let message = "`anthropic` makes no embeddings: use `openai`, `gemini` or `ollama`";
                Err(Error::new(ErrorKind::Connection, message).permanent())
            }
        }
    }
}

#[derive(Deserialize)]
struct Reply<T> {
    #[serde(alias = "data")]
    embeddings: Vec<T>,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(alias = "embedding")]
    values: Vec<f32>,
    #[serde(default)]
    index: usize,
}

#[async_trait]
impl Embedder for Model {
    async fn embed(&self, texts: Vec<String>) -> Result<Vec<Vec<f32>>> {
        let (api, link) = (self.provider.embedding_api()?, Link::open(self).await?);
        let mut vectors = Vec::with_capacity(texts.len());
        for texts in texts.chunks(BATCH) {
            let batch = api.embed(texts, &link).await?;
            if batch.len() != texts.len() {
                let what = format!("got {} vectors for {} texts", batch.len(), texts.len());
                return Err(link.error(ErrorKind::Model, what));
            }
            vectors.extend(batch);
        }
        if vectors.iter().any(|vector| vector.is_empty() || vector.len() != vectors[0].len()) {
            return Err(link.error(ErrorKind::Model, "its vectors are empty or differ in length"));
        }
        Ok(vectors)
    }
}

impl EmbeddingApi {
    async fn embed(self, texts: &[String], link: &Link) -> Result<Vec<Vec<f32>>> {
        let name = &link.model.name;
        let (path, body) = match self {
            Self::OpenAi => ("/embeddings".into(), json!({ "model": name, "input": texts })),
            Self::Gemini => {
                let model = format!("models/{}", link.model.gemini_name());
                let request =
                    |text| json!({ "model": model, "content": { "parts": [{ "text": text }] } });
                let requests = Vec::from_iter(texts.iter().map(request));
                (format!("/v1beta/{model}:batchEmbedContents"), json!({ "requests": requests }))
            }
            Self::Ollama => {
                let body = json!({ "model": name, "input": texts, "truncate": false });
                return Ok(link.json::<Reply<_>>("/api/embed", Some(&body)).await?.embeddings);
            }
        };
        let mut entries = link.json::<Reply<Entry>>(&path, Some(&body)).await?.embeddings;
        entries.sort_by_key(|entry| entry.index);
        Ok(entries.into_iter().map(|entry| entry.values).collect())
    }
}
