//! The shape of `superstep.json`. Checks run while it is parsed, so that errors have a line.

use std::path::{Path, PathBuf};

use http::{HeaderName, HeaderValue};
use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::IgnoredAny;
use superstep_core::Json;
use superstep_core::schema::did_you_mean;

use crate::Secret;
use crate::address::BaseUrl;
#[cfg(feature = "scripted")]
use crate::scripted::Rule;

#[cfg(not(feature = "scripted"))]
type Rule = Json;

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

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object of connections")]
pub(super) struct File {
    #[serde(rename = "$schema")]
    _schema: IgnoredAny,
    #[serde(rename = "version")]
    _version: Version,
    pub(super) models: IndexMap<String, Model>,
    pub(super) http: IndexMap<String, Service>,
    pub(super) databases: IndexMap<String, DatabaseFile>,
    pub(super) mcp: IndexMap<String, IgnoredAny>,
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

#[derive(Deserialize)]
#[serde(try_from = "ModelFields")]
pub(super) enum Model {
    OpenAi {
        model: String,
        base_url: Option<BaseUrl>,
        api_key: Option<Secret>,
        schema_with_tools: Option<bool>,
    },
    Scripted {
        rules: Vec<Rule>,
        delay_ms: Option<u64>,
    },
}

/// Every provider's fields together: a tagged enum would be buffered, which loses the line.
/// It also lets a connection change provider without deleting the other one's settings.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a model connection")]
struct ModelFields {
    provider: Provider,
    model: Option<String>,
    base_url: Option<BaseUrl>,
    api_key: Option<Secret>,
    schema_with_tools: Option<bool>,
    rules: Option<Vec<Rule>>,
    delay_ms: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Provider {
    OpenAi,
    Scripted,
}

impl TryFrom<ModelFields> for Model {
    type Error = &'static str;

    fn try_from(fields: ModelFields) -> Result<Self, Self::Error> {
        Ok(match fields.provider {
            Provider::OpenAi => Self::OpenAi {
                model: fields.model.ok_or("provider `openai` needs a `model`")?,
                base_url: fields.base_url,
                api_key: fields.api_key,
                schema_with_tools: fields.schema_with_tools,
            },
            Provider::Scripted => Self::Scripted {
                rules: fields.rules.ok_or("provider `scripted` needs `rules`")?,
                delay_ms: fields.delay_ms,
            },
        })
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

impl TryFrom<IndexMap<String, Json>> for Headers {
    type Error = String;

    fn try_from(fields: IndexMap<String, Json>) -> Result<Self, String> {
        let mut headers = Self::default();
        for (written, value) in fields {
            let refuse = |why: &dyn std::fmt::Display| format!("`{written}`: {why}");
            let name = HeaderName::try_from(&written).map_err(|error| refuse(&error))?;
            match value {
                Json::String(text) if !carries_credentials(&name) => {
                    let value = HeaderValue::try_from(text).map_err(|error| refuse(&error))?;
                    headers.plain.push((name, value));
                }
                other => headers.secret.push((name, other.try_into().map_err(|why| refuse(&why))?)),
            }
        }
        Ok(headers)
    }
}

fn carries_credentials(name: &HeaderName) -> bool {
    let endings = ["authorization", "cookie", "api-key", "apikey", "token", "secret"];
    endings.iter().any(|ending| name.as_str().ends_with(ending))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a database connection")]
pub(super) struct DatabaseFile {
    pub(super) path: PathBuf,
    pub(super) seed: Option<PathBuf>,
}

pub(super) fn parse(text: &str, file: &Path) -> Result<File, ConfigError> {
    let refuse = |field: &str, error: &serde_json::Error| {
        let text = error.to_string();
        let problem = text.rsplit_once(" at line ").map_or(&*text, |(problem, _)| problem);
        let problem = problem.replace("expected u64", "expected a whole number");
        let message = match field {
            _ if !error.is_data() => format!("not valid JSON: {problem}"),
            "." => problem,
            _ => format!("{field}: {problem}{}", suggestion(&problem)),
        };
        ConfigError { file: file.into(), line: Some(error.line().max(1)), message }
    };
    let mut reader = serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}'));
    let parsed = serde_path_to_error::deserialize(&mut reader)
        .map_err(|error| refuse(&error.path().to_string(), error.inner()))?;
    reader.end().map_err(|error| refuse(".", &error))?;
    Ok(parsed)
}

/// serde words an unknown name as ``unknown field `a`, expected one of `b`, `c` ``.
fn suggestion(problem: &str) -> String {
    let mut quoted = problem.split('`').skip(1).step_by(2);
    let unknown = quoted.next().filter(|_| problem.starts_with("unknown "));
    unknown.map(|word| did_you_mean(word, quoted)).unwrap_or_default()
}
