//! The named connections of a workspace.

mod describe;
mod file;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use superstep_core::schema::did_you_mean;
use superstep_core::{ChatModel, Error, ErrorKind, Result};

pub use describe::{ConnectionInfo, ConnectionKind};
pub use file::ConfigError;
#[cfg(feature = "http")]
pub(crate) use file::Service;
use file::{File, Model};

const FILE_NAME: &str = "superstep.json";
pub(crate) const OPENAI_URL: &str = "https://api.openai.com/v1";
/// Used only at [`OPENAI_URL`]: another server gets no key that the user did not name.
pub(crate) const OPENAI_KEY_VARIABLE: &str = "OPENAI_API_KEY";

/// The connections in a `superstep.json`. Loading them opens nothing and reads no secret.
#[derive(Clone, Default)]
pub struct Connections {
    file: Option<PathBuf>,
    content: Arc<File>,
}

impl Connections {
    /// Loads the nearest `superstep.json` at or above a file or folder. Without one, there are none.
    pub fn find(from: impl AsRef<Path>) -> Result<Self, ConfigError> {
        // Canonical, so that walking up from `../flows` does not pass through the current folder.
        let from = from.as_ref().canonicalize().unwrap_or_else(|_| absolute(from.as_ref()));
        let mut candidates = from.ancestors().map(|folder| folder.join(FILE_NAME));
        candidates.find(|file| file.is_file()).map_or_else(|| Ok(Self::default()), Self::load)
    }

    /// Loads the given file.
    pub fn load(file: impl AsRef<Path>) -> Result<Self, ConfigError> {
        let file = file.as_ref();
        let text = std::fs::read_to_string(file).map_err(|error| ConfigError {
            file: file.into(),
            line: None,
            message: format!("cannot be read: {error}"),
        })?;
        Self::parse(&text, file)
    }

    /// Reads `text` as the content of `file`, from whose folder relative paths start.
    pub fn parse(text: &str, file: impl AsRef<Path>) -> Result<Self, ConfigError> {
        let content = Arc::new(file::parse(text, file.as_ref())?);
        Ok(Self { file: Some(absolute(file.as_ref())), content })
    }

    /// The file that they came from.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// The seed scripts, as the file spells their paths.
    pub fn seed_files(&self) -> Vec<&Path> {
        self.content.databases.values().filter_map(|database| database.seed.as_deref()).collect()
    }

    /// The model of that name.
    pub fn model(&self, name: &str) -> Result<Arc<dyn ChatModel>> {
        match self.entry("models", &self.content.models, name)? {
            #[cfg(feature = "models")]
            Model::OpenAi { model, base_url, api_key, schema_with_tools } => {
                Ok(Arc::new(crate::OpenAi {
                    base_url: base_url.clone(),
                    api_key: api_key.clone(),
                    schema_with_tools: *schema_with_tools,
                    ..crate::OpenAi::new(model)
                }))
            }
            #[cfg(feature = "scripted")]
            Model::Scripted { rules, delay_ms } => {
                Ok(Arc::new(crate::scripted::Scripted::new(name, rules.clone(), *delay_ms)))
            }
            #[cfg(not(feature = "models"))]
            Model::OpenAi { .. } => Err(needs_feature("models")),
            #[cfg(not(feature = "scripted"))]
            Model::Scripted { .. } => Err(needs_feature("scripted")),
        }
    }

    /// The database of that name.
    #[cfg(feature = "sql")]
    pub fn database(&self, name: &str) -> Result<crate::Database> {
        let entry = self.entry("databases", &self.content.databases, name)?;
        let folder = self.file().and_then(Path::parent).unwrap_or(Path::new(""));
        let database = crate::Database::open(folder.join(&entry.path));
        Ok(match &entry.seed {
            Some(seed) => database.seed_file(folder.join(seed)),
            None => database,
        })
    }

    #[cfg(feature = "http")]
    pub(crate) fn service(&self, name: &str) -> Result<Service> {
        self.entry("http", &self.content.http, name).cloned()
    }

    fn entry<'a, T>(
        &self,
        section: &str,
        entries: &'a IndexMap<String, T>,
        name: &str,
    ) -> Result<&'a T> {
        entries.get(name).ok_or_else(|| {
            let message = match self.file {
                Some(_) => {
                    let hint = did_you_mean(name, entries.keys());
                    format!("{FILE_NAME} has no `{name}` under `{section}`{hint}")
                }
                None => {
                    format!("there is no {FILE_NAME}: create one with `{name}` under `{section}`")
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

#[cfg(not(all(feature = "keychain", feature = "models", feature = "scripted")))]
pub(crate) fn needs_feature(feature: &str) -> Error {
    let message = format!("this program was built without the cargo feature `{feature}`");
    Error::new(ErrorKind::Connection, message)
}
