//! The HTTP clients. None retries or follows a redirect: callers decide what is sent twice.

use std::sync::LazyLock;
use std::time::Duration;

use http::HeaderMap;
use reqwest::{Client, ClientBuilder};
use superstep_core::{Error, ErrorKind, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const MAX_QUOTED_CHARS: usize = 500;

/// For requests that are safe to lose, so that connections can be reused.
pub(crate) static POOLED: LazyLock<Result<Client>> = LazyLock::new(|| build(Client::builder()));

/// For writes. A reused connection that the server has just closed would leave the outcome unknown.
pub(crate) static FRESH: LazyLock<Result<Client>> =
    LazyLock::new(|| build(Client::builder().pool_max_idle_per_host(0)));

fn build(builder: ClientBuilder) -> Result<Client> {
    let builder = builder
        .user_agent(concat!("superstep/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .connect_timeout(CONNECT_TIMEOUT);
    builder.build().map_err(|error| Error::from(error).with_kind(ErrorKind::Connection))
}

/// The innermost cause, which is the one that says what happened.
pub(crate) fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |error| error.source());
    causes.last().unwrap_or(error).to_string()
}

/// The start of an error reply, on one line. Scrub first: a cut secret would no longer match.
pub(crate) fn excerpt(reply: &str) -> String {
    let spaced = reply.trim().chars().map(|c| if c.is_control() { ' ' } else { c });
    let mut excerpt: String = spaced.take(MAX_QUOTED_CHARS).collect();
    if reply.trim().chars().nth(MAX_QUOTED_CHARS).is_some() {
        excerpt.push('…');
    }
    excerpt
}

/// How long a server asks to be left alone.
pub(crate) fn asked_wait(headers: &HeaderMap) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok();
    header("retry-after-ms").and_then(seconds).map(|wait| wait / 1000).or_else(|| {
        let value = header("retry-after")?;
        seconds(value).or_else(|| {
            let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(value).ok()?;
            Some(date.duration_since(jiff::Timestamp::now()).try_into().unwrap_or_default())
        })
    })
}

pub(crate) fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.trim().parse().ok()?).ok()
}
