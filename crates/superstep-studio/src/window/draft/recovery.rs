//! Keeps a graph's unsaved edits and pins in the workspace's private folder, where they outlive the app.

use std::borrow::Cow;
use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::Pins;
use crate::disk::write_unsynced;
use crate::{Failure, Workspace};

const FOLDER: &str = "drafts";
const SUFFIX: &str = ".draft";

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Kept<'a> {
    /// The file's text when the edits began, by which a later change to it is noticed.
    pub base: Option<Cow<'a, str>>,
    pub edited: Option<Cow<'a, str>>,
    pub pins: Cow<'a, Pins>,
}

pub(in crate::window) struct Recovery {
    workspace: Workspace,
    pub path: PathBuf,
    hasher: RandomState,
    /// A hash of what was last written, so that it is not written again.
    written: Option<u64>,
}

/// The graphs that have something kept.
pub(in crate::window) fn recoverable(workspace: &Workspace) -> Vec<String> {
    let folder = Workspace::at(workspace.private(FOLDER));
    let files = WalkDir::new(folder.folder()).into_iter().flatten();
    files
        .filter_map(|it| Some(folder.relative(it.path())?.strip_suffix(SUFFIX)?.to_owned()))
        .collect()
}

impl Recovery {
    pub(in crate::window) fn of(workspace: &Workspace, file: &str) -> Self {
        let path = workspace.private(FOLDER).join(format!("{file}{SUFFIX}"));
        Self { workspace: workspace.clone(), path, hasher: RandomState::new(), written: None }
    }

    pub(super) fn read(&self) -> Kept<'static> {
        serde_json::from_slice(&fs::read(&self.path).unwrap_or_default()).unwrap_or_default()
    }

    pub(super) fn write(
        &mut self,
        base: Option<&str>,
        edited: Option<&str>,
        pins: &Pins,
    ) -> Result<(), Failure> {
        let base = edited.and(base);
        let hash = self.hasher.hash_one((base, edited, serde_json::to_string(pins).ok()));
        if self.written == Some(hash) {
            return Ok(());
        }
        if edited.is_none() && pins.is_empty() {
            self.discard();
        } else {
            let kept = Kept {
                base: base.map(Cow::from),
                edited: edited.map(Cow::from),
                pins: Cow::Borrowed(pins),
            };
            self.workspace.make_private_folder()?;
            write_unsynced(&self.path, &serde_json::to_vec(&kept).map_err(Failure::new)?)?;
        }
        self.written = Some(hash);
        Ok(())
    }

    pub(in crate::window) fn discard(&self) {
        // Usually there is nothing to remove.
        fs::remove_file(&self.path).ok();
    }
}
