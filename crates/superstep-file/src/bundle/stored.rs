//! A bundle as a run stores it.

use std::io;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Bundle;
use crate::overrides::Overrides;

/// It keeps each file's text, so that a problem's line stays right.
#[derive(Serialize, Deserialize)]
struct Stored {
    root: String,
    files: IndexMap<String, String>,
    #[serde(default, skip_serializing_if = "Overrides::is_empty")]
    overrides: Arc<Overrides>,
}

impl Serialize for Bundle {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let files = self
            .0
            .documents
            .iter()
            .map(|(file, document)| (file.clone(), document.source().to_owned()));
        let (root, overrides) = (self.0.root.clone(), Arc::clone(&self.1));
        Stored { root, files: files.collect(), overrides }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Bundle {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Stored { root, mut files, overrides } = Stored::deserialize(deserializer)?;
        let Self(contents, _) = Self::read(&root, |file| {
            files.swap_remove(file).ok_or_else(|| io::ErrorKind::NotFound.into())
        });
        Ok(Self(contents, overrides))
    }
}
