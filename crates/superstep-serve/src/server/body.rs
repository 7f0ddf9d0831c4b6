//! Reading a request's body.

use axum::body::Bytes;
use axum::extract::rejection::BytesRejection;
use axum::extract::{FromRequest, Request};
use axum::http::StatusCode;
use serde::de::DeserializeOwned;
use superstep_core::read_json;

use super::problem::{Problem, Reply};

#[derive(Clone, Copy)]
pub(super) struct MaxBody(pub usize);

/// A JSON body, whatever `Content-Type` says. An empty one is `{}`.
pub(super) struct Body<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Body<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Reply<Self> {
        let limit = request.extensions().get().map_or(0, |MaxBody(limit)| *limit);
        let unread = |rejection: BytesRejection| match rejection.status() {
            status @ StatusCode::PAYLOAD_TOO_LARGE => {
                Problem::new(status, format!("the body is over {limit} bytes (--max-body)"))
            }
            status => Problem::new(status, rejection.body_text()),
        };
        let bytes = Bytes::from_request(request, state).await.map_err(unread)?;
        let unreadable =
            |why: String| Problem::new(StatusCode::BAD_REQUEST, format!("the body: {why}"));
        let text = str::from_utf8(&bytes).map_err(|_| unreadable("it is not UTF-8".into()))?;
        let json = read_json(if text.trim().is_empty() { "{}" } else { text });
        let json = json.map_err(|error| unreadable(error.to_string()))?;
        serde_json::from_value(json).map(Self).map_err(|error| {
            Problem::new(StatusCode::UNPROCESSABLE_ENTITY, format!("the body: {error}"))
        })
    }
}
