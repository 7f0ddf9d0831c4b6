//! One use of a provider: its key as it is now, its time limit and its retries.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use http::{HeaderMap, Method};
use rig_core::ProviderError;
use rig_core::providers::anthropic::completion::ANTHROPIC_VERSION_LATEST;
use superstep_core::{Error, ErrorKind, Json, Result};
use tracing::instrument::WithSubscriber;

use super::failure::Failure;
use super::transport::Transport;
use crate::scrub::Scrubber;
use crate::{Model, Provider, client};

const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// Which passing failures a request may be sent again after.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Resend {
    Always,
    /// The provider may have called a tool before failing.
    IfTurnedAway,
    Never,
}

pub(super) struct Link {
    pub(super) model: Model,
    pub(super) transport: Transport,
    pub(super) scrubber: Scrubber,
    pub(super) resend: Resend,
}

impl Link {
    pub(super) async fn open(model: &Model) -> Result<Self> {
        let (mut headers, mut scrubber) = (HeaderMap::new(), Scrubber::default());
        if let Some(key) = model.key() {
            let (header, prefix) = match model.provider {
                Provider::Anthropic => ("x-api-key", ""),
                Provider::Gemini => ("x-goog-api-key", ""),
                _ => ("authorization", "Bearer "),
            };
            let key = key.prefix(prefix).reveal().await?;
            scrubber.add(&key.value);
            headers.insert(header, key.header);
        }
        if model.provider == Provider::Anthropic {
            headers.insert("anthropic-version", ANTHROPIC_VERSION_LATEST.try_into()?);
        }
        let transport = Transport { client: Result::clone(&client::POOLED)?, headers };
        Ok(Self { model: model.clone(), transport, scrubber, resend: Resend::Always })
    }

    /// The server without the API's version, which people paste with it and rig adds again.
    pub(super) fn root(&self) -> &str {
        let server = self.model.server();
        let version = match self.model.provider {
            Provider::OpenAi | Provider::OpenAiResponses => "",
            Provider::Anthropic | Provider::Ollama => "/v1",
            Provider::Gemini => "/v1beta",
        };
        server.strip_suffix(version).unwrap_or(server)
    }

    /// Posts `body` to a path under the root, or without one gets that path.
    pub(super) async fn json<T: serde::de::DeserializeOwned>(
        &self,
        path: &str,
        body: Option<&Json>,
    ) -> Result<T> {
        let url = format!("{}{path}", self.root());
        let method = if body.is_some() { Method::POST } else { Method::GET };
        let body = body.map(Json::to_string).unwrap_or_default().into_bytes();
        self.retrying(|| {
            self.patiently(async {
                let reply = self.transport.whole(method.clone(), &url, body.clone()).await?;
                Ok(serde_json::from_slice(&reply)?)
            })
        })
        .await
    }

    /// Waits for one step of a reply.
    pub(super) async fn patiently<T>(
        &self,
        step: impl Future<Output = Result<T, ProviderError>>,
    ) -> Result<T, Failure> {
        // rig logs requests and replies, with any secret in them.
        let step = step.with_subscriber(tracing::Dispatch::none());
        let limit = self.model.timeout;
        match tokio::time::timeout(limit, step).await {
            Ok(result) => result.map_err(|error| Failure::of(&error, self)),
            Err(_) => {
                let what = format!("nothing came for {limit:?}; `timeout_ms` allows longer");
                Err(self.error(ErrorKind::Timeout, what).into())
            }
        }
    }

    pub(super) async fn retrying<T, F>(&self, attempt: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = Result<T, Failure>>,
    {
        let mut retried = 0;
        loop {
            let Failure { error, passing, wait } = match attempt().await {
                Ok(result) => return Ok(result),
                Err(failure) => failure,
            };
            let safe = match self.resend {
                Resend::Always => true,
                Resend::IfTurnedAway => error.is_definite(),
                Resend::Never => false,
            };
            if let Some(wait) = wait.filter(|wait| passing && *wait > LONGEST_WAIT) {
                let advice =
                    format!("resume the run in {} seconds, as the server asks", wait.as_secs());
                return Err(error.context(advice).permanent());
            }
            if !passing || !safe || retried == self.model.retries {
                return Err(error);
            }
            tokio::time::sleep(wait.unwrap_or_else(|| backoff(retried))).await;
            retried += 1;
        }
    }

    /// Keeps a node's `retry` from repeating a request that may have called a tool unasked.
    pub(super) fn final_if_unsafe(&self, error: Error) -> Error {
        if self.resend == Resend::IfTurnedAway && !error.is_definite() {
            error.permanent()
        } else {
            error
        }
    }

    pub(super) fn error(&self, kind: ErrorKind, what: impl std::fmt::Display) -> Error {
        let (name, server) = (&self.model.name, self.model.server());
        let subject =
            if name.is_empty() { server.into() } else { format!("model `{name}` at {server}") };
        Error::new(kind, self.scrubber.text(format!("{subject}: {what}")))
    }
}

/// Doubles, less up to a quarter so that calls which failed together do not return together.
fn backoff(retried: u32) -> Duration {
    let wait = FIRST_WAIT.saturating_mul(2_u32.saturating_pow(retried)).min(LONGEST_WAIT);
    wait - wait / 1024 * u32::from(RandomState::new().hash_one(()) as u8)
}
