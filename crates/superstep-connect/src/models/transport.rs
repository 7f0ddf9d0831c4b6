//! Sends what rig encodes. The key is added only here, and a reply's size is limited.

use futures::{Stream, TryStreamExt};
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method};
use reqwest::{Client, Response};
use rig_core::ProviderError;
use rig_core::driver::{self, Exchange, Opened, Opening};
use rig_core::http_client::framing::{NdjsonFramer, SseFramer};
use rig_core::wire::{Body, Encoded, Framing, Wire, WireFrame};
use url::Url;

/// A stream spends some 250 bytes on each token.
const MAX_REPLY_BYTES: usize = 64 << 20;
const JSON: HeaderValue = HeaderValue::from_static("application/json");

#[derive(Clone)]
pub(super) struct Transport {
    pub(super) client: Client,
    pub(super) headers: HeaderMap,
}

impl Transport {
    pub(super) async fn whole(
        &self,
        method: Method,
        url: &str,
        body: Vec<u8>,
    ) -> Result<Vec<u8>, ProviderError> {
        let reply = self.request(method, url.parse()?, HeaderMap::new(), body).await?;
        pieces(reply).try_concat().await
    }

    async fn request(
        &self,
        method: Method,
        url: Url,
        headers: HeaderMap,
        body: Vec<u8>,
    ) -> Result<Response, ProviderError> {
        let mut request = self.client.request(method, url).headers(headers);
        if !body.is_empty() {
            request = request.headers(HeaderMap::from_iter([(CONTENT_TYPE, JSON)])).body(body);
        }
        let reply = request.headers(self.headers.clone()).send().await.map_err(lost)?;
        if reply.status().is_success() {
            return Ok(reply);
        }
        let (status, headers) = (reply.status(), reply.headers().clone());
        let body = pieces(reply).try_concat().await.unwrap_or_default();
        let error = ProviderError::from_http_response(status, String::from_utf8_lossy(&body));
        Err(error.with_response_headers(Some(headers)))
    }

    async fn open(self, encoded: Encoded) -> Result<Opened<WireFrame>, ProviderError> {
        let (mut head, Body::Bytes(body)) = encoded.request.into_parts() else {
            return Err(ProviderError::request("a form cannot be sent to a model"));
        };
        // rig is given no key, and leaves an empty one in a header or, for Gemini, in the query.
        head.headers.remove("x-api-key");
        let url = head.uri.to_string();
        let url = url.strip_suffix("key=").map_or(&*url, |url| url.trim_end_matches(['?', '&']));
        if encoded.framing == Framing::Sse {
            head.headers.insert(ACCEPT, HeaderValue::from_static("text/event-stream"));
        }
        let reply = self.request(head.method, url.parse()?, head.headers, body).await?;
        // Whatever was asked for, the reply may be one document: an error, or some web page.
        let kind = reply.headers().get(CONTENT_TYPE).and_then(|it| it.to_str().ok());
        let is_events = kind.is_none_or(|kind| kind.starts_with("text/event-stream"));
        let framing = match encoded.framing {
            Framing::Sse if !is_events => Framing::Whole,
            asked => asked,
        };
        Ok(Opened::new(frames(reply, framing)))
    }
}

impl<W: Wire<Payload = Encoded, Frame = WireFrame>> driver::Transport<W> for Transport {
    fn send(&self, encoded: Encoded, _: Exchange) -> Opening<WireFrame> {
        Opening::new(self.clone().open(encoded))
    }
}

fn frames(
    reply: Response,
    framing: Framing,
) -> impl Stream<Item = Result<WireFrame, ProviderError>> {
    async_stream::try_stream! {
        match framing {
            Framing::Whole => yield WireFrame::from_bytes(pieces(reply).try_concat().await?),
            Framing::Sse => {
                let mut framer = SseFramer::new();
                for await piece in with_whole_lines(reply) {
                    for event in Vec::from_iter(framer.push(&piece?)) {
                        if event.event == "error" {
                            // rig goes by the data's own `type`, in which llama.cpp does not say so.
                            Err(ProviderError::from_provider_body(&*event.data))?;
                        }
                        // Some servers send their keep-alive comments as data.
                        if !event.data.trim().is_empty() && !event.data.starts_with(':') {
                            yield WireFrame::Text(event.data);
                        }
                    }
                }
            }
            Framing::Ndjson => {
                let mut framer = NdjsonFramer::new();
                for await piece in with_whole_lines(reply) {
                    for line in Vec::from_iter(framer.push(&piece?)) {
                        yield WireFrame::from_bytes(line);
                    }
                }
                if let Some(line) = framer.finish() {
                    yield WireFrame::from_bytes(line);
                }
            }
        }
    }
}

/// The framers search all of an unfinished line again for each piece, which is quadratic.
fn with_whole_lines(reply: Response) -> impl Stream<Item = Result<Vec<u8>, ProviderError>> {
    async_stream::try_stream! {
        let mut held = Vec::new();
        for await piece in pieces(reply) {
            let piece = piece?;
            held.extend_from_slice(&piece);
            if piece.contains(&b'\n') || piece.contains(&b'\r') {
                yield std::mem::take(&mut held);
            }
        }
        yield held;
    }
}

fn pieces(mut reply: Response) -> impl Stream<Item = Result<Vec<u8>, ProviderError>> {
    async_stream::try_stream! {
        let mut room = MAX_REPLY_BYTES;
        while let Some(piece) = reply.chunk().await.map_err(lost)? {
            room = room.checked_sub(piece.len()).ok_or_else(|| {
                ProviderError::Response(format!("the reply is larger than {} MiB", MAX_REPLY_BYTES >> 20))
            })?;
            yield Vec::from(piece);
        }
    }
}

fn lost(error: reqwest::Error) -> ProviderError {
    ProviderError::from_transport_error(rig_core::http_client::Error::instance(error))
}
