//! What went wrong in plain words, and whether the server may have acted all the same.

use rmcp::ServiceError;
use rmcp::model::ErrorCode;
use rmcp::service::ClientInitializeError;
use rmcp::transport::DynamicTransportError;
use rmcp::transport::streamable_http_client::StreamableHttpError;
use superstep_core::{Error, ErrorKind};

use super::process::Process;
use crate::client::{excerpt, root_cause};
use crate::scrub::Scrubber;

const QUOTED_STDERR_CHARS: usize = 400;
const STOPPED: &str = "it stopped, or the connection was lost";
/// The errors by which a server says that it did not start on a request.
const REFUSALS: [ErrorCode; 4] = [
    ErrorCode::PARSE_ERROR,
    ErrorCode::INVALID_REQUEST,
    ErrorCode::METHOD_NOT_FOUND,
    ErrorCode::INVALID_PARAMS,
];

/// Of this kind, so that it fails the run: a model cannot mend it.
pub(super) fn unreachable(why: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Connection, why)
}

pub(super) fn explain(error: &ServiceError, scrubber: &Scrubber) -> Error {
    match error {
        ServiceError::McpError(reply) => {
            let error = Error::new(ErrorKind::Tool, quote(&reply.message, scrubber));
            if REFUSALS.contains(&reply.code) { error.definite() } else { error }
        }
        ServiceError::TransportSend(error) => explain_send(error, scrubber),
        ServiceError::TransportClosed => unreachable(STOPPED),
        other => unreachable(quote(other, scrubber)),
    }
}

pub(super) fn explain_start(error: &ClientInitializeError, scrubber: &Scrubber) -> Error {
    match error {
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => {
            explain_start(fallback, scrubber)
        }
        ClientInitializeError::TransportError { error, .. } => explain_send(error, scrubber),
        ClientInitializeError::ConnectionClosed(_) => unreachable(STOPPED),
        other => unreachable(quote(other, scrubber)),
    }
}

fn explain_send(error: &DynamicTransportError, scrubber: &Scrubber) -> Error {
    use StreamableHttpError as Http;
    let Some(error) = error.error.downcast_ref::<Http<reqwest::Error>>() else {
        // A line that was not written whole is no request.
        let is_unsent = error.error.is::<std::io::Error>();
        return if is_unsent { unreachable(STOPPED).definite() } else { unreachable(STOPPED) };
    };
    let (why, is_refusal) = match error {
        Http::Client(error) if error.is_connect() => {
            (format!("cannot connect: {}", root_cause(error)), true)
        }
        Http::Client(error) => (format!("the connection was lost: {}", root_cause(error)), false),
        Http::AuthRequired(_) | Http::InsufficientScope(_) => {
            ("it does not accept the credentials in `headers`".into(), true)
        }
        Http::SessionExpired => ("it no longer knows the session".into(), true),
        Http::HttpStatus(reply) => (format!("HTTP {}", reply.status), reply.status < 500),
        Http::UnexpectedServerResponse(reply) => (reply.to_string(), reply.starts_with("HTTP 4")),
        other => (other.to_string(), false),
    };
    let error = unreachable(quote(&why, scrubber));
    if is_refusal { error.definite() } else { error }
}

/// Adds the end of the server's standard error to a broken connection's error.
pub(super) async fn with_last_words(
    error: Error,
    process: Option<&Process>,
    scrubber: &Scrubber,
) -> Error {
    let Some(process) = process.filter(|_| error.kind() == ErrorKind::Connection) else {
        return error;
    };
    let written = scrubber.text(process.last_words().await);
    let start = written.char_indices().nth_back(QUOTED_STDERR_CHARS).map_or(0, |(at, _)| at);
    let words = excerpt(&written[start..]);
    if words.is_empty() {
        return error;
    }
    let longer = unreachable(format!("{} (it last wrote: {words})", error.message()));
    if error.is_definite() { longer.definite() } else { longer }
}

fn quote(text: &impl ToString, scrubber: &Scrubber) -> String {
    excerpt(&scrubber.text(text.to_string()))
}
