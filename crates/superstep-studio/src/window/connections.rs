//! The Connections page, and the user's agreement to what connections reach.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use specta::Type;
use superstep_connect::{
    CONNECTIONS_FILE, ConnectionForm, ConnectionInfo, ConnectionKind, Connections,
    connection_forms, keychain,
};
use superstep_file::JsonText;

use super::{Reply, Studio};
use crate::disk::parse_json;
use crate::{Access, Consent, Failure};

/// A section of `superstep.json`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum Section {
    /// Chat models and embedders.
    Models,
    /// HTTP services.
    Http,
    /// Databases.
    Databases,
    /// MCP servers.
    Mcp,
}

/// A named connection. It holds no secret.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct ConnectionView {
    /// Where it is in `superstep.json`.
    pub section: Section,
    /// Its name.
    pub name: String,
    /// What it connects to, in one line.
    pub detail: String,
    /// Whether it is a rule-driven stand-in for a model.
    pub scripted: bool,
    /// Whether it is a database that can be reset to its seed.
    pub seeded: bool,
    /// The id of the form that edits it.
    pub form: String,
    /// Its entry as written, where a secret is only a reference.
    pub settings: JsonText,
}

/// A sort of connection that can be added.
#[derive(Clone, Debug, Serialize, Type)]
pub struct ConnectionSort {
    /// Names it.
    pub id: String,
    /// Where its connections go.
    pub section: Section,
    /// What people call it.
    pub label: String,
    /// The JSON Schema of an entry.
    pub schema: JsonText,
    /// A new entry.
    pub template: JsonText,
}

/// A connection as it is in its form, saved or not.
#[derive(Clone, Debug, Deserialize, Type)]
pub struct ConnectionDraft {
    /// Where it goes in `superstep.json`.
    pub section: Section,
    /// Its name.
    pub name: String,
    /// Its entry.
    pub settings: JsonText,
}

/// A tool that an MCP server offers.
#[derive(Clone, Debug, Serialize, Type)]
pub struct ServedTool {
    /// Its name.
    pub name: String,
    /// What the server says it does.
    pub description: String,
}

/// Every sort of connection.
pub fn connection_sorts() -> Vec<ConnectionSort> {
    let sort = |form: ConnectionForm| ConnectionSort {
        id: form.id.into(),
        section: form.kind.into(),
        label: form.label.into(),
        schema: (&form.schema).into(),
        template: (&form.template).into(),
    };
    connection_forms().into_iter().map(sort).collect()
}

/// Fails, with the reason, if there is no keychain to put a key in.
pub async fn check_keychain() -> Reply<()> {
    Ok(keychain::available().await?)
}

/// Puts a key in the system's keychain. Nothing here can read it back.
pub async fn store_key(name: &str, value: String) -> Reply<()> {
    Ok(keychain::store(name, value).await?)
}

/// Connections.
impl Studio {
    /// Writes one entry of `superstep.json`. A new one may not take the place of another.
    pub fn save_connection(&self, draft: &ConnectionDraft, is_new: bool) -> Reply<()> {
        let session = self.session()?;
        let (kind, name) = (draft.section.into(), draft.name.as_str());
        if is_new && session.workspace.connections()?.settings(kind, name).is_some() {
            return Err(Failure::new(format!("`{name}` already exists; choose another name")));
        }
        let settings = parse_json(&draft.settings.0, "the connection")?;
        Connections::save(self.settings_file()?, kind, name, &settings)?;
        session.refresh();
        Ok(())
    }

    /// Takes one entry out of `superstep.json`. Its keys stay: other workspaces may use them.
    pub fn remove_connection(&self, section: Section, name: &str) -> Reply<()> {
        Connections::remove(self.settings_file()?, section.into(), name)?;
        self.session()?.refresh();
        Ok(())
    }

    /// Tries a connection, and says in one line what answered.
    pub async fn test_connection(&self, draft: &ConnectionDraft) -> Reply<String> {
        Ok(self.admitted(draft)?.test(draft.section.into(), &draft.name).await?)
    }

    /// The models that a connection's server offers.
    pub async fn list_models(&self, draft: &ConnectionDraft) -> Reply<Vec<String>> {
        Ok(self.admitted(draft)?.list_models(&draft.name).await?)
    }

    /// The tools of an MCP server, which is started for this and then stopped.
    pub async fn list_tools(&self, name: &str) -> Reply<Vec<ServedTool>> {
        let server = self.admitted(&self.saved(Section::Mcp, name)?)?.mcp(name)?;
        let listed = server.tools().await;
        server.stop().await;
        let tools = listed?
            .into_iter()
            .map(|tool| ServedTool { name: tool.name, description: tool.description });
        Ok(tools.collect())
    }

    /// Empties a seeded database and runs its seed script again.
    pub async fn reset_database(&self, name: &str) -> Reply<()> {
        Ok(self.admitted(&self.saved(Section::Databases, name)?)?.database(name)?.reset().await?)
    }

    /// Records the user's agreement to what a refusal showed them.
    pub fn agree(&self, shown: Consent) -> Reply<()> {
        self.session()?.gate.agree(shown)
    }

    /// All that the user has allowed this workspace to reach.
    pub fn agreed(&self) -> Reply<Vec<Access>> {
        Ok(self.session()?.gate.agreed().into_iter().collect())
    }

    /// Takes all of that back.
    pub fn withdraw_agreement(&self) -> Reply<()> {
        self.session()?.gate.withdraw()
    }

    fn settings_file(&self) -> Reply<PathBuf> {
        Ok(self.session()?.workspace.folder().join(CONNECTIONS_FILE))
    }

    fn saved(&self, section: Section, name: &str) -> Reply<ConnectionDraft> {
        let connections = self.session()?.workspace.connections()?;
        let missing = || Failure::new(format!("there is no connection `{name}`; add it first"));
        let settings = connections.settings(section.into(), name).ok_or_else(missing)?.into();
        Ok(ConnectionDraft { section, name: name.to_owned(), settings })
    }

    /// This connection alone, so that trying it asks about no other.
    fn admitted(&self, draft: &ConnectionDraft) -> Reply<Connections> {
        let settings = parse_json(&draft.settings.0, "the connection")?;
        let none = Connections::parse("{}", self.settings_file()?)?;
        let alone = none.with(draft.section.into(), &draft.name, &settings)?;
        self.session()?.gate.admit(&alone, None)?;
        Ok(alone)
    }
}

impl ConnectionView {
    pub(super) fn all(connections: &Connections) -> impl Iterator<Item = Self> {
        connections.describe().into_iter().filter_map(|info| {
            let ConnectionInfo { kind, name, summary: detail, scripted, resettable, .. } = info;
            let settings = connections.settings(kind, &name)?;
            Some(Self {
                section: kind.into(),
                form: ConnectionForm::of(kind, settings).id.into(),
                settings: settings.into(),
                name,
                detail,
                scripted,
                seeded: resettable,
            })
        })
    }
}

impl From<ConnectionKind> for Section {
    fn from(kind: ConnectionKind) -> Self {
        match kind {
            ConnectionKind::Model => Self::Models,
            ConnectionKind::Http => Self::Http,
            ConnectionKind::Database => Self::Databases,
            ConnectionKind::Mcp => Self::Mcp,
        }
    }
}

impl From<Section> for ConnectionKind {
    fn from(section: Section) -> Self {
        match section {
            Section::Models => Self::Model,
            Section::Http => Self::Http,
            Section::Databases => Self::Database,
            Section::Mcp => Self::Mcp,
        }
    }
}
