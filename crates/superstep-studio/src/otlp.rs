//! Sends a stored run's trace to an OpenTelemetry receiver, as OTLP over HTTP.

mod genai;
mod spans;
mod wire;

use std::time::Duration;

use percent_encoding::percent_decode_str;
use prost::Message;
use reqwest::header::CONTENT_TYPE;
use reqwest::redirect::Policy;
use reqwest::{Client, Url};
use serde::Serialize;
use superstep_connect::Scrubber;

use self::wire::{ExportRequest, ExportResponse, Span};
use crate::{Failure, Runs};

const ENDPOINT_VARIABLE: &str = "OTEL_EXPORTER_OTLP_ENDPOINT";
const HEADERS_VARIABLE: &str = "OTEL_EXPORTER_OTLP_HEADERS";
const TIME_LIMIT: Duration = Duration::from_secs(30);
/// Receivers commonly refuse a request of more than 4 MB.
const BATCH_BYTES: usize = 2 << 20;

/// A trace that a receiver has accepted.
#[derive(Clone, Debug, Serialize)]
pub struct SentTrace {
    /// Its id, in hex. A run has the same one each time it is sent.
    pub trace_id: String,
    /// How many spans it has.
    pub spans: u32,
}

struct Receiver {
    client: Client,
    url: Url,
    headers: Vec<(String, String)>,
}

impl Runs {
    /// Sends a run's trace to `endpoint`, or else to `OTEL_EXPORTER_OTLP_ENDPOINT`. Inputs, outputs,
    /// messages and the text of errors go with it only if `content` is set.
    pub async fn export_otlp(
        &self,
        id: &str,
        endpoint: Option<&str>,
        content: bool,
    ) -> Result<SentTrace, Failure> {
        let receiver = Receiver::at(endpoint)?;
        let store = self.holding(id)?;
        let (record, entries) = (store.record(id).await?, store.entries(id, 0, u64::MAX).await?);
        let trace_id = spans::trace_id(&record);
        let (mut batch, mut bytes, mut sent) = (Vec::new(), 0, 0);
        for span in spans::of(&record, &entries, content) {
            if bytes + span.encoded_len() > BATCH_BYTES && !batch.is_empty() {
                receiver.send(std::mem::take(&mut batch)).await?;
                bytes = 0;
            }
            (bytes, sent) = (bytes + span.encoded_len(), sent + 1);
            batch.push(span);
        }
        receiver.send(batch).await?;
        Ok(SentTrace { trace_id: format!("{trace_id:032x}"), spans: sent })
    }
}

impl Receiver {
    fn at(endpoint: Option<&str>) -> Result<Self, Failure> {
        let usual = std::env::var(ENDPOINT_VARIABLE).ok();
        let named = endpoint.map(str::trim).filter(|it| !it.is_empty());
        let advice = "name the receiver's OTLP/HTTP endpoint, such as http://localhost:4318";
        let url = named.or(usual.as_deref()).and_then(|it| Url::parse(it).ok());
        let mut url = url
            .filter(|it| matches!(it.scheme(), "http" | "https"))
            .ok_or_else(|| Failure::new(advice))?;
        if !url.path().ends_with("/v1/traces") {
            url.set_path(&format!("{}/v1/traces", url.path().trim_end_matches('/')));
        }
        // Those headers hold a key, which is for that receiver alone.
        let is_usual =
            usual.and_then(|it| Url::parse(&it).ok()).is_some_and(|it| it.origin() == url.origin());
        let headers = std::env::var(HEADERS_VARIABLE).ok().filter(|_| is_usual).unwrap_or_default();
        let headers = headers.split(',').filter_map(|header| {
            let (name, value) = header.split_once('=')?;
            Some((
                name.trim().to_owned(),
                percent_decode_str(value.trim()).decode_utf8_lossy().into_owned(),
            ))
        });
        let mut client = Client::builder().timeout(TIME_LIMIT).redirect(Policy::none());
        if matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
            client = client.no_proxy();
        }
        Ok(Self { client: client.build().map_err(Failure::new)?, url, headers: headers.collect() })
    }

    async fn send(&self, spans: Vec<Span>) -> Result<(), Failure> {
        let failure = |why: &dyn std::fmt::Display| {
            Failure::new(format!(
                "the receiver at {} {why}",
                self.url.origin().ascii_serialization()
            ))
        };
        let unreachable = |error: reqwest::Error| {
            failure(&format_args!(
                "could not be reached: {}",
                superstep_core::Error::from(error.without_url())
            ))
        };
        let request =
            self.client.post(self.url.clone()).header(CONTENT_TYPE, "application/x-protobuf");
        let request =
            self.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        let reply = request
            .body(ExportRequest::of(spans).encode_to_vec())
            .send()
            .await
            .map_err(unreachable)?;
        if !reply.status().is_success() {
            return Err(failure(&format_args!("answered {}", reply.status())));
        }
        if reply
            .headers()
            .get(CONTENT_TYPE)
            .is_some_and(|it| it.as_bytes().starts_with(b"text/html"))
        {
            return Err(failure(&"answered with a web page; name its OTLP/HTTP port"));
        }
        // Some receivers answer in JSON whatever they are sent.
        let reply =
            ExportResponse::decode(reply.bytes().await.map_err(unreachable)?).unwrap_or_default();
        let mut scrubber = Scrubber::default();
        self.headers.iter().for_each(|(_, value)| scrubber.add(value));
        match reply.partial_success.filter(|partial| partial.rejected_spans > 0) {
            Some(partial) => Err(failure(&format_args!(
                "rejected {} spans: {}",
                partial.rejected_spans,
                scrubber.text(partial.error_message)
            ))),
            None => Ok(()),
        }
    }
}
