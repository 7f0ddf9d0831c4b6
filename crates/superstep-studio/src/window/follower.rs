//! Keeps one run's timeline current, and sends its changes to the window a frame at a time.

use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use superstep_graph::Control;
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use crate::runs::{Breaker, Replay};
use crate::{Failure, Happening, Place, Prices, RunHead, RunStatus, RunUpdate, Runs, Timeline};

const FRAME: Duration = Duration::from_millis(16);
/// How often to look for what another process has added to the run.
const POLL: Duration = Duration::from_millis(200);
/// A live entry reaches the database within moments, unless the database is failing.
const LONGEST_LAG: Duration = Duration::from_secs(5);

pub(super) struct Follower {
    id: String,
    pub runs: Arc<Runs>,
    pub timeline: Mutex<Timeline>,
    /// Alive while this process is running the run.
    reins: Mutex<Weak<Reins>>,
    /// Held while a page is read, so that none is read twice.
    reading: tokio::sync::Mutex<()>,
    changed: Notify,
}

/// What steers a run while it runs.
pub(super) struct Reins {
    pub control: Control,
    pub breaker: Breaker,
}

impl Follower {
    /// A follower that has read nothing yet.
    pub(super) async fn new(runs: Arc<Runs>, id: &str, prices: Prices) -> Result<Self, Failure> {
        let mut timeline = runs.unread_timeline(id).await?;
        timeline.price(prices);
        Ok(Self {
            id: id.to_owned(),
            runs,
            timeline: Mutex::new(timeline),
            reins: Mutex::default(),
            reading: tokio::sync::Mutex::default(),
            changed: Notify::new(),
        })
    }

    pub(super) fn driven_by(&self, reins: &Arc<Reins>) {
        *self.reins.lock() = Arc::downgrade(reins);
    }

    pub(super) fn reins(&self) -> Result<Arc<Reins>, Failure> {
        let elsewhere = || Failure::new(format!("run `{}` is not running in this window", self.id));
        self.reins.lock().upgrade().ok_or_else(elsewhere)
    }

    pub(super) fn follow(&self, happening: &Happening) {
        self.change(|timeline| match happening {
            Happening::Entry(entry) => timeline.apply(entry),
            Happening::Chunk { address, chunk } => timeline.hear(address, chunk),
        });
    }

    pub(super) fn change(&self, change: impl FnOnce(&mut Timeline)) {
        change(&mut self.timeline.lock());
        self.changed.notify_one();
    }

    /// Reads what the database has and the timeline has not.
    pub(super) async fn catch_up(&self) -> Result<(), Failure> {
        while self.read_page().await? {}
        Ok(())
    }

    /// Whether there is more to read.
    async fn read_page(&self) -> Result<bool, Failure> {
        let _alone = self.reading.lock().await;
        let after = self.timeline.lock().seq();
        let unread = self.runs.unread(&self.id, after).await?;
        let has_more = unread.has_more;
        unread.feed(&mut self.timeline.lock());
        if self.timeline.lock().seq() != after {
            self.changed.notify_one();
        }
        Ok(has_more)
    }

    /// Sends the whole run, then its changes. It ends only by being dropped.
    pub(super) async fn send_updates(&self, send: impl Fn(RunUpdate)) {
        self.timeline.lock().mark_all_changed();
        let (mut sent, mut must_read): (Option<RunHead>, _) = (None, true);
        loop {
            if must_read {
                let read = self.read_page().await;
                must_read = read
                    .inspect_err(|error| tracing::debug!(%error, "could not follow the run"))
                    .unwrap_or(false);
            }
            let mut update = self.timeline.lock().take_update();
            update.head.controllable =
                update.head.summary.status == RunStatus::Running && self.reins().is_ok();
            let is_loading = update.head.loading && update.has_items();
            if update.has_items() || sent.as_ref() != Some(&update.head) {
                sent = Some(update.head.clone());
                send(update);
                sleep(FRAME).await;
            }
            if !must_read && !is_loading {
                must_read = timeout(POLL, self.changed.notified()).await.is_err();
            }
        }
    }

    /// The graph at a place when a step ended, or now. `None` if none had begun there.
    pub(super) async fn replay(
        &self,
        step: Option<u32>,
        place: &Place,
    ) -> Result<Option<Replay>, Failure> {
        let Some(stretch) = self.timeline.lock().stretch(step, place)? else { return Ok(None) };
        self.stored_up_to(stretch.position.to).await?;
        self.runs.replay(stretch).await.map(Some)
    }

    /// Waits until the database has all that the timeline has now.
    pub(super) async fn stored(&self) -> Result<(), Failure> {
        let seq = self.timeline.lock().seq();
        self.stored_up_to(seq).await
    }

    /// A live run is shown a little ahead of its database, from which states are read.
    async fn stored_up_to(&self, seq: u64) -> Result<(), Failure> {
        let stored = async {
            while self.runs.last_seq(&self.id).await? < seq {
                sleep(FRAME).await;
            }
            Ok(())
        };
        let late = |_| Failure::at(self.runs.file(), "this step has not been stored");
        timeout(LONGEST_LAG, stored).await.map_err(late)?
    }
}

impl RunUpdate {
    fn has_items(&self) -> bool {
        self.spans.len() + self.steps.len() + self.effects.len() + self.text.len() > 0
    }
}
