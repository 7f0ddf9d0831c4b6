//! Secrets are held by name and read only when a request is sent.

pub mod keychain;

use std::fmt;

use http::HeaderValue;
use serde::Deserialize;
use superstep_core::{Error, ErrorKind, Json, Result};

/// How the keys of well-known services begin.
const KEY_PREFIXES: [&str; 14] = [
    "sk-",
    "sk_",
    "rk_",
    "AIza",
    "AKIA",
    "eyJ",
    "ghp_",
    "gho_",
    "github_pat_",
    "glpat-",
    "gsk_",
    "hf_",
    "xai-",
    "xox",
];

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

    /// Whether it can be read now. The error says how to supply it.
    pub async fn check(&self) -> Result<()> {
        self.reveal_text().await.map(drop)
    }

    /// The value, for a client that sends it itself.
    pub async fn read(&self) -> Result<String> {
        self.reveal_text().await.map(|(_, prefixed)| prefixed)
    }

    pub(crate) fn prefix_text(&self) -> &str {
        &self.prefix
    }

    pub(crate) async fn reveal(&self) -> Result<Revealed> {
        let (value, prefixed) = self.reveal_text().await?;
        let mut header = HeaderValue::try_from(prefixed).map_err(|_| {
            unusable(format!("the secret in {self} has a character that a header cannot carry"))
        })?;
        header.set_sensitive(true);
        Ok(Revealed { value, header })
    }

    /// The secret alone, and after its prefix.
    pub(crate) async fn reveal_text(&self) -> Result<(String, String)> {
        let name = &self.name;
        let value = match self.source {
            Source::Env => std::env::var(name).map_err(|_| {
                unusable(format!(
                    "the environment variable {name} is not set: set it, then resume the run"
                ))
            })?,
            Source::Keychain => keychain::read(name).await?,
        };
        let value = value.trim().to_owned();
        if value.is_empty() {
            return Err(unusable(format!(
                "the secret in {self} is empty: set it, then resume the run"
            )));
        }
        let prefixed = format!("{}{value}", self.prefix);
        Ok((value, prefixed))
    }
}

/// Whether a header, variable or field of this name usually holds a secret.
pub(crate) fn names_a_credential(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace('_', "-");
    let endings = [
        "authorization",
        "cookie",
        "api-key",
        "apikey",
        "access-key",
        "private-key",
        "secret-key",
        "subscription-key",
        "token",
        "secret",
        "password",
    ];
    endings.iter().any(|ending| name.ends_with(ending))
}

/// Whether the text holds something shaped like a well-known service's key.
pub(crate) fn looks_like_a_key(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_').any(|word| {
        KEY_PREFIXES.iter().any(|prefix| word.starts_with(prefix)) && is_random(word, 16)
    })
}

/// Whether it has a long run of letters and digits, mixed as they are in no name.
fn is_random(text: &str, run: usize) -> bool {
    let has = |part: &str, class: fn(&u8) -> bool| part.as_bytes().iter().any(class);
    let mut parts = text.split(|c: char| !c.is_ascii_alphanumeric());
    parts.any(|part| {
        part.len() >= run && has(part, u8::is_ascii_digit) && has(part, u8::is_ascii_alphabetic)
    })
}

/// Names appear in errors and on screen, so a key pasted as one must get no further.
fn check_name(name: &str) -> Result<(), &'static str> {
    if name.trim().is_empty() || name.contains(char::is_control) {
        return Err("a secret needs a name, on one line");
    }
    if looks_like_a_key(name) || is_random(name, 24) {
        return Err("this looks like the key itself, where the name it is kept under belongs");
    }
    Ok(())
}

fn unusable(message: String) -> Error {
    Error::new(ErrorKind::Connection, message).permanent().definite()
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
        check_name(&name)?;
        if is_random(&prefix, 16) {
            return Err("`prefix` is for text such as \"Bearer \", not for the key");
        }
        let is_variable = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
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
