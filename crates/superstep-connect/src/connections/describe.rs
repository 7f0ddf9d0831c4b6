//! Connections as a person is shown them.

use serde::Serialize;

use super::file::Model;
use super::{Connections, OPENAI_KEY_VARIABLE, OPENAI_URL};
use crate::Secret;

/// The section of `superstep.json` that a connection is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ConnectionKind {
    /// `models`
    Model,
    /// `http`
    Http,
    /// `databases`
    Database,
    /// `mcp`
    Mcp,
}

/// One connection, described without any secret's value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ConnectionInfo {
    /// What it connects to.
    pub kind: ConnectionKind,
    /// What nodes call it.
    pub name: String,
    /// One line on where it leads.
    pub summary: String,
    /// Whether it is a scripted stand-in rather than a real model.
    pub scripted: bool,
    /// Whether it is a database that can be made again from its seed script.
    pub resettable: bool,
    /// The secrets that it sends, such as `env OPENAI_API_KEY`.
    pub secrets: Vec<String>,
}

impl ConnectionInfo {
    fn new(kind: ConnectionKind, name: &str, summary: String) -> Self {
        let name = name.to_owned();
        Self { kind, name, summary, scripted: false, resettable: false, secrets: Vec::new() }
    }
}

impl Connections {
    /// Every connection: models, then HTTP services, databases and MCP servers.
    pub fn describe(&self) -> Vec<ConnectionInfo> {
        let models = self.content.models.iter().map(|(name, model)| describe_model(name, model));
        let services = self.content.http.iter().map(|(name, service)| ConnectionInfo {
            secrets: service.headers.secret.iter().map(|(_, it)| it.to_string()).collect(),
            ..ConnectionInfo::new(ConnectionKind::Http, name, service.base_url.as_str().into())
        });
        let databases = self.content.databases.iter().map(|(name, database)| {
            let seed =
                database.seed.as_ref().map(|seed| format!(", seeded from {}", seed.display()));
            let resettable = seed.is_some();
            let summary =
                format!("SQLite, {}{}", database.path.display(), seed.unwrap_or_default());
            ConnectionInfo {
                resettable,
                ..ConnectionInfo::new(ConnectionKind::Database, name, summary)
            }
        });
        let servers = self.content.mcp.keys().map(|name| {
            ConnectionInfo::new(ConnectionKind::Mcp, name, "Not used by this version".into())
        });
        models.chain(services).chain(databases).chain(servers).collect()
    }
}

fn describe_model(name: &str, model: &Model) -> ConnectionInfo {
    let info = |summary| ConnectionInfo::new(ConnectionKind::Model, name, summary);
    match model {
        Model::Scripted { .. } => {
            ConnectionInfo { scripted: true, ..info("Scripted replies, not a real model".into()) }
        }
        Model::OpenAi { model, base_url, api_key, .. } => {
            let default_key = base_url.is_none().then(|| Secret::env(OPENAI_KEY_VARIABLE));
            let secrets = api_key.clone().or(default_key).iter().map(Secret::to_string).collect();
            let server = base_url.as_ref().map_or(OPENAI_URL, |url| url.as_str());
            ConnectionInfo { secrets, ..info(format!("{model} at {server}")) }
        }
    }
}
