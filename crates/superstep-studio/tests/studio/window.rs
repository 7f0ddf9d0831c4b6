//! Stands in for the window: it calls the studio and keeps what is pushed to it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};
use superstep_studio::{
    Breakpoint, Home, JsonText, Notice, Pace, RunFilter, RunHead, RunStatus, RunSummary, RunUpdate,
    Span, SpanKind, Step, Studio, WorkspaceView,
};
use tempfile::TempDir;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::time::timeout;

/// Only a hung test waits this long.
const PATIENCE: Duration = Duration::from_secs(120);
pub(crate) const GRAPH: &str = "g.graph.json";
pub(crate) const REFUND: &str = "refund-risk.graph.json";

pub(crate) struct Window {
    pub studio: Studio,
    pub workspace: WorkspaceView,
    notices: UnboundedReceiver<Notice>,
    data: TempDir,
}

/// A run as the window has pieced it together from updates.
pub(crate) struct Watched {
    pub id: String,
    pub spans: BTreeMap<u32, Span>,
    pub steps: BTreeMap<u32, Step>,
    pub text: BTreeMap<u32, String>,
    updates: UnboundedReceiver<RunUpdate>,
}

pub(crate) fn text(value: &Value) -> JsonText {
    value.into()
}

impl Window {
    pub(crate) fn first_launch() -> Self {
        Self::launch(tempfile::tempdir().unwrap())
    }

    pub(crate) fn restart(self) -> Self {
        Self::launch(self.data)
    }

    fn launch(data: TempDir) -> Self {
        let studio = Studio::new(Home::at(data.path()), None);
        let (sender, notices) = unbounded_channel();
        studio.subscribe(move |notice| drop(sender.send(notice)));
        Self { workspace: studio.launch().unwrap(), studio, notices, data }
    }

    pub(crate) fn path(&self, file: &str) -> PathBuf {
        PathBuf::from(&self.workspace.folder).join(file)
    }

    pub(crate) fn write_one_node_graph(&self, node: Value) {
        let edges = json!([{ "from": "start", "to": "n" }, { "from": "n", "to": "end" }]);
        let graph = json!({ "version": 1, "name": "g", "nodes": { "n": node }, "edges": edges });
        std::fs::write(self.path(GRAPH), graph.to_string()).unwrap();
    }

    /// Waits for the first notice that `pick` takes.
    pub(crate) async fn notice<T>(&mut self, pick: impl Fn(Notice) -> Option<T>) -> T {
        loop {
            let notice = timeout(PATIENCE, self.notices.recv()).await.unwrap().unwrap();
            if let Some(picked) = pick(notice) {
                return picked;
            }
        }
    }

    pub(crate) async fn start(
        &self,
        file: &str,
        input: &Value,
        breakpoints: &[&str],
        pace: Pace,
    ) -> Watched {
        let breakpoints = breakpoints.iter().copied().map(Breakpoint::before).collect();
        self.watch(&self.studio.start_run(file, &text(input), breakpoints, pace).await.unwrap())
            .await
    }

    pub(crate) async fn runs(&self) -> Vec<RunSummary> {
        self.studio.list_runs(&RunFilter::default()).await.unwrap().runs
    }

    pub(crate) async fn watch(&self, id: &str) -> Watched {
        let (sender, updates) = unbounded_channel();
        self.studio.watch_run(id, move |update| drop(sender.send(update))).await.unwrap();
        let (spans, steps, text) = Default::default();
        Watched { id: id.to_owned(), spans, steps, text, updates }
    }
}

impl Watched {
    /// Takes one update.
    pub(crate) async fn next(&mut self) -> RunHead {
        let update = timeout(PATIENCE, self.updates.recv()).await.unwrap().unwrap();
        self.spans.extend(update.spans.into_iter().map(|span| (span.id, span)));
        self.steps.extend(update.steps.into_iter().map(|step| (step.id, step)));
        for more in update.text {
            *self.text.entry(more.span).or_default() += &more.text;
        }
        update.head
    }

    /// Takes updates until one satisfies `wanted`.
    pub(crate) async fn until(&mut self, wanted: impl Fn(&RunHead, &Self) -> bool) -> RunHead {
        loop {
            let head = self.next().await;
            assert_eq!(head.error, None);
            if wanted(&head, self) {
                return head;
            }
        }
    }

    pub(crate) async fn reaches(&mut self, status: RunStatus) -> RunHead {
        self.until(|head, _| head.summary.status == status).await
    }

    pub(crate) fn node(&self, path: &str) -> Option<&Span> {
        self.spans.values().rfind(|span| span.kind == SpanKind::Node && span.path == path)
    }
}
