//! What the window can do. Each method of [`Studio`] is one of its commands.

mod connections;
mod debugger;
mod draft;
mod editor;
mod follower;
mod session;
mod watcher;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::Deserialize;
use specta::Type;
use superstep_export::ExportedFile;
use superstep_file::{Edit, JsonText, Outline};

pub use self::connections::{
    ConnectionDraft, ConnectionSort, ConnectionView, Section, ServedTool, check_keychain,
    connection_sorts, store_key,
};
use self::draft::Draft;
pub use self::draft::Keep;
pub use self::editor::{GraphEntry, GraphView};
pub use self::session::{Notice, WorkspaceView};
use self::session::{Notifier, Session};
use crate::disk::parse_json;
use crate::{Continuation, Failure, GraphSource, Home, Pace, RunSummary, RunUpdate, Runs, Start};

type Reply<T> = Result<T, Failure>;

/// A person's answer to an interrupt.
#[derive(Clone, Debug, Deserialize, Type)]
pub struct Answer {
    /// The interrupt's id.
    pub id: String,
    /// The answer.
    pub value: JsonText,
}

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

    /// Opens the workspace that a folder or a graph file is in. Unsaved edits are dropped.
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

/// Graphs. A `file` is a path in the workspace.
impl Studio {
    /// Opens a graph in the editor, or returns it as it is there.
    pub fn open_graph(&self, file: &str) -> Reply<GraphView> {
        self.change(file, |_| Ok(()))
    }

    /// Writes a blank graph and opens it.
    pub fn create_graph(&self, name: &str) -> Reply<GraphView> {
        self.session()?.edit(|editor| editor.create(name))
    }

    /// Applies all the edits or none, as one undo step.
    pub fn edit_graph(&self, file: &str, edits: &[Edit]) -> Reply<GraphView> {
        self.change(file, |draft| draft.edit(edits))
    }

    /// Takes back the last edit or reload.
    pub fn undo(&self, file: &str) -> Reply<GraphView> {
        self.change(file, |draft| {
            draft.undo();
            Ok(())
        })
    }

    /// Makes an undone edit again.
    pub fn redo(&self, file: &str) -> Reply<GraphView> {
        self.change(file, |draft| {
            draft.redo();
            Ok(())
        })
    }

    /// Saves a graph, unless that would overwrite a change on disk.
    pub fn save_graph(&self, file: &str) -> Reply<GraphView> {
        self.change(file, Draft::save)
    }

    /// Settles a conflict between unsaved edits and a change on disk.
    pub fn resolve_conflict(&self, file: &str, keep: Keep) -> Reply<GraphView> {
        self.change(file, |draft| draft.resolve(keep))
    }

    /// The files that an export would write.
    pub fn preview_export(&self, file: &str) -> Reply<Vec<ExportedFile>> {
        self.source(file)?.preview_export()
    }

    /// Writes a Rust crate, and returns its full path. A relative `folder` is in the workspace.
    pub fn export_graph(&self, file: &str, folder: &Path) -> Reply<String> {
        let source = self.source(file)?;
        let folder = source.workspace().folder().join(folder);
        source.export(&folder)?;
        Ok(folder.display().to_string())
    }

    fn change(&self, file: &str, change: impl FnOnce(&mut Draft) -> Reply<()>) -> Reply<GraphView> {
        self.session()?.edit(|editor| editor.change(file, change))
    }

    fn source(&self, file: &str) -> Reply<GraphSource> {
        self.session()?.editor.lock().source(file)
    }
}

/// Runs.
impl Studio {
    /// The latest runs, newest first.
    pub async fn list_runs(&self) -> Reply<Vec<RunSummary>> {
        self.session()?.debugger.list().await
    }

    /// Starts a graph as it is in the editor, and returns the run's id once it is accepted.
    pub async fn start_run(
        &self,
        file: &str,
        input: &JsonText,
        breakpoints: Vec<String>,
        pace: Pace,
    ) -> Reply<String> {
        let source = self.source(file)?;
        // The command line keeps this graph's runs there, and both must see the same ones.
        if let Some(inner) = source.workspace().inner_workspace(file) {
            let advice =
                format!("this belongs to the workspace {}; open that to run it", inner.display());
            return Err(source.failure(advice));
        }
        let id = superstep_graph::new_run_id();
        let start =
            Start { id: id.clone(), input: parse_json(&input.0, "the input")?, breakpoints };
        let call =
            |runs: Arc<Runs>, driver| async move { runs.start(&source, start, driver).await };
        self.session()?.debugger.drive(&id, pace, call).await?;
        Ok(id)
    }

    /// Continues a run, and returns once that is accepted. With no `breakpoints` it keeps its own.
    pub async fn resume_run(
        &self,
        run: &str,
        answers: &[Answer],
        breakpoints: Option<Vec<String>>,
        pace: Pace,
    ) -> Reply<()> {
        let parse = |it: &Answer| Ok((it.id.clone(), parse_json(&it.value.0, "the answer")?));
        let answers = answers.iter().map(parse).collect::<Reply<_>>()?;
        let (id, how) = (run.to_owned(), Continuation { answers, state_patch: None, breakpoints });
        let call = |runs: Arc<Runs>, driver| async move { runs.resume(&id, how, driver).await };
        self.session()?.debugger.drive(run, pace, call).await
    }

    /// Replaces the root state of a run that is not running, without continuing it.
    pub async fn edit_state(&self, run: &str, state: &JsonText) -> Reply<()> {
        let debugger = &self.session()?.debugger;
        debugger.runs.edit_state(run, parse_json(&state.0, "the state")?).await?;
        debugger.follower(run).await?.catch_up().await
    }

    /// Pauses a run once its running nodes finish.
    pub async fn pause_run(&self, run: &str) -> Reply<()> {
        self.session()?.debugger.control(run).await?.pause();
        Ok(())
    }

    /// Abandons a run's running nodes. Effects in flight finish, and it can be resumed.
    pub async fn stop_run(&self, run: &str) -> Reply<()> {
        self.session()?.debugger.control(run).await?.pause_within(Duration::ZERO);
        Ok(())
    }

    /// Sends a run whole, then its changes a frame at a time, until another run is watched.
    pub async fn watch_run(
        &self,
        run: &str,
        send: impl Fn(RunUpdate) + Send + Sync + 'static,
    ) -> Reply<()> {
        self.session()?.debugger.watch(run, send).await
    }

    /// A whole value, by its key.
    pub async fn run_value(&self, run: &str, key: u32) -> Reply<JsonText> {
        let follower = self.session()?.debugger.follower(run).await?;
        let text = follower.timeline.lock().value(key).map(|value| value.as_str().to_owned());
        text.map(JsonText).ok_or_else(|| Failure::new("the run has no such value"))
    }

    /// The state of a step's graph after that step; with no step, the root state now.
    pub async fn run_state(&self, run: &str, step: Option<u32>) -> Reply<JsonText> {
        self.session()?.debugger.follower(run).await?.state(step).await
    }

    /// The graph that a run pinned, at a node path; `""` is the root.
    pub async fn run_graph(&self, run: &str, path: &str) -> Reply<Option<Outline>> {
        self.session()?.debugger.runs.outline(run, path).await
    }
}
