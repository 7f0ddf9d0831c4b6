//! Reading a request's body.

use std::collections::HashSet;
use std::fmt;

use axum::body::Bytes;
use axum::extract::rejection::BytesRejection;
use axum::extract::{FromRequest, Request};
use axum::http::StatusCode;
use serde::de::{DeserializeOwned, Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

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
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii();
        let text = if text.is_empty() { b"{}" } else { text };
        let parsed =
            serde_json::from_slice(text).and_then(|Unambiguous| serde_json::from_slice(text));
        parsed.map(Self).map_err(|error| match error.is_data() {
            true => Problem::new(StatusCode::UNPROCESSABLE_ENTITY, format!("the body: {error}")),
            false => {
                Problem::new(StatusCode::BAD_REQUEST, format!("the body is not JSON: {error}"))
            }
        })
    }
}

/// Any JSON in which no object has a key twice. serde would keep the last amount, or the last
/// answer, where a proxy in front may have checked the first.
struct Unambiguous;

impl<'de> Deserialize<'de> for Unambiguous {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_any(Self)
    }
}

macro_rules! accept {
    ($($visit:ident($($kind:ty)?)),*) => {
        $(fn $visit<E>(self $(, _: $kind)?) -> Result<Self, E> { Ok(self) })*
    };
}

impl<'de> Visitor<'de> for Unambiguous {
    type Value = Self;

    accept!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        while let Some(Self) = items.next_element()? {}
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Self, A::Error> {
        let mut keys = HashSet::<String>::new();
        while let Some((key, Self)) = fields.next_entry()? {
            if let Some(key) = keys.replace(key) {
                return Err(A::Error::custom(format!("`{key}` is given twice")));
            }
        }
        Ok(self)
    }
}
