//! Where an exported crate gets Superstep's library from.

use std::path::Path;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::ExportError;

/// The runtime crates as they were when this one was built, by path.
const SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/runtime.rs"));

/// The versions that the runtime was built with.
pub(crate) const LOCK: &str = include_str!(concat!(env!("OUT_DIR"), "/Cargo.lock"));

/// Where the library comes from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Runtime {
    /// A copy in the crate's `runtime/`.
    #[default]
    Carried,
    /// A git repository.
    Git {
        /// Its URL.
        url: String,
        /// A commit, a tag or a branch; its default branch if left out.
        rev: Option<String>,
    },
    /// The folder of the `superstep` crate on this machine.
    Path(String),
}

/// Reads `carried`, `URL[#REV]`, or the path of a checkout or of another export's `runtime/`.
impl FromStr for Runtime {
    type Err = ExportError;

    fn from_str(source: &str) -> Result<Self, ExportError> {
        if source == "carried" {
            return Ok(Self::Carried);
        }
        if source.contains("://") {
            let (url, rev) =
                source.split_once('#').map_or((source, None), |(url, rev)| (url, Some(rev)));
            return Ok(Self::Git { url: url.to_owned(), rev: rev.map(str::to_owned) });
        }
        let candidates = [Path::new(source).join("crates/superstep"), source.into()];
        let found = candidates.into_iter().find(|folder| folder.join("src/declared.rs").is_file());
        match found.and_then(|folder| std::path::absolute(folder).ok()) {
            Some(folder) => Ok(Self::Path(folder.display().to_string())),
            None => Err(ExportError::Unusable(format!(
                "`{source}` is not a checkout of Superstep, a git URL such as https://… or ssh://…, or `carried`"
            ))),
        }
    }
}

impl Runtime {
    /// The keys that say, in `Cargo.toml`, where one of its crates is.
    pub(crate) fn dependency(&self, name: &str) -> String {
        let key = |key: &str, value: &str| format!("{key} = {}", toml::Value::from(value));
        match self {
            Self::Carried => key("path", &format!("runtime/crates/{name}")),
            Self::Path(folder) => {
                key("path", &Path::new(folder).with_file_name(name).to_string_lossy())
            }
            Self::Git { url, rev: None } => key("git", url),
            Self::Git { url, rev: Some(rev) } => {
                format!("{}, {}", key("git", url), key("rev", rev))
            }
        }
    }

    /// The files that the crate carries for it.
    pub(crate) fn files(&self) -> impl Iterator<Item = (String, Vec<u8>)> {
        let sources = if *self == Self::Carried { SOURCES } else { &[] };
        sources.iter().map(|(path, text)| (format!("runtime/{path}"), (*text).into()))
    }
}
