//! The user's data folder: their copy of the examples, the workspaces they have used, and what
//! they have allowed each to reach.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{env, fs};

use rust_embed::Embed;
use serde::{Deserialize, Serialize};

use crate::disk::write_atomically;
use crate::{Access, Failure, Workspace};

const RECENT_LIMIT: usize = 20;
const AGREEMENTS: &str = "trust.json";

#[derive(Embed)]
#[folder = "../../graphs"]
#[exclude = "{.*,*/.*,export/*,reports/*}"]
pub(crate) struct Examples;

impl Examples {
    /// Writes those that the folder lacks.
    fn add_to(folder: &Path) -> Result<(), Failure> {
        for name in Self::iter() {
            let path = folder.join(&*name);
            if let Some(example) = Self::get(&name).filter(|_| !path.exists()) {
                write_atomically(&path, &example.data)?;
            }
        }
        Ok(())
    }
}

impl Workspace {
    /// Writes the examples into a folder. If it has another file by one of their names, nothing is written.
    pub fn with_examples(folder: &Path) -> Result<Self, Failure> {
        for name in Examples::iter() {
            let path = folder.join(&*name);
            if path.exists()
                && fs::read(&path).ok() != Examples::get(&name).map(|it| it.data.into())
            {
                return Err(Failure::at(&path, "this file is in the way; choose another folder"));
            }
        }
        Examples::add_to(folder).and_then(|()| Self::of(folder))
    }
}

/// The folder in which Superstep keeps what belongs to the user rather than to a workspace.
#[derive(Clone, Debug)]
pub struct Home(PathBuf);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct History {
    /// What the window showed last. Using the command line does not change it.
    last_opened: Option<PathBuf>,
    recent: Vec<PathBuf>,
}

impl Home {
    /// `SUPERSTEP_DATA_DIR` if it is set, else `superstep` in the system's folder for user data.
    pub fn locate() -> Option<Self> {
        let chosen = env::var_os("SUPERSTEP_DATA_DIR").filter(|folder| !folder.is_empty());
        chosen.map(PathBuf::from).or_else(|| Some(dirs::data_dir()?.join("superstep"))).map(Self)
    }

    /// A data folder at the given place.
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self(folder.into())
    }

    /// Workspaces used from the window or the command line that still exist, latest first.
    pub fn recent(&self) -> Vec<PathBuf> {
        self.history().recent
    }

    /// Moves a workspace to the front of [`recent`](Self::recent).
    pub fn remember(&self, workspace: &Path) {
        self.update(workspace, false);
    }

    pub(crate) fn remember_opened(&self, workspace: &Path) {
        self.update(workspace, true);
    }

    pub(crate) fn last_opened(&self) -> Option<PathBuf> {
        self.history().last_opened.filter(|folder| folder.is_dir())
    }

    /// The user's own copy of the examples. Missing files are restored; edited ones are kept.
    pub(crate) fn examples(&self) -> Result<PathBuf, Failure> {
        let folder = self.0.join("examples");
        Examples::add_to(&folder).map(|()| folder)
    }

    pub(crate) fn agreed(&self, workspace: &str) -> BTreeSet<Access> {
        self.agreements().remove(workspace).unwrap_or_default()
    }

    pub(crate) fn set_agreed(
        &self,
        workspace: &str,
        agreed: BTreeSet<Access>,
    ) -> Result<(), Failure> {
        let mut all = self.agreements();
        all.insert(workspace.to_owned(), agreed);
        all.retain(|_, agreed| !agreed.is_empty());
        let text = serde_json::to_vec_pretty(&all).map_err(Failure::new)?;
        write_atomically(&self.0.join(AGREEMENTS), &text)
    }

    /// A file that cannot be read agrees to nothing.
    fn agreements(&self) -> BTreeMap<String, BTreeSet<Access>> {
        let stored = fs::read(self.0.join(AGREEMENTS)).unwrap_or_default();
        serde_json::from_slice(&stored).unwrap_or_default()
    }

    fn history_file(&self) -> PathBuf {
        self.0.join("workspaces.json")
    }

    fn history(&self) -> History {
        let stored = fs::read(self.history_file()).unwrap_or_default();
        let mut history: History = serde_json::from_slice(&stored).unwrap_or_default();
        history.recent.retain(|folder| folder.is_dir());
        history
    }

    /// The list is a convenience, so failing to write it never fails the work in hand.
    fn update(&self, workspace: &Path, opened: bool) {
        let before = self.history();
        let others = before.recent.iter().filter(|folder| *folder != workspace).cloned();
        let after = History {
            last_opened: opened.then(|| workspace.to_owned()).or(before.last_opened.clone()),
            recent: [workspace.to_owned()].into_iter().chain(others).take(RECENT_LIMIT).collect(),
        };
        if after != before
            && let Ok(text) = serde_json::to_vec_pretty(&after)
            && let Err(error) = write_atomically(&self.history_file(), &text)
        {
            tracing::info!(%error, "could not remember the workspace");
        }
    }
}
