//! The shape of `superstep.json`. Checks run while it is parsed, so that errors have a line.

use std::path::{Path, PathBuf};

use http::{HeaderName, HeaderValue};
use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::IgnoredAny;
use superstep_core::schema::hint_for_serde;
use superstep_core::{Json, read_json};

use super::model::ModelEntry;
use crate::address::BaseUrl;
use crate::mcp_entry::McpEntry;
use crate::secret::{looks_like_a_key, names_a_credential};
use crate::{Secret, read_text_file};

/// A `superstep.json` that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{}: {message}", file.display(), line.map(|line| format!(":{line}")).unwrap_or_default())]
pub struct ConfigError {
    /// The file.
    pub file: PathBuf,
    /// The line, from 1, if the file could be read.
    pub line: Option<usize>,
    /// The field and what is wrong with it.
    pub message: String,
}

impl ConfigError {
    pub(super) fn new(file: &Path, message: String) -> Self {
        Self { file: file.into(), line: None, message }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object of connections")]
pub(super) struct File {
    #[serde(rename = "$schema")]
    _schema: IgnoredAny,
    #[serde(rename = "version")]
    _version: Version,
    pub(super) models: IndexMap<String, ModelEntry>,
    pub(super) http: IndexMap<String, Service>,
    pub(super) databases: IndexMap<String, DatabaseFile>,
    pub(super) mcp: IndexMap<String, McpEntry>,
}

#[derive(Default, Deserialize)]
#[serde(try_from = "u64")]
struct Version;

impl TryFrom<u64> for Version {
    type Error = String;

    fn try_from(version: u64) -> Result<Self, String> {
        let refusal = || format!("this Superstep reads version 1, not {version}");
        (version == 1).then_some(Self).ok_or_else(refusal)
    }
}

/// An HTTP connection.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an HTTP connection")]
pub(crate) struct Service {
    pub(crate) base_url: BaseUrl,
    #[serde(default)]
    pub(crate) headers: Headers,
}

#[derive(Clone, Default, Deserialize)]
#[serde(try_from = "IndexMap<String, Json>")]
pub(crate) struct Headers {
    pub(crate) plain: Vec<(HeaderName, HeaderValue)>,
    pub(crate) secret: Vec<(HeaderName, Secret)>,
}

impl Headers {
    pub(crate) fn secrets(&self) -> impl Iterator<Item = &Secret> {
        self.secret.iter().map(|(_, secret)| secret)
    }
}

impl TryFrom<IndexMap<String, Json>> for Headers {
    type Error = String;

    fn try_from(fields: IndexMap<String, Json>) -> Result<Self, String> {
        let mut headers = Self::default();
        for (written, value) in fields {
            let refuse = |why: &dyn std::fmt::Display| format!("`{written}`: {why}");
            let name = HeaderName::try_from(&written).map_err(|error| refuse(&error))?;
            match value {
                Json::String(text)
                    if !names_a_credential(&written) && !text.starts_with("Bearer ") =>
                {
                    let value = HeaderValue::try_from(text).map_err(|error| refuse(&error))?;
                    headers.plain.push((name, value));
                }
                other => headers.secret.push((name, other.try_into().map_err(|why| refuse(&why))?)),
            }
        }
        Ok(headers)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a database connection")]
pub(super) struct DatabaseFile {
    pub(super) path: PathBuf,
    pub(super) seed: Option<PathBuf>,
}

pub(super) fn read(file: &Path) -> Result<String, ConfigError> {
    read_text_file(file).map_err(|error| ConfigError::new(file, format!("cannot be read: {error}")))
}

/// The file's connections, and its JSON as written.
pub(super) fn parse(text: &str, file: &Path) -> Result<(File, Json), ConfigError> {
    if let Some(index) = text.lines().position(looks_like_a_key) {
        let message = r#"this looks like a key, which must not be in the file: keep it in the keychain or the environment, and write {"keychain": NAME} or {"env": NAME}"#;
        return Err(ConfigError {
            line: Some(index + 1),
            ..ConfigError::new(file, message.into())
        });
    }
    let written = read_json(text).map_err(|bad| ConfigError {
        line: Some(bad.line as usize),
        ..ConfigError::new(file, bad.message)
    })?;
    let refuse = |field: &str, error: &serde_json::Error| {
        let text = error.to_string();
        let problem = text.rsplit_once(" at line ").map_or(&*text, |(problem, _)| problem);
        let problem = plainly(problem);
        let message = match field {
            "." => problem,
            _ => format!("{field}: {problem}{}", hint_for_serde(&problem)),
        };
        ConfigError { file: file.into(), line: Some(error.line().max(1)), message }
    };
    let text = text.trim_start_matches('\u{feff}');
    let mut reader = serde_json::Deserializer::from_str(text);
    let parsed = serde_path_to_error::deserialize(&mut reader)
        .map_err(|error| refuse(&error.path().to_string(), error.inner()))?;
    Ok((parsed, written))
}

/// serde speaks of Rust's types, and quotes a misplaced string, which may be a secret.
fn plainly(problem: &str) -> String {
    let quoted = problem.strip_prefix("invalid type: string ");
    let problem = match quoted.and_then(|rest| rest.rsplit_once(", expected ")) {
        Some((_, expected)) => format!("got a string, expected {expected}"),
        None => problem.into(),
    };
    let number = problem.replace("expected a nonzero u64", "expected a whole number from 1");
    ["expected u64", "expected u32"]
        .iter()
        .fold(number, |problem, rust| problem.replace(rust, "expected a whole number"))
}
