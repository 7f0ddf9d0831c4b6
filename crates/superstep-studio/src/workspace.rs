//! A workspace is a folder of graphs, with their connections and their runs.

use std::path::{Component, Path, PathBuf};

use superstep_connect::{CONNECTIONS_FILE as SETTINGS, Connections};
use superstep_file::GRAPH_SUFFIX;
use walkdir::{DirEntry, WalkDir};

use crate::Failure;
use crate::disk::{resolve, write_atomically};

const PRIVATE_FOLDER: &str = ".superstep";
const RUNS: &str = "runs.db";
/// Keeps opening a home folder by mistake from walking all of it.
const MAX_DEPTH: usize = 6;

/// A folder of graphs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Workspace {
    folder: PathBuf,
}

/// What a walk of a workspace finds.
#[derive(Default)]
pub(crate) struct Contents {
    pub graphs: Vec<String>,
    pub folders: Vec<PathBuf>,
}

impl Workspace {
    /// The workspace that a graph file or a folder belongs to: the nearest folder at or above it
    /// that has a `superstep.json`, else its own folder.
    pub fn of(path: &Path) -> Result<Self, Failure> {
        let own = folder_of(path)?;
        let settings = nearest_settings(&own);
        Ok(Self::at(settings.as_deref().and_then(Path::parent).unwrap_or(&own).to_owned()))
    }

    /// The nearest folder at or above this one that has connections or runs.
    pub fn around(folder: &Path) -> Option<Self> {
        let folder = resolve(folder).ok()?;
        let mut candidates = folder.ancestors().map(|folder| Self::at(folder.to_owned()));
        candidates.find(|it| it.folder.join(SETTINGS).is_file() || it.runs_file().is_file())
    }

    /// Exactly this folder.
    pub fn at(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// The workspace whose own run database this is, if it is one.
    pub(crate) fn owning(runs_file: &Path) -> Option<Self> {
        let workspace = Self::at(runs_file.parent()?.parent()?.to_owned());
        (workspace.runs_file() == runs_file).then_some(workspace)
    }

    /// The folder's full path.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Where its runs are kept.
    pub fn runs_file(&self) -> PathBuf {
        self.private(RUNS)
    }

    /// A place in the folder that is kept out of git.
    pub(crate) fn private(&self, name: &str) -> PathBuf {
        self.folder.join(PRIVATE_FOLDER).join(name)
    }

    /// Makes the folder for runs, which keeps itself out of git: runs hold customers' data.
    pub(crate) fn make_private_folder(&self) -> Result<(), Failure> {
        let ignore = self.private(".gitignore");
        if ignore.exists() { Ok(()) } else { write_atomically(&ignore, b"*\n") }
    }

    /// Its connections, as they are on disk now.
    pub fn connections(&self) -> Result<Connections, Failure> {
        Ok(Connections::find(&self.folder)?)
    }

    /// The connections that apply to one of its graphs: a subfolder may have its own.
    pub(crate) fn connections_for(&self, file: &str) -> Result<Connections, Failure> {
        Ok(self.settings_above(file).map(Connections::load).transpose()?.unwrap_or_default())
    }

    pub(crate) fn settings_above(&self, file: &str) -> Option<PathBuf> {
        nearest_settings(self.folder.join(file).parent()?)
    }

    /// The subfolder with its own `superstep.json` that a graph is in, if there is one.
    pub(crate) fn inner_workspace(&self, file: &str) -> Option<PathBuf> {
        let folder = self.settings_above(file)?.parent()?.to_owned();
        (!self.folder.starts_with(&folder)).then_some(folder)
    }

    /// Empties a seeded database and runs its seed script again.
    pub async fn reset_database(&self, name: &str) -> Result<(), Failure> {
        Ok(self.connections()?.database(name)?.reset().await?)
    }

    /// A graph file's path inside the workspace, with `/` between its parts.
    pub(crate) fn name_of(&self, graph: &Path) -> Result<String, Failure> {
        let full = folder_of(graph)?.join(graph.file_name().unwrap_or_default());
        self.relative(&full).ok_or_else(|| Failure::at(graph, "this is outside the workspace"))
    }

    /// The full path of a graph file that the window names. It may not leave the workspace.
    pub(crate) fn graph_path(&self, file: &str) -> Result<PathBuf, Failure> {
        if !Path::new(file).components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(Failure::at(file, "this is outside the workspace; open its own folder"));
        }
        if !file.ends_with(GRAPH_SUFFIX) {
            return Err(Failure::at(file, format!("a graph file's name ends in {GRAPH_SUFFIX}")));
        }
        Ok(self.folder.join(file))
    }

    pub(crate) fn contents(&self) -> Contents {
        let walk = WalkDir::new(&self.folder).max_depth(MAX_DEPTH).sort_by_file_name();
        let mut contents = Contents::default();
        for entry in walk.into_iter().filter_entry(may_hold_graphs).flatten() {
            if entry.file_type().is_dir() {
                contents.folders.push(entry.into_path());
            } else if entry.file_name().to_string_lossy().ends_with(GRAPH_SUFFIX) {
                contents.graphs.extend(self.relative(entry.path()));
            }
        }
        contents
    }

    pub(crate) fn relative(&self, path: &Path) -> Option<String> {
        let parts = path.strip_prefix(&self.folder).ok()?.iter().map(|part| part.to_str());
        Some(parts.collect::<Option<Vec<_>>>()?.join("/"))
    }
}

fn nearest_settings(folder: &Path) -> Option<PathBuf> {
    folder.ancestors().map(|folder| folder.join(SETTINGS)).find(|file| file.is_file())
}

/// The full path of a folder, or of the folder that holds a file. A linked file stays where it is.
fn folder_of(path: &Path) -> Result<PathBuf, Failure> {
    let full = resolve(path)?;
    if full.is_dir() {
        return Ok(full);
    }
    resolve(path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new(".")))
}

/// Leaves out hidden folders, packages and build output.
fn may_hold_graphs(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_cache = entry.file_type().is_dir() && entry.path().join("CACHEDIR.TAG").exists();
    entry.depth() == 0 || !(name.starts_with('.') || name == "node_modules" || is_cache)
}
