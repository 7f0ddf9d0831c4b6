//! Runs jobs in the server's own process.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use superstep_core::{ErrorKind, Result, async_trait};
use superstep_graph::journal::{Claim, Event};
use superstep_graph::{Control, Live};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::{Executor, Feed, Job, advance, mark_cancelled};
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
    control: Control,
    is_cancelled: AtomicBool,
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
        let active = Arc::new(Active { feed, control: Control::new(), is_cancelled: false.into() });
        calls.insert(id.to_owned(), Arc::clone(&active));
        active
    }

    /// The claim is kept until now, so that nothing can resume a run that is being cancelled.
    async fn wind_up(&self, id: String, active: Arc<Active>, claim: Arc<dyn Claim>) {
        if active.is_cancelled.load(Ordering::SeqCst)
            && let Err(error) = mark_cancelled(&**self.catalog.store(), &id, &*claim).await
        {
            tracing::warn!(run = id, %error, "could not record a cancellation");
        }
        active.feed.send_modify(|feed| feed.is_running = false);
        drop(claim);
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
        let call = self.catalog.call(&id).await?.claimed(Arc::clone(&claim));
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
                this.draining.cancelled().await;
                this.grace
            };
            let outcome = advance(call, resume, active.control.clone(), stop).await.map(drop);
            drop(slot);
            if let Err(error) = &outcome
                && error.kind() == ErrorKind::Store
            {
                tracing::warn!(run = id, %error, "the run goes on once the store works again");
            }
            this.wind_up(id, active, held).await;
            outcome
        });
        tokio::select! {
            biased;
            () = has_opened.cancelled() => claim.sync().await,
            refused = running => refused?,
        }
    }

    async fn cancel(&self, id: &str) -> Result<bool> {
        let calls = self.calls.lock();
        let Some(active) = calls.get(id).filter(|it| it.feed.borrow().is_running) else {
            return Ok(false);
        };
        active.is_cancelled.store(true, Ordering::SeqCst);
        // Unlike `Control::cancel`, this lets an effect in flight land, so its outcome is known.
        active.control.pause_within(Duration::ZERO);
        Ok(true)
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
