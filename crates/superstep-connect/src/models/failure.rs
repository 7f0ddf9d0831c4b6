//! What a provider's error means: what to tell the person, and whether to try again.

use std::time::Duration;

use http::StatusCode;
use rig_core::ProviderError;
use superstep_core::{Error, ErrorKind, Json};

use super::link::Link;
use crate::Provider;
use crate::client::{asked_wait, excerpt, root_cause, seconds};

/// What errors inside a stream, which have no status, call a fault that passes.
const PASSING_CODES: [&str; 5] =
    ["overloaded_error", "rate_limit_error", "rate_limit_exceeded", "api_error", "server_error"];

pub(super) struct Failure {
    pub(super) error: Error,
    /// Whether the same request may well succeed shortly.
    pub(super) passing: bool,
    /// How long the provider asked us to wait.
    pub(super) wait: Option<Duration>,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, passing: false, wait: None }
    }
}

impl Failure {
    pub(super) fn of(error: &ProviderError, link: &Link) -> Self {
        let passing = |error| Self { error, passing: true, wait: None };
        let failed = |what: &str| link.error(ErrorKind::Model, what);
        if let Some(body) = error.provider_response_body() {
            return Self::reported(error, body, link);
        }
        match error {
            ProviderError::Truncated => passing(failed("the reply was cut off before its end")),
            ProviderError::Http(transport) => {
                let transport: &(dyn std::error::Error + 'static) = &**transport;
                let mut causes = std::iter::successors(Some(transport), |it| it.source());
                let cause = root_cause(transport);
                if causes.any(|it| it.downcast_ref().is_some_and(reqwest::Error::is_connect)) {
                    let what = format!(
                        "cannot connect: {cause}; check that the server is running and `base_url` is right"
                    );
                    return passing(link.error(ErrorKind::Connection, what).definite());
                }
                passing(failed(&format!("the reply was cut off before its end: {cause}")))
            }
            ProviderError::Json(why) => {
                let why = excerpt(&link.scrubber.text(why.to_string()));
                let api = link.model.provider;
                let what = format!(
                    "the reply is not that of the `{api}` API: {why} (check `provider` and `base_url`)"
                );
                link.error(ErrorKind::Connection, what).into()
            }
            ProviderError::Request(why) => failed(&why.to_string()).permanent().definite().into(),
            ProviderError::Response(why) | ProviderError::Provider(why) => failed(why).into(),
            other => failed(&other.to_string()).into(),
        }
    }

    /// An error in the server's own words, with a status or inside a stream.
    fn reported(error: &ProviderError, body: &str, link: &Link) -> Self {
        let json: Json = serde_json::from_str(body).unwrap_or_default();
        let details = ["/error", "/0/error", "/response/error", ""];
        let details = details.iter().find_map(|at| json.pointer(at)).unwrap_or(&json);
        let said = details["message"].as_str().or(details.as_str()).unwrap_or(body);
        let said = excerpt(&link.scrubber.text(said.into()));
        let status = error.provider_response_status().filter(|status| !status.is_success());
        let what = match status {
            Some(status) => format!("{status}: {said}"),
            None => format!("the server reported an error: {said}"),
        };
        let code = status.map(|it| it.as_u16().into()).or(details["code"].as_u64());
        let turned_away =
            status.is_some_and(|it| it.as_u16() < 500 && it != StatusCode::REQUEST_TIMEOUT);
        let settle = |error: Error| if turned_away { error.definite() } else { error };
        if let Some(advice) = advice(code, body, link.model.provider) {
            let error = link.error(ErrorKind::Connection, format!("{what} ({advice})"));
            return settle(error).permanent().into();
        }
        let named = |code: &&str| details["type"] == *code || details["code"] == *code;
        let passing = matches!(code, Some(408 | 409 | 429 | 500 | 502..=599))
            || code.is_none() && PASSING_CODES.iter().any(named);
        let wait = error.provider_response_headers().and_then(asked_wait).or(retry_delay(details));
        Self { error: settle(link.error(ErrorKind::Model, what)), passing, wait }
    }
}

/// What to change, if the fault is in the connection's settings or its account.
fn advice(code: Option<u64>, body: &str, provider: Provider) -> Option<&'static str> {
    let mentions = |words: &[&str]| words.iter().any(|word| body.contains(word));
    let unknown_model = ["model_not_found", "invalid model", "Invalid model", "not a valid model"];
    Some(match code {
        _ if code == Some(402) || mentions(&["insufficient_quota", "credit balance"]) => {
            "add credit to the account"
        }
        _ if matches!(code, Some(401 | 403)) || mentions(&["API_KEY_INVALID"]) => "check `api_key`",
        _ if mentions(&unknown_model) => "check `model` against the server's list",
        Some(300..=399 | 404 | 405) => match provider {
            Provider::OpenAi | Provider::OpenAiResponses => {
                "check `model` and `base_url`, which usually ends in /v1"
            }
            Provider::Ollama => "check `model` and `base_url`; `ollama pull` fetches a model",
            Provider::Anthropic | Provider::Gemini => "check `model` and `base_url`",
        },
        _ if provider == Provider::Ollama && mentions(&["context length", "context size"]) => {
            "raise `num_ctx`, or send less"
        }
        _ => return None,
    })
}

/// Gemini puts the wait in the body, as `"retryDelay": "1.5s"`.
fn retry_delay(error: &Json) -> Option<Duration> {
    let mut details = error["details"].as_array()?.iter();
    details.find_map(|detail| seconds(detail["retryDelay"].as_str()?.strip_suffix('s')?))
}
