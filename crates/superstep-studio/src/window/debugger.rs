//! The runs that the window drives and watches: the workspace's, or those of another database.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::Duration;

use superstep_graph::Report;
use superstep_graph::journal::{Entry, Event};
use tokio::sync::{Mutex, Notify, mpsc};
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::follower::{Follower, Reins};
use crate::{Driver, Failure, Gate, Happening, Pace, Prices, RunUpdate, Runs, Workspace};

/// How often to look for runs of other processes. A crash leaves no trace to be notified of.
const POLL: Duration = Duration::from_millis(500);
const SERVER_POLL: Duration = Duration::from_secs(2);

pub(super) struct Debugger {
    /// The workspace's runs.
    pub runs: Arc<Runs>,
    shown: Arc<parking_lot::Mutex<Arc<Runs>>>,
    workspace: Workspace,
    gate: Gate,
    /// The runs that are being watched or driven, by database and id. One timeline serves both.
    followers: Mutex<HashMap<(PathBuf, String), Weak<Follower>>>,
    /// The task that sends updates.
    watch: Mutex<JoinSet<()>>,
    list_changed: Arc<Notify>,
    listener: Arc<Listener>,
}

type Listener = parking_lot::Mutex<Option<mpsc::UnboundedSender<(Arc<str>, Happening)>>>;

impl Debugger {
    pub(super) fn new(workspace: &Workspace, gate: Gate) -> Self {
        let runs = Arc::new(Runs::of(workspace));
        Self {
            shown: Arc::new(Arc::clone(&runs).into()),
            runs,
            workspace: workspace.clone(),
            gate,
            followers: Mutex::default(),
            watch: Mutex::default(),
            list_changed: Arc::default(),
            listener: Arc::default(),
        }
    }

    /// The database that the window lists, to which the ids that it sends belong.
    pub(super) fn shown(&self) -> Arc<Runs> {
        Arc::clone(&self.shown.lock())
    }

    /// Lists another database; with `None`, the workspace's again.
    pub(super) fn show(&self, other: Option<Runs>) {
        let other = other.filter(|other| other.file() != self.runs.file());
        *self.shown.lock() = other.map_or_else(|| Arc::clone(&self.runs), Arc::new);
        self.list_changed.notify_one();
    }

    /// All that the runs which this window drives do from now on. It replaces the last listener.
    pub(super) fn listen(&self) -> mpsc::UnboundedReceiver<(Arc<str>, Happening)> {
        let (sender, happenings) = mpsc::unbounded_channel();
        *self.listener.lock() = Some(sender);
        happenings
    }

    /// Calls `tell` whenever the list of runs may have changed. It ends only by being dropped.
    pub(super) fn tell_changes<F: Fn()>(&self, tell: F) -> impl Future<Output = ()> + use<F> {
        let (shown, changed) = (Arc::clone(&self.shown), Arc::clone(&self.list_changed));
        async move {
            let mut told = None;
            loop {
                let runs = Arc::clone(&shown.lock());
                let pulse = Some((runs.file().to_owned(), runs.pulse().await.ok()));
                if pulse != told {
                    told = pulse;
                    tell();
                }
                let patience = if runs.server().is_some() { SERVER_POLL } else { POLL };
                timeout(patience, changed.notified()).await.ok();
            }
        }
    }

    /// A run of the database that is shown, read to its end.
    pub(super) async fn follower(&self, id: &str) -> Result<Arc<Follower>, Failure> {
        let follower = self.follower_in(self.shown(), id).await?;
        if follower.timeline.lock().is_behind() {
            follower.catch_up().await?;
        }
        Ok(follower)
    }

    async fn follower_in(&self, runs: Arc<Runs>, id: &str) -> Result<Arc<Follower>, Failure> {
        let (mut followers, key) =
            (self.followers.lock().await, (runs.file().to_owned(), id.to_owned()));
        if let Some(follower) = followers.get(&key).and_then(Weak::upgrade) {
            return Ok(follower);
        }
        let follower = Arc::new(Follower::new(runs, id, self.prices()).await?);
        followers.retain(|_, follower| follower.strong_count() > 0);
        followers.insert(key, Arc::downgrade(&follower));
        Ok(follower)
    }

