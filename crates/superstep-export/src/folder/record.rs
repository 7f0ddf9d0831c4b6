//! What the last export wrote, by which an edit is told from a file that is merely old.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Component, Path};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{failed, if_present, put};
use crate::{ExportError, Runtime};

const RECORD: &str = ".superstep-export.json";
/// What git and file managers leave in a folder that its owner calls empty.
const LITTER: [&str; 4] = [".git", ".DS_Store", "Thumbs.db", "desktop.ini"];

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Record {
    pub(super) graph: String,
    pub(super) runtime: Runtime,
    /// The files whose edits the user chose to keep.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) kept: BTreeSet<String>,
    /// The SHA-256 of each file as it was generated, by path.
    pub(super) files: BTreeMap<String, String>,
    /// The same for the Rust files before they were formatted.
    pub(super) drafts: BTreeMap<String, String>,
}

impl Record {
    /// The record in `out`, which must be new, empty, or an export of this graph.
    pub(super) fn read(out: &Path, graph: &str) -> Result<Self, ExportError> {
        let occupied = |holds: String| ExportError::Occupied { folder: out.to_owned(), holds };
        let Some(bytes) = if_present(fs::read(out.join(RECORD))).map_err(failed(out))? else {
            let entries = if_present(fs::read_dir(out)).map_err(failed(out))?;
            let mut names = entries.into_iter().flatten().flatten().map(|it| it.file_name());
            return match names.any(|name| !LITTER.iter().any(|it| name == *it)) {
                true => Err(occupied("files that are not an export".into())),
                false => Ok(Self { graph: graph.to_owned(), ..Self::default() }),
            };
        };
        let text = String::from_utf8_lossy(&bytes);
        let record: Option<Self> = serde_json::from_str(text.trim_start_matches('\u{feff}')).ok();
        match record.filter(|record| record.files.keys().all(|path| stays_inside(path))) {
            Some(record) if record.graph == graph => Ok(record),
            Some(record) => {
                Err(occupied(format!("the export of another graph, {:?}", record.graph)))
            }
            None => Err(occupied(format!("an export whose {RECORD} is damaged"))),
        }
    }

    pub(super) fn save(&self, out: &Path) -> Result<(), ExportError> {
        put(&out.join(RECORD), format!("{:#}\n", serde_json::json!(self)))
    }
}

pub(super) fn digest(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

fn stays_inside(path: &str) -> bool {
    Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
}
