//! An entry under `mcp` in `superstep.json`.

use std::path::PathBuf;

use indexmap::IndexMap;
use serde::Deserialize;
use superstep_core::Json;
use url::Url;

use crate::Secret;
use crate::address::web_url;
use crate::connections::Headers;
use crate::secret::{looks_like_a_key, names_a_credential};

#[derive(Clone, Deserialize)]
#[serde(try_from = "Fields")]
pub(crate) struct McpEntry {
    pub(crate) transport: McpTransport,
    /// Lets calls overlap on an older server, at the price of its questions.
    pub(crate) parallel: bool,
}

#[derive(Clone)]
pub(crate) enum McpTransport {
    Stdio {
        command: String,
        args: Vec<String>,
        env: IndexMap<String, Variable>,
        cwd: Option<PathBuf>,
    },
    Http {
        url: Url,
        headers: Headers,
    },
}

#[derive(Clone)]
pub(crate) enum Variable {
    Plain(String),
    Secret(Secret),
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an MCP server")]
struct Fields {
    command: Option<String>,
    args: Option<Vec<String>>,
    env: Option<IndexMap<String, Json>>,
    cwd: Option<PathBuf>,
    url: Option<String>,
    headers: Option<Headers>,
    parallel: bool,
}

impl TryFrom<Fields> for McpEntry {
    type Error = String;

    fn try_from(fields: Fields) -> Result<Self, String> {
        let parallel = fields.parallel;
        let transport = match fields {
            Fields { command: Some(command), args, env, cwd, url: None, headers: None, .. } => {
                if command.trim().is_empty() {
                    return Err("`command` is empty".into());
                }
                let env = env.into_iter().flatten().map(variable).collect::<Result<_, _>>()?;
                McpTransport::Stdio { command, args: args.unwrap_or_default(), env, cwd }
            }
            Fields {
                url: Some(url),
                headers,
                command: None,
                args: None,
                env: None,
                cwd: None,
                ..
            } => McpTransport::Http { url: keyless(&url)?, headers: headers.unwrap_or_default() },
            _ => return Err(SHAPE.into()),
        };
        Ok(Self { transport, parallel })
    }
}

const SHAPE: &str =
    "an MCP server has either a `command` (with `args`, `env`, `cwd`) or a `url` (with `headers`)";

fn keyless(text: &str) -> Result<Url, String> {
    let url = web_url(text)?;
    let holds_a_key = (url.query_pairs()).any(|(name, value)| {
        name == "key" || names_a_credential(&name) || looks_like_a_key(&value)
    });
    if holds_a_key {
        return Err("the `url` seems to hold a key: send it as a secret in `headers`".into());
    }
    Ok(url)
}

fn variable((name, value): (String, Json)) -> Result<(String, Variable), String> {
    if name.is_empty() || name.contains(['=', '\0']) {
        return Err("a name in `env` cannot be empty or hold `=`".into());
    }
    let variable = match value {
        Json::String(text) if !names_a_credential(&name) && !looks_like_a_key(&text) => {
            Variable::Plain(text)
        }
        Json::Number(_) | Json::Bool(_) => Variable::Plain(value.to_string()),
        other => Variable::Secret(other.try_into().map_err(|why| format!("`{name}`: {why}"))?),
    };
    Ok((name, variable))
}

impl McpEntry {
    /// The command line, or the URL without its query.
    pub(crate) fn summary(&self) -> String {
        match &self.transport {
            McpTransport::Stdio { command, args, .. } => {
                let words = std::iter::once(command).chain(args).map(String::as_str);
                shlex::Quoter::new().allow_nul(true).join(words).unwrap_or_default()
            }
            McpTransport::Http { url, .. } => url[..url::Position::AfterPath].to_owned(),
        }
    }

    pub(crate) fn secrets(&self) -> Vec<&Secret> {
        match &self.transport {
            McpTransport::Stdio { env, .. } => (env.values())
                .filter_map(|variable| match variable {
                    Variable::Secret(secret) => Some(secret),
                    Variable::Plain(_) => None,
                })
                .collect(),
            McpTransport::Http { headers, .. } => {
                headers.secret.iter().map(|(_, secret)| secret).collect()
            }
        }
    }
}
