//! What the window can do. Each method of [`Studio`] is one of its commands.

mod assist;
mod browsing;
mod cases;
mod chat;
mod connections;
mod debugger;
mod draft;
mod editor;
mod exporting;
mod follower;
mod graphs;
mod inspecting;
mod runs;
mod servers;
mod session;
mod trial;
mod watcher;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

pub use self::chat::{ChatView, Sent};
pub use self::connections::{
    ConnectionDraft, ConnectionSort, ConnectionView, Section, ServedTool, check_keychain,
    connection_sorts, store_key,
};
pub use self::draft::{Keep, OnDisk};
pub use self::editor::{
    EditOutcome, ExampleGraph, ExcerptLine, GraphEntry, GraphView, PinView, example_graphs,
};
pub use self::exporting::{BuildEvent, BuildStage, ExportReport};
pub use self::runs::{Answer, ForkOptions};
pub use self::session::{Notice, WorkspaceView};
use self::session::{Notifier, Session};
pub use self::trial::{CodePreview, NodeTrial};
use crate::{Failure, Home};

type Reply<T> = Result<T, Failure>;

/// The state behind one window. Its methods must be called inside a Tokio runtime.
pub struct Studio {
    home: Home,
    argument: Mutex<Option<PathBuf>>,
    notifier: Notifier,
    session: Mutex<Option<Arc<Session>>>,
}

/// The workspace.
impl Studio {
    /// A studio that will [`launch`](Self::launch) on the given folder or graph file, if any.
    pub fn new(home: Home, argument: Option<PathBuf>) -> Self {
        Self {
            home,
            argument: argument.into(),
            notifier: Notifier::default(),
            session: None.into(),
        }
    }

    /// Sends all notices to this listener from now on.
    pub fn subscribe(&self, listener: impl Fn(Notice) + Send + 'static) {
        self.notifier.replace(Box::new(listener));
    }

    /// The open workspace, else the app's argument, else the last one, else the examples.
    pub fn launch(&self) -> Reply<WorkspaceView> {
        if let Ok(session) = self.session() {
            return Ok(session.view());
        }
        // Taken, so that trying again after a bad argument gets somewhere.
        let argument = self.argument.lock().take();
        match argument.or_else(|| self.home.last_opened()) {
            Some(path) => self.open_workspace(&path),
            None => self.open_examples(),
        }
    }

    /// Opens the workspace that a folder or a graph file is in. Unsaved edits in the last one
    /// are there again when it is next opened.
    pub fn open_workspace(&self, path: &Path) -> Reply<WorkspaceView> {
        let session = Session::open(path, &self.home, self.notifier.clone())?;
        Ok(self.session.lock().insert(session).view())
    }

    /// Opens the user's own copy of the examples.
    pub fn open_examples(&self) -> Reply<WorkspaceView> {
        self.open_workspace(&self.home.examples()?)
    }

    fn session(&self) -> Reply<Arc<Session>> {
        self.session.lock().clone().ok_or_else(|| Failure::new("no workspace is open"))
    }
}
