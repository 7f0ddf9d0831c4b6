//! Keeps one run's timeline current, and sends its changes to the window a frame at a time.

use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use superstep_graph::Control;
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use crate::{Failure, Happening, JsonText, RunHead, RunStatus, RunUpdate, Runs, Timeline};

const FRAME: Duration = Duration::from_millis(16);
/// How often to look for what another process has added to the run.
const POLL: Duration = Duration::from_millis(200);
/// A live entry reaches the database within moments, unless the database is failing.
const LONGEST_LAG: Duration = Duration::from_secs(5);

pub(super) struct Follower {
    id: String,
    runs: Arc<Runs>,
    pub timeline: Mutex<Timeline>,
    /// Alive while this process is running the run.
    control: Mutex<Weak<Control>>,
    changed: Notify,
}

impl Follower {
    pub(super) async fn load(runs: Arc<Runs>, id: &str) -> Result<Self, Failure> {
        let timeline = Mutex::new(runs.timeline(id).await?);
        Ok(Self {
            id: id.to_owned(),
            runs,
            timeline,
            control: Mutex::default(),
            changed: Notify::new(),
        })
    }

    pub(super) fn driven_by(&self, control: &Arc<Control>) {
        *self.control.lock() = Arc::downgrade(control);
    }

    pub(super) fn control(&self) -> Option<Arc<Control>> {
        self.control.lock().upgrade()
    }

    pub(super) fn follow(&self, happening: &Happening) {
        match happening {
            Happening::Entry(entry) => self.timeline.lock().apply(entry),
            Happening::Chunk { address, chunk } => self.timeline.lock().hear(address, chunk),
        }
        self.changed.notify_one();
    }

    /// Reads what the database has and the timeline has not.
    pub(super) async fn catch_up(&self) -> Result<(), Failure> {
        let after = self.timeline.lock().seq();
        self.runs.unread(&self.id, after).await?.feed(&mut self.timeline.lock());
        if self.timeline.lock().seq() != after {
            self.changed.notify_one();
        }
        Ok(())
    }

    /// Sends the whole run, then its changes. It ends only by being dropped.
    pub(super) async fn send_updates(&self, send: impl Fn(RunUpdate)) {
        self.timeline.lock().mark_all_changed();
        let mut sent: Option<RunHead> = None;
        loop {
            let mut update = self.timeline.lock().take_update();
            update.head.controllable =
                update.head.summary.status == RunStatus::Running && self.control().is_some();
            if update.has_items() || sent.as_ref() != Some(&update.head) {
                sent = Some(update.head.clone());
                send(update);
                sleep(FRAME).await;
            }
            let is_quiet = timeout(POLL, self.changed.notified()).await.is_err();
            if is_quiet && let Err(error) = self.catch_up().await {
                tracing::debug!(%error, "could not follow the run");
            }
        }
    }

    /// The state of a step's graph after that step; with no step, the root state now.
    pub(super) async fn state(&self, step: Option<u32>) -> Result<JsonText, Failure> {
        let Some(step) = step else {
            let seq = self.timeline.lock().seq();
            self.stored_up_to(seq).await?;
            return Ok((&self.runs.state(&self.id).await?).into());
        };
        let position = self.timeline.lock().position(step);
        let (graph, seq) = position.ok_or_else(|| Failure::new("the run has no such step"))?;
        self.stored_up_to(seq).await?;
        Ok((&self.runs.state_at(&self.id, &graph, seq).await?).into())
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
