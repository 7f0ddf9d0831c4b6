//! The open workspace's runs, as the window drives and watches them.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use superstep_graph::{Control, Report};
use tokio::sync::{Mutex, Notify, mpsc};
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::follower::Follower;
use crate::{Driver, Failure, Gate, Pace, RunSummary, RunUpdate, Runs};

const LISTED_RUNS: u64 = 500;
/// How often to look for runs of other processes. A crash leaves no trace to be notified of.
const POLL: Duration = Duration::from_millis(500);

pub(super) struct Debugger {
    pub runs: Arc<Runs>,
    gate: Gate,
    /// The runs that are being watched or driven. One timeline serves both.
    followers: Mutex<HashMap<String, Weak<Follower>>>,
    /// The task that sends updates.
    watch: Mutex<JoinSet<()>>,
    list_changed: Arc<Notify>,
}

impl Debugger {
    pub(super) fn new(runs: Runs, gate: Gate) -> Self {
        Self {
            runs: Arc::new(runs),
            gate,
            followers: Mutex::default(),
            watch: Mutex::default(),
            list_changed: Arc::default(),
        }
    }

    pub(super) async fn list(&self) -> Result<Vec<RunSummary>, Failure> {
        self.runs.list(LISTED_RUNS).await
    }

    /// Sends the list of runs whenever it changes. It ends only by being dropped.
    pub(super) fn send_lists<F>(&self, send: F) -> impl Future<Output = ()> + use<F>
    where
        F: Fn(Vec<RunSummary>),
    {
        let (runs, changed) = (Arc::clone(&self.runs), Arc::clone(&self.list_changed));
        async move {
            let mut sent = Vec::new();
            loop {
                match runs.list(LISTED_RUNS).await {
                    Ok(list) if list != sent => {
                        sent.clone_from(&list);
                        send(list);
                    }
                    Ok(_) => {}
                    Err(error) => tracing::debug!(%error, "could not list runs"),
                }
                timeout(POLL, changed.notified()).await.ok();
            }
        }
    }

    pub(super) async fn follower(&self, id: &str) -> Result<Arc<Follower>, Failure> {
        let mut followers = self.followers.lock().await;
        if let Some(follower) = followers.get(id).and_then(Weak::upgrade) {
            return Ok(follower);
        }
        let follower = Arc::new(Follower::load(Arc::clone(&self.runs), id).await?);
        followers.retain(|_, follower| follower.strong_count() > 0);
        followers.insert(id.to_owned(), Arc::downgrade(&follower));
        Ok(follower)
    }

    pub(super) async fn watch(
        &self,
        id: &str,
        send: impl Fn(RunUpdate) + Send + Sync + 'static,
    ) -> Result<(), Failure> {
        let mut watch = self.watch.lock().await;
        let follower = self.follower(id).await?;
        // Updates are taken from the timeline, so the last watcher must be gone before the next.
        watch.shutdown().await;
        watch.spawn(async move { follower.send_updates(send).await });
        Ok(())
    }

    pub(super) async fn control(&self, id: &str) -> Result<Arc<Control>, Failure> {
        let control = self.follower(id).await?.control();
        control.ok_or_else(|| Failure::new(format!("run `{id}` is not running in this window")))
    }

    /// Starts or resumes a run in the background. Returns once it is accepted or refused.
    pub(super) async fn drive<F>(
        &self,
        id: &str,
        pace: Pace,
        call: impl FnOnce(Arc<Runs>, Driver) -> F,
    ) -> Result<(), Failure>
    where
        F: Future<Output = Result<Report, Failure>> + Send + 'static,
    {
        let control = Arc::new(Control::new());
        let (watcher, mut happenings) = mpsc::unbounded_channel();
        let driver = Driver {
            pace,
            streaming: true,
            max_steps: None,
            control: Control::clone(&control),
            watcher,
            gate: Some(self.gate.clone()),
        };
        let ending = tokio::spawn(call(Arc::clone(&self.runs), driver));
        // A refusal stores nothing, so the first entry is the sign of acceptance.
        let Some(first) = happenings.recv().await else {
            return match ending.await.map_err(Failure::new)?? {
                Report::Failed { error, .. } => Err(error.into()),
                _ => Ok(()),
            };
        };
        let follower = self.follower(id).await?;
        follower.driven_by(&control);
        follower.catch_up().await?;
        follower.follow(&first);
        self.list_changed.notify_one();

        let list_changed = Arc::clone(&self.list_changed);
        tokio::spawn(async move {
            while let Some(happening) = happenings.recv().await {
                follower.follow(&happening);
            }
            if let Ok(Ok(Report::Failed { error, .. })) = ending.await
                && error.kind() == superstep_core::ErrorKind::Store
            {
                follower.timeline.lock().blame((&error).into());
            }
            drop(control);
            list_changed.notify_one();
        });
        Ok(())
    }
}
