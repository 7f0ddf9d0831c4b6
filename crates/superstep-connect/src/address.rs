//! The part of a URL that a connection fixes.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use url::Url;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Encodes text so that it is data in any part of a URL.
pub(crate) fn percent_encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// Parses an `http` or `https` URL. The error does not quote it, since it may hold a password.
pub(crate) fn web_url(text: &str) -> Result<Url, String> {
    let url = Url::parse(text).map_err(|error| match error {
        url::ParseError::RelativeUrlWithoutBase => NOT_WEB.into(),
        other => format!("this is not a URL: {other}"),
    })?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(NOT_WEB.into());
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err("a URL cannot hold a user name or password: use a secret header".into());
    }
    Ok(url)
}

const NOT_WEB: &str = "a URL must start with http:// or https://";

/// An origin and a path, under which all of a connection's requests stay.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct BaseUrl(Url);

impl TryFrom<String> for BaseUrl {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let url = web_url(&text)?;
        if url.query().is_some() || url.fragment().is_some() {
            return Err("a base URL cannot have a `?` or `#` part".into());
        }
        Ok(Self(url))
    }
}

impl BaseUrl {
    pub(crate) fn as_written(&self) -> &str {
        self.0.as_str()
    }

    /// The URL without a final slash.
    pub(crate) fn as_str(&self) -> &str {
        self.0.as_str().trim_end_matches('/')
    }
}

#[cfg(feature = "http")]
impl BaseUrl {
    pub(crate) fn shares_origin_with(&self, url: &Url) -> bool {
        self.0.origin() == url.origin()
    }

    /// Appends `relative`, with or without its first slash, to the base's path.
    pub(crate) fn join(&self, relative: &str) -> Result<Url, String> {
        let base = self.as_str();
        let outside = || format!("with a connection, the URL must be a path under {base}");
        if relative.is_empty() || relative.starts_with('?') {
            return web_url(&format!("{}{relative}", self.0));
        }
        if Url::parse(relative).is_ok_and(|url| url.has_host()) {
            return Err(outside());
        }
        let url = web_url(&format!("{base}/{}", relative.strip_prefix('/').unwrap_or(relative)))?;
        let inside = url.as_str().strip_prefix(base).is_some_and(|rest| rest.starts_with('/'));
        if inside { Ok(url) } else { Err(outside()) }
    }
}