    /// The runs that are being watched or driven.
    pub(super) async fn followers(&self) -> Vec<Arc<Follower>> {
        self.followers.lock().await.values().filter_map(Weak::upgrade).collect()
    }

    /// Lets go of runs that have been removed, whose ids may come to mean others.
    pub(super) async fn forget_removed(&self) {
        let mut followers = self.followers.lock().await;
        for (key, follower) in followers.clone() {
            if let Some(follower) = follower.upgrade()
                && follower.runs.summary(&key.1).await.is_err()
            {
                followers.remove(&key);
            }
        }
        self.list_changed.notify_one();
    }

    /// A fault in the file of prices is shown where they are edited, and hides no run.
    pub(super) fn prices(&self) -> Prices {
        Prices::of(&self.workspace).unwrap_or_default()
    }

    pub(super) async fn watch(
        &self,
        id: &str,
        send: impl Fn(RunUpdate) + Send + Sync + 'static,
    ) -> Result<(), Failure> {
        let mut watch = self.watch.lock().await;
        let follower = self.follower_in(self.shown(), id).await?;
        // Updates are taken from the timeline, so the last watcher must be gone before the next.
        watch.shutdown().await;
        watch.spawn(async move { follower.send_updates(send).await });
        Ok(())
    }

    /// As [`drive_in`](Self::drive_in) the workspace's database, which is then shown.
    pub(super) async fn drive<F>(
        &self,
        id: &str,
        pace: Pace,
        call: impl FnOnce(Arc<Runs>, Driver) -> F,
    ) -> Result<(), Failure>
    where
        F: Future<Output = Result<Report, Failure>> + Send + 'static,
    {
        self.drive_in(Arc::clone(&self.runs), id, pace, call).await?;
        self.show(None);
        Ok(())
    }

    /// Starts or resumes a run in the background. Returns once it is accepted or refused.
    pub(super) async fn drive_in<F>(
        &self,
        runs: Arc<Runs>,
        id: &str,
        pace: Pace,
        call: impl FnOnce(Arc<Runs>, Driver) -> F,
    ) -> Result<(), Failure>
    where
        F: Future<Output = Result<Report, Failure>> + Send + 'static,
    {
        let (watcher, mut happenings) = mpsc::unbounded_channel();
        let driver = Driver { pace, gate: Some(self.gate.clone()), ..Driver::new(watcher) };
        let reins =
            Arc::new(Reins { control: driver.control.clone(), breaker: driver.breaker.clone() });
        let ending = tokio::spawn(call(Arc::clone(&runs), driver));
        // A refusal stores nothing, so the first entry is the sign of acceptance.
        let Some(first) = happenings.recv().await else {
            return match ending.await.map_err(Failure::new)?? {
                Report::Failed { error, .. } => Err(error.into()),
                _ => Ok(()),
            };
        };
        let follower = self.follower_in(runs, id).await?;
        follower.driven_by(&reins);
        follower.catch_up().await?;
        let (listener, id, follow) =
            (Arc::clone(&self.listener), Arc::<str>::from(id), Arc::clone(&follower));
        let tell = move |happening| {
            follow.follow(&happening);
            if let Some(listener) = &*listener.lock() {
                listener.send((Arc::clone(&id), happening)).ok();
            }
        };
        // Answers and edits come first, and until it has opened the run still looks stopped.
        let mut next = Some(first);
        while let Some(happening) = next {
            let has_opened =
                matches!(happening, Happening::Entry(Entry { event: Event::Opened { .. }, .. }));
            tell(happening);
            next = if has_opened { None } else { happenings.recv().await };
        }
        self.list_changed.notify_one();

        let list_changed = Arc::clone(&self.list_changed);
        tokio::spawn(async move {
            while let Some(happening) = happenings.recv().await {
                tell(happening);
            }
            if let Ok(Ok(Report::Failed { error, .. })) = ending.await
                && error.kind() == superstep_core::ErrorKind::Store
            {
                follower.timeline.lock().blame((&error).into());
            }
            drop(reins);
            list_changed.notify_one();
        });
        Ok(())
    }
}
