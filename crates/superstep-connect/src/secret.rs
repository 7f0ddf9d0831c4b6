//! Secrets are held by name and read only when a request is sent.

use std::fmt;

use http::HeaderValue;
use serde::Deserialize;
use superstep_core::{Error, ErrorKind, Json, Result};

/// Where a secret is kept. It never holds the value.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Json")]
pub struct Secret {
    source: Source,
    name: String,
    prefix: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Source {
    Env,
    Keychain,
}

/// A secret as it was read for one request.
pub(crate) struct Revealed {
    /// The secret alone, to scrub from what comes back.
    pub(crate) value: String,
    /// The secret after its prefix.
    pub(crate) header: HeaderValue,
}

impl Secret {
    /// The value of an environment variable.
    pub fn env(name: impl Into<String>) -> Self {
        Self { source: Source::Env, name: name.into(), prefix: String::new() }
    }

    /// The password of the account `name` under the service `superstep` in the system's keychain.
    pub fn keychain(name: impl Into<String>) -> Self {
        Self { source: Source::Keychain, ..Self::env(name) }
    }

    /// Text to send before the secret, such as `Bearer `.
    #[must_use]
    pub fn prefix(self, prefix: impl Into<String>) -> Self {
        Self { prefix: prefix.into(), ..self }
    }

    pub(crate) async fn reveal(&self) -> Result<Revealed> {
        let name = &self.name;
        let value = match self.source {
            Source::Env => std::env::var(name).map_err(|_| {
                unusable(format!(
                    "the environment variable {name} is not set: set it, then resume the run"
                ))
            })?,
            Source::Keychain => from_keychain(name.clone()).await?,
        };
        let value = value.trim().to_owned();
        if value.is_empty() {
            return Err(unusable(format!("the secret in {self} is empty")));
        }
        let mut header =
            HeaderValue::try_from(format!("{}{value}", self.prefix)).map_err(|_| {
                unusable(format!("the secret in {self} has a character that a header cannot carry"))
            })?;
        header.set_sensitive(true);
        Ok(Revealed { value, header })
    }
}

#[cfg(feature = "keychain")]
async fn from_keychain(name: String) -> Result<String> {
    let read = move || {
        let password =
            keyring::Entry::new("superstep", &name).and_then(|entry| entry.get_password());
        password.map_err(|error| {
            unusable(match error {
                keyring::Error::NoEntry => {
                    format!(
                        "the keychain has no password for service `superstep`, account `{name}`"
                    )
                }
                keyring::Error::NoDefaultStore => {
                    format!("no keychain is running to read `{name}` from: start one, or use `env`")
                }
                other => format!("cannot read `{name}` from the system's keychain: {other}"),
            })
        })
    };
    tokio::task::spawn_blocking(read).await?
}

#[cfg(not(feature = "keychain"))]
async fn from_keychain(_: String) -> Result<String> {
    Err(crate::connections::needs_feature("keychain"))
}

fn unusable(message: String) -> Error {
    Error::new(ErrorKind::Connection, message).permanent()
}

impl TryFrom<Json> for Secret {
    type Error = &'static str;

    // The messages quote nothing from the file, where a key may have been pasted by mistake.
    fn try_from(json: Json) -> Result<Self, &'static str> {
        const SHAPE: &str = r#"a secret is a reference, {"env": NAME} or {"keychain": NAME}, with an optional "prefix"; never the value itself"#;
        let mut fields = serde_json::from_value::<std::collections::BTreeMap<String, String>>(json)
            .map_err(|_| SHAPE)?;
        let prefix = fields.remove("prefix").unwrap_or_default();
        let (source, name) = fields.pop_first().filter(|_| fields.is_empty()).ok_or(SHAPE)?;
        let is_variable =
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        match source.as_str() {
            "env" if is_variable => Ok(Self::env(name).prefix(prefix)),
            "env" => Err("`env` takes the name of an environment variable, such as OPENAI_API_KEY"),
            "keychain" => Ok(Self::keychain(name).prefix(prefix)),
            _ => Err(SHAPE),
        }
    }
}

/// Names the reference, such as `env OPENAI_API_KEY`.
impl fmt::Display for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.source {
            Source::Env => write!(f, "env {}", self.name),
            Source::Keychain => write!(f, "keychain {}", self.name),
        }
    }
}
