//! Runs jobs in the server's own process.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use superstep_core::{ErrorKind, Result, async_trait};
use superstep_graph::Live;
use superstep_graph::journal::Event;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::{Claimed, Executor, Feed, Job};
use crate::Catalog;

/// How long a run's chunks outlive it, for readers that are late or reconnecting.
const LINGER: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub(crate) struct Local {
    catalog: Arc<dyn Catalog>,
    grace: Duration,
    /// The latest call of each run that is running or just was.
    calls: Arc<Mutex<HashMap<String, Arc<Active>>>>,
    tasks: TaskTracker,
    draining: CancellationToken,
}

struct Active {
    feed: watch::Sender<Feed>,
    cancelled: CancellationToken,
}

impl Local {
    pub(crate) fn new(catalog: Arc<dyn Catalog>, grace: Duration) -> Self {
        let (tasks, draining) = (TaskTracker::new(), CancellationToken::new());
        Self { catalog, grace, calls: Arc::default(), tasks, draining }
    }

    fn register(&self, id: &str, stored: u64) -> Arc<Active> {
        let mut calls = self.calls.lock();
        let feed = calls.get(id).map(|earlier| earlier.feed.clone()).unwrap_or_default();
        feed.send_modify(|feed| feed.reopen(stored));
        let active = Arc::new(Active { feed, cancelled: CancellationToken::new() });
        calls.insert(id.to_owned(), Arc::clone(&active));
        active
    }

    fn wind_up(&self, id: String, active: Arc<Active>) {
        active.feed.send_modify(|feed| feed.is_running = false);
        let calls = Arc::clone(&self.calls);
        tokio::spawn(async move {
            tokio::time::sleep(LINGER).await;
            let mut calls = calls.lock();
            if calls.get(&id).is_some_and(|latest| Arc::ptr_eq(latest, &active)) {
                calls.remove(&id);
            }
        });
    }
}

#[async_trait]
impl Executor for Local {
    async fn accept(&self, Job { id, claim, resume, slot }: Job) -> Result<()> {
        let call = self.catalog.call(&id).await?;
        let active = self.register(&id, self.catalog.store().summary(&id).await?.last_seq);
        let (feed, opened) = (active.feed.clone(), CancellationToken::new());
        let has_opened = opened.clone();
        let call = call.watch(move |live| {
            feed.send_modify(|feed| feed.hear(live));
            // A watcher hears an entry before the claim does, so it is the next one that tells.
            if let Live::Entry(entry) = live
                && !matches!(entry.event, Event::Answered { .. } | Event::Opened { .. })
            {
                opened.cancel();
            }
        });
        let (this, held) = (self.clone(), Arc::clone(&claim));
        let running = self.tasks.spawn(async move {
            let stop = async {
                tokio::select! {
                    () = active.cancelled.cancelled() => Duration::ZERO,
                    () = this.draining.cancelled() => this.grace,
                }
            };
            let run = Claimed { store: &**this.catalog.store(), id: &id, claim: Arc::clone(&held) };
            let outcome = run.advance(call, resume, stop).await;
            drop(slot);
            if let Err(error) = &outcome
                && error.kind() == ErrorKind::Store
            {
                tracing::warn!(run = id, %error, "the run goes on once the store works again");
            }
            this.wind_up(id, active);
            // Only now may the next call take over the feed.
            drop(held);
            outcome
        });
        tokio::select! {
            biased;
            () = has_opened.cancelled() => claim.sync().await,
            refused = running => refused?,
        }
    }

    async fn cancel(&self, id: &str) -> Result<()> {
        self.calls.lock().get(id).inspect(|active| active.cancelled.cancel());
        Ok(())
    }

    fn feed(&self, id: &str) -> Option<watch::Receiver<Feed>> {
        self.calls.lock().get(id).map(|active| active.feed.subscribe())
    }

    async fn drain(&self) {
        self.draining.cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }
}
