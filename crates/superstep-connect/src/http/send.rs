//! Sending a rendered request, and judging whether a failure leaves its outcome unknown.

use std::time::Duration;

use http::header::{CONTENT_TYPE, LOCATION};
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};
use indexmap::IndexMap;
use reqwest::Response;
use serde::{Deserialize, Serialize};
use superstep_core::{Error, ErrorKind, Json, Result, read_json_reply};
use url::Url;

use crate::address::web_url;
use crate::client::{self, asked_wait, excerpt, root_cause};
use crate::connections::Service;
use crate::scrub::Scrubber;

const MAX_REDIRECTS: usize = 10;
const MAX_REPLY_BYTES: usize = 32 << 20;

/// A request as the ledger stores it. The connection's headers are added when it is sent.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Request {
    pub(super) method: String,
    pub(super) url: String,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub(super) headers: IndexMap<String, String>,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub(super) body: Option<Json>,
}

/// Keeps a body of `null` apart from no body.
fn present<'de, D: serde::Deserializer<'de>>(body: D) -> Result<Option<Json>, D::Error> {
    Json::deserialize(body).map(Some)
}

impl Request {
    pub(super) async fn send(
        self,
        service: Option<&Service>,
        key: &str,
        limit: Duration,
    ) -> Result<Json> {
        // The query is left out of messages: it may be long, or private.
        let what = format!("{} {}", self.method, self.url.split('?').next().unwrap_or_default());
        let mut exchange = self.prepare(service, key).await.map_err(Error::definite)?;
        let timed_out =
            |_| Err(Error::new(ErrorKind::Timeout, format!("no complete reply within {limit:?}")));
        let result = tokio::time::timeout(limit, exchange.run()).await.unwrap_or_else(timed_out);
        result.map_err(|cause| {
            let error =
                Error::new(cause.kind(), exchange.scrubber.text(format!("{what}: {cause}")))
                    .retry_after(cause.asked_wait());
            if cause.is_definite() && !exchange.accepted { error.definite() } else { error }
        })
    }

    async fn prepare(self, service: Option<&Service>, key: &str) -> Result<Exchange> {
        let url = Url::parse(&self.url)?;
        let (mut headers, mut scrubber) = (HeaderMap::new(), Scrubber::default());
        headers.insert("idempotency-key", key.try_into()?);
        if self.body.is_some() {
            headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        }
        // A stored request can outlive an edit of its connection's `base_url`.
        if let Some(service) = service.filter(|it| it.base_url.shares_origin_with(&url)) {
            headers.extend(HeaderMap::from_iter(service.headers.plain.iter().cloned()));
            for (name, secret) in &service.headers.secret {
                let revealed = secret.reveal().await?;
                scrubber.add(&revealed.value);
                headers.insert(name, revealed.header);
            }
        }
        for (name, value) in self.headers {
            headers.insert(HeaderName::try_from(name)?, HeaderValue::from_bytes(value.as_bytes())?);
        }
        let (method, body) = (self.method.parse()?, self.body.map(|body| body.to_string()));
        Ok(Exchange { method, url, headers, body, scrubber, accepted: false })
    }
}

/// A request on its way through redirects.
struct Exchange {
    method: Method,
    url: Url,
    headers: HeaderMap,
    body: Option<String>,
    scrubber: Scrubber,
    /// The server took the request and pointed to its result, so no later failure undoes it.
    accepted: bool,
}

impl Exchange {
    async fn run(&mut self) -> Result<Json> {
        for _ in 0..=MAX_REDIRECTS {
            let response = self.send_once().await?;
            let location = response.headers().get(LOCATION).and_then(|it| it.to_str().ok());
            match location.filter(|_| response.status().is_redirection()) {
                Some(location) => self.redirect(response.status(), location)?,
                None => return self.read(response).await,
            }
        }
        Err(failure(format!("more than {MAX_REDIRECTS} redirects")))
    }

    async fn send_once(&self) -> Result<Response> {
        let client = if self.method.is_safe() { &client::POOLED } else { &client::FRESH };
        let client = Result::clone(client).map_err(Error::definite)?;
        let mut request =
            client.request(self.method.clone(), self.url.clone()).headers(self.headers.clone());
        if let Some(body) = &self.body {
            request = request.body(body.clone());
        }
        request.send().await.map_err(|error| {
            if error.is_connect() || error.is_builder() {
                let advice =
                    "check the address and that the service is running, then resume the run";
                failure(format!("cannot connect: {}; {advice}", root_cause(&error))).definite()
            } else {
                lost(&error)
            }
        })
    }

    fn redirect(&mut self, status: StatusCode, location: &str) -> Result<()> {
        let refuse = |why: &str| failure(format!("{status} to {location} is not followed: {why}"));
        let target = self.url.join(location).map_err(|error| refuse(&error.to_string()))?;
        let target = web_url(target.as_str()).map_err(|why| refuse(&why))?;
        let repeats =
            matches!(status, StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
        if status == StatusCode::SEE_OTHER && self.method != Method::HEAD {
            (self.method, self.body, self.accepted) = (Method::GET, None, true);
            self.headers.remove(CONTENT_TYPE);
        } else if !repeats && !self.method.is_safe() {
            // A browser would turn it into a GET, which passes for success without doing the work.
            return Err(refuse("it does not say whether the request was carried out"));
        }
        if target.origin() != self.url.origin() {
            if !self.method.is_safe() || self.body.is_some() {
                return Err(refuse("it is another origin").definite());
            }
            if self.scrubber.text(target.to_string()) != target.as_str() {
                return Err(refuse("it would take a secret to another origin"));
            }
            self.headers.clear();
        }
        self.url = target;
        Ok(())
    }

    async fn read(&self, response: Response) -> Result<Json> {
        let (status, wait) = (response.status(), asked_wait(response.headers()));
        let reply = read_body(response).await.map(|reply| self.scrubber.json(reply));
        if status.as_u16() < 400 {
            return reply;
        }
        let detail = match reply {
            Ok(Json::Null) | Err(_) => String::new(),
            Ok(Json::String(text)) => format!(": {}", excerpt(&text)),
            Ok(json) => format!(": {}", excerpt(&json.to_string())),
        };
        let error = failure(format!("{status}{detail}")).retry_after(wait);
        Err(if status.is_client_error() { error.definite() } else { error })
    }
}

async fn read_body(mut response: Response) -> Result<Json> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|error| lost(&error))? {
        if bytes.len() + chunk.len() > MAX_REPLY_BYTES {
            return Err(failure(format!("the reply is larger than {} MiB", MAX_REPLY_BYTES >> 20)));
        }
        bytes.extend_from_slice(&chunk);
    }
    let content_type = response.headers().get(CONTENT_TYPE).and_then(|it| it.to_str().ok());
    let content_type = content_type.unwrap_or_default().to_ascii_lowercase();
    // Back into a response, whose `text` decodes by the declared charset.
    let whole = http::Response::builder().header(CONTENT_TYPE, &content_type).body(bytes)?;
    let text = Response::from(whole).text().await?;
    Ok(if text.is_empty() && !content_type.starts_with("text/") {
        Json::Null
    } else if content_type.contains("json") {
        match read_json_reply(&text) {
            Ok(json) => json,
            Err(bad) if bad.is_malformed => Json::String(text),
            Err(bad) => return Err(failure(format!("in the reply, {bad}"))),
        }
    } else {
        Json::String(text)
    })
}

fn lost(error: &reqwest::Error) -> Error {
    failure(format!("the connection was lost: {}", root_cause(error)))
}

fn failure(message: String) -> Error {
    Error::new(ErrorKind::Http, message)
}
