//! The named connections of a workspace.

mod describe;
mod edit;
mod file;
mod form;
mod model;
mod probe;
mod provider;
mod trust;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use superstep_core::schema::did_you_mean;
use superstep_core::{ChatModel, Embedder, Error, ErrorKind, Json, ModelInfo, Result};

pub use describe::{ConnectionInfo, ConnectionKind};
pub use file::ConfigError;
use file::File;
pub(crate) use file::Headers;
#[cfg(feature = "http")]
pub(crate) use file::Service;
pub use form::{ConnectionForm, connection_forms};
use model::ModelEntry;
pub use model::{HostedMcp, Model};
pub use provider::Provider;
pub use trust::{SecretUse, Trust, TrustedCommand};

use crate::mcp_entry::McpEntry;

/// The name of the file that holds a workspace's connections.
pub const CONNECTIONS_FILE: &str = "superstep.json";

/// The connections in a `superstep.json`. Loading them opens nothing and reads no secret.
#[derive(Clone, Default)]
pub struct Connections {
    file: Option<PathBuf>,
    content: Arc<File>,
    written: Arc<Json>,
}

impl Connections {
    /// Loads the nearest `superstep.json` at or above a file or folder. Without one, there are none.
    pub fn find(from: impl AsRef<Path>) -> Result<Self, ConfigError> {
        // Canonical, so that walking up from `../flows` does not pass through the current folder.
        let from = from.as_ref().canonicalize().unwrap_or_else(|_| absolute(from.as_ref()));
        let mut candidates = from.ancestors().map(|folder| folder.join(CONNECTIONS_FILE));
        candidates.find(|file| file.is_file()).map_or_else(|| Ok(Self::default()), Self::load)
    }

    /// Loads the given file.
    pub fn load(file: impl AsRef<Path>) -> Result<Self, ConfigError> {
        Self::parse(&file::read(file.as_ref())?, file)
    }

    /// Reads `text` as the content of `file`, from whose folder relative paths start.
    pub fn parse(text: &str, file: impl AsRef<Path>) -> Result<Self, ConfigError> {
        let (content, written) = file::parse(text, file.as_ref())?;
        let file = Some(absolute(file.as_ref()));
        Ok(Self { file, content: content.into(), written: written.into() })
    }

    /// The file that they came from.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// Where the file's relative paths start.
    pub fn folder(&self) -> &Path {
        self.file().and_then(Path::parent).unwrap_or(Path::new(""))
    }

    /// A connection as the file has it.
    pub fn settings(&self, kind: ConnectionKind, name: &str) -> Option<&Json> {
        self.written.get(kind.section())?.get(name)
    }

    /// The seed scripts, as the file spells their paths.
    pub fn seed_files(&self) -> Vec<&Path> {
        self.content.databases.values().filter_map(|database| database.seed.as_deref()).collect()
    }

    /// The model of that name.
    pub fn model(&self, name: &str) -> Result<Arc<dyn ChatModel>> {
        match self.model_entry(name)? {
            #[cfg(feature = "models")]
            ModelEntry::Served(model) => Ok(Arc::new(Model::clone(model))),
            #[cfg(feature = "scripted")]
            ModelEntry::Scripted { rules, delay_ms } => {
                Ok(Arc::new(crate::scripted::Scripted::new(name, rules.clone(), *delay_ms)))
            }
            #[cfg(not(feature = "models"))]
            ModelEntry::Served(_) => Err(needs_feature("models")),
            #[cfg(not(feature = "scripted"))]
            ModelEntry::Scripted { .. } => Err(needs_feature("scripted")),
        }
    }

    /// The model of that name, to make embeddings with.
    pub fn embedder(&self, name: &str) -> Result<Arc<dyn Embedder>> {
        match self.model_entry(name)? {
            #[cfg(feature = "models")]
            ModelEntry::Served(model) => {
                model.provider.embedding_api()?;
                Ok(Arc::new(Model::clone(model)))
            }
            #[cfg(not(feature = "models"))]
            ModelEntry::Served(_) => Err(needs_feature("models")),
            ModelEntry::Scripted { .. } => {
                let message =
                    format!("`{name}` is scripted and makes no embeddings: use a real model");
                Err(Error::new(ErrorKind::Connection, message))
            }
        }
    }

    /// Which model a name stands for.
    pub fn model_info(&self, name: &str) -> Result<ModelInfo> {
        Ok(self.model(name)?.info())
    }

    fn model_entry(&self, name: &str) -> Result<&ModelEntry> {
        match self.entry(ConnectionKind::Model, &self.content.models, name)? {
            ModelEntry::Served(model) if model.name.trim().is_empty() => {
                let message =
                    format!("`{name}` in {CONNECTIONS_FILE} has a blank `model`: pick one");
                Err(Error::new(ErrorKind::Connection, message))
            }
            entry => Ok(entry),
        }
    }

    pub(crate) fn mcp_entry(&self, name: &str) -> Result<&McpEntry> {
        self.entry(ConnectionKind::Mcp, &self.content.mcp, name)
    }

    /// The database of that name.
    #[cfg(feature = "sql")]
    pub fn database(&self, name: &str) -> Result<crate::Database> {
        let entry = self.entry(ConnectionKind::Database, &self.content.databases, name)?;
        let folder = self.folder();
        let database = crate::Database::open(folder.join(&entry.path));
        Ok(match &entry.seed {
            Some(seed) => database.seed_file(folder.join(seed)),
            None => database,
        })
    }

    #[cfg(feature = "http")]
    pub(crate) fn service(&self, name: &str) -> Result<Service> {
        self.entry(ConnectionKind::Http, &self.content.http, name).cloned()
    }

    fn entry<'a, T>(
        &self,
        kind: ConnectionKind,
        entries: &'a IndexMap<String, T>,
        name: &str,
    ) -> Result<&'a T> {
        entries.get(name).ok_or_else(|| {
            let section = kind.section();
            let message = match self.file {
                Some(_) => {
                    let hint = did_you_mean(name, entries.keys());
                    format!("{CONNECTIONS_FILE} has no `{name}` under `{section}`{hint}")
                }
                None => {
                    format!(
                        "there is no {CONNECTIONS_FILE}: create one with `{name}` under `{section}`"
                    )
                }
            };
            Error::new(ErrorKind::Connection, message)
        })
    }
}

impl fmt::Debug for Connections {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.describe()).finish()
    }
}

fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.into())
}

pub(crate) fn needs_feature(feature: &str) -> Error {
    let message = format!("this program was built without the cargo feature `{feature}`");
    Error::new(ErrorKind::Connection, message)
}
