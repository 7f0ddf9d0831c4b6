//! One workspace open in the window.

use std::path::Path;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use serde::Serialize;
use specta::Type;
use superstep_file::Bundle;
use tokio::task::JoinSet;

use super::connections::ConnectionView;
use super::debugger::Debugger;
use super::editor::{Editor, GraphEntry, GraphView};
use super::watcher::FolderWatcher;
use crate::{Failure, Gate, Home, Workspace};

/// Only so many graphs are read to choose the one to show first.
const CANDIDATES: usize = 30;

/// Something that changed without the window asking.
#[derive(Clone, Debug, Serialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Notice {
    /// The list of graphs, their unsaved marks or the connections changed.
    Workspace {
        /// The workspace now.
        workspace: WorkspaceView,
    },
    /// An open graph, or something that it depends on, changed.
    Graph {
        /// The graph now.
        graph: Box<GraphView>,
    },
    /// Runs were added, moved on or removed, here or by another process.
    Runs,
}

/// The open workspace.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct WorkspaceView {
    /// Its full path.
    pub folder: String,
    /// Its folder's name.
    pub name: String,
    /// Its graphs.
    pub graphs: Vec<GraphEntry>,
    /// The graph to show first.
    pub first_graph: Option<String>,
    /// What its `superstep.json` defines.
    pub connections: Vec<ConnectionView>,
    /// Why `superstep.json` cannot be read.
    pub settings_error: Option<String>,
    /// The full paths of workspaces used lately.
    pub recent: Vec<String>,
}

/// Where notices go; nowhere until the window subscribes.
#[derive(Clone, Default)]
pub(super) struct Notifier(Arc<Mutex<Option<Listener>>>);

type Listener = Box<dyn Fn(Notice) + Send>;

impl Notifier {
    pub(super) fn replace(&self, listener: Listener) {
        *self.0.lock() = Some(listener);
    }

    fn send(&self, notice: Notice) {
        if let Some(listener) = &*self.0.lock() {
            listener(notice);
        }
    }
}

pub(super) struct Session {
    pub workspace: Workspace,
    pub editor: Mutex<Editor>,
    pub debugger: Debugger,
    pub gate: Gate,
    pub chat: super::chat::Chat,
    pub build_stop: tokio::sync::Notify,
    shown: Mutex<WorkspaceView>,
    watcher: Mutex<Option<FolderWatcher>>,
    notifier: Notifier,
    _lister: JoinSet<()>,
}

impl Session {
    /// Opens a folder, or the workspace of a graph file.
    pub(super) fn open(path: &Path, home: &Home, notifier: Notifier) -> Result<Arc<Self>, Failure> {
        // The same rule as the command line's, so that both see the same runs.
        let workspace = Workspace::of(path)?;
        let chosen = path.is_file().then(|| workspace.name_of(path)).transpose()?;
        home.remember_opened(workspace.folder());
        tracing::debug!(folder = %workspace.folder().display(), "opened a workspace");
        let view = WorkspaceView {
            folder: workspace.folder().display().to_string(),
            name: workspace.folder().file_name().unwrap_or_default().display().to_string(),
            graphs: Vec::new(),
            first_graph: chosen.or_else(|| best_to_try(&workspace)),
            connections: Vec::new(),
            settings_error: None,
            recent: home.recent().iter().map(|folder| folder.display().to_string()).collect(),
        };
        let gate = Gate::new(home.clone(), workspace.clone());
        let debugger = Debugger::new(&workspace, gate.clone());
        let (mut lister, to_window) = (JoinSet::new(), notifier.clone());
        lister.spawn(debugger.tell_changes(move || to_window.send(Notice::Runs)));
        let session = Arc::new_cyclic(|session| Self {
            editor: Mutex::new(Editor::new(workspace.clone())),
            workspace,
            debugger,
            gate,
            chat: Default::default(),
            build_stop: Default::default(),
            shown: Mutex::new(view),
            watcher: Mutex::new(refresh_on_change(session.clone())),
            notifier,
            _lister: lister,
        });
        session.survey(&mut session.shown.lock());
        Ok(session)
    }

    pub(super) fn view(&self) -> WorkspaceView {
        self.shown.lock().clone()
    }

    /// Reads the folder again, and tells the window what has changed.
    pub(super) fn refresh(&self) {
        self.publish(|view| self.survey(view));
    }

    /// Changes a graph, and tells the window what else that changed.
    pub(super) fn edit<T>(
        &self,
        change: impl FnOnce(&mut Editor) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let changed = change(&mut self.editor.lock());
        self.publish(|view| {
            let files = view.graphs.drain(..).map(|graph| graph.file).collect();
            view.graphs = self.editor.lock().entries(files);
        });
        changed
    }

    /// Sends the open graphs that look different, and the workspace if `update` changes it.
    fn publish(&self, update: impl FnOnce(&mut WorkspaceView)) {
        // Held throughout, so that notices leave in the order in which they were made.
        let mut shown = self.shown.lock();
        for graph in self.editor.lock().refresh() {
            self.notifier.send(Notice::Graph { graph: Box::new(graph) });
        }
        let before = shown.clone();
        update(&mut shown);
        if *shown != before {
            self.notifier.send(Notice::Workspace { workspace: shown.clone() });
        }
    }

    /// Brings a view up to date with the folder, and watches all that is in it now.
    fn survey(&self, view: &mut WorkspaceView) {
        let mut contents = self.workspace.contents();
        if self.watcher.lock().as_mut().is_some_and(|watcher| watcher.watch(&contents.folders)) {
            // A file may have come into a new folder between the walk and the watch.
            contents = self.workspace.contents();
        }
        let connections = self.workspace.connections();
        view.graphs = self.editor.lock().entries(contents.graphs);
        view.connections = connections.iter().flat_map(ConnectionView::all).collect();
        view.settings_error = connections.err().map(|failure| failure.message);
    }
}

fn refresh_on_change(session: Weak<Session>) -> Option<FolderWatcher> {
    let watcher = FolderWatcher::new(move || {
        if let Some(session) = session.upgrade() {
            session.refresh();
        }
    });
    watcher.inspect_err(|error| tracing::warn!(%error, "changes on disk will not be noticed")).ok()
}

/// The graph with the most sample inputs is the one that its author meant to be tried.
fn best_to_try(workspace: &Workspace) -> Option<String> {
    let samples = |file: &String| {
        let bundle = Bundle::open(workspace.folder().join(file));
        bundle.outline(bundle.root()).map(|outline| outline.samples.len())
    };
    let graphs = workspace.contents().graphs.into_iter().take(CANDIDATES).rev();
    graphs.filter(|file| workspace.inner_workspace(file).is_none()).max_by_key(samples)
}
