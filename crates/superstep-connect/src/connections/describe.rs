//! Connections as a person is shown them.

use serde::{Deserialize, Serialize};

use super::Connections;
use super::model::ModelEntry;
use crate::Secret;

/// The section of `superstep.json` that a connection is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

impl ConnectionKind {
    pub(super) fn section(self) -> &'static str {
        match self {
            Self::Model => "models",
            Self::Http => "http",
            Self::Database => "databases",
            Self::Mcp => "mcp",
        }
    }

    pub(super) fn feature(self) -> &'static str {
        if self == Self::Database { "sql" } else { self.section() }
    }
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
            secrets: service.headers.secrets().map(Secret::to_string).collect(),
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
        let servers = self.content.mcp.iter().map(|(name, server)| ConnectionInfo {
            secrets: server.secrets().into_iter().map(Secret::to_string).collect(),
            ..ConnectionInfo::new(ConnectionKind::Mcp, name, server.summary())
        });
        models.chain(services).chain(databases).chain(servers).collect()
    }
}

fn describe_model(name: &str, model: &ModelEntry) -> ConnectionInfo {
    let info = |summary| ConnectionInfo::new(ConnectionKind::Model, name, summary);
    match model {
        ModelEntry::Scripted { .. } => {
            ConnectionInfo { scripted: true, ..info("Scripted replies, not a real model".into()) }
        }
        ModelEntry::Served(model) => {
            let tokens = model.mcp_servers.values().filter_map(|it| it.authorization.as_ref());
            let secrets = model.key().iter().chain(tokens).map(Secret::to_string).collect();
            ConnectionInfo { secrets, ..info(format!("{} at {}", model.name, model.server())) }
        }
    }
}
