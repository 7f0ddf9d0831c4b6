//! Getting stored runs done.
//!
//! There is no queue here. A run is due when its journal says so: a server opened it last, and it
//! has neither ended nor stopped to ask. An [`Executor`] is told of such runs, and telling it twice
//! does no harm, as whoever runs one holds its claim and looks first.

mod feed;
mod local;
mod view;

use std::sync::Arc;
use std::time::Duration;

use superstep_core::{Error, ErrorKind, Json, Result, async_trait};
use superstep_graph::journal::{Claim, Event, append_to};
use superstep_graph::{Call, Control, Outcome, Resume, Store};
use tokio::sync::{OwnedSemaphorePermit, watch};

pub(crate) use self::feed::{Chunk, Feed, Position};
pub(crate) use self::local::Local;
pub(crate) use self::view::{RunView, State, is_served, served_note, unorphaned};

/// How often a running run looks in the store for a request to cancel it.
const BETWEEN_LOOKS: Duration = Duration::from_secs(1);

/// A run that is to go on.
pub(crate) struct Job {
    pub id: String,
    pub claim: Arc<dyn Claim>,
    pub resume: Resume,
    /// Its place among the runs that the server may have in hand.
    pub slot: OwnedSemaphorePermit,
}

/// Runs jobs, here or elsewhere.
#[async_trait]
pub(crate) trait Executor: Send + Sync + 'static {
    /// Returns once the job would survive a crash. A refusal stores nothing.
    async fn accept(&self, job: Job) -> Result<()>;

    /// Tells whatever has the run of its cancellation, which the store already knows of.
    async fn cancel(&self, id: &str) -> Result<()>;

    /// How many accepted runs have given their slots back and are not done.
    async fn backlog(&self) -> Result<u64> {
        Ok(0)
    }

    /// Whether a run may have become due without its knowing, since this was last asked.
    fn may_have_missed_runs(&self) -> bool {
        true
    }

    /// What a run that is running in this process, or just was, has streamed.
    fn feed(&self, _id: &str) -> Option<watch::Receiver<Feed>> {
        None
    }

    /// Pauses the runs in this process, and waits until all have stopped.
    async fn drain(&self) {}
}

/// A run, and the claim under which it goes on.
pub(crate) struct Claimed<'a> {
    pub store: &'a dyn Store,
    pub id: &'a str,
    pub claim: Arc<dyn Claim>,
}

impl Claimed<'_> {
    /// Runs until the run ends, waits or is cancelled. Once `stop` gives a grace period, it pauses
    /// within that.
    pub(crate) async fn advance(
        self,
        call: Call<Json, Json>,
        resume: Resume,
        stop: impl Future<Output = Duration>,
    ) -> Result<()> {
        if self.cancel_if_requested().await? {
            return Ok(());
        }
        let control = Control::new();
        let call = call.claimed(Arc::clone(&self.claim)).control(control.clone());
        let running = call.streaming(true).note(served_note()).resume(resume);
        // Unlike `Control::cancel`, a pause lets an effect in flight land, so its outcome is known.
        let pausing = async {
            tokio::join!(async { control.pause_within(stop.await) }, async {
                self.cancel_requested().await;
                control.pause_within(Duration::ZERO);
            });
            std::future::pending().await
        };
        let outcome = tokio::select! {
            biased;
            never = pausing => never,
            outcome = running => outcome,
        };
        if !matches!(outcome, Ok(Outcome::Completed(_))) {
            self.cancel_if_requested().await?;
        }
        outcome.map(drop)
    }

    /// The request may have gone to another server, or come while Temporal is away.
    async fn cancel_requested(&self) {
        loop {
            tokio::time::sleep(BETWEEN_LOOKS).await;
            if self.store.is_cancel_requested(self.id).await.unwrap_or(false) {
                return;
            }
        }
    }

    async fn cancel_if_requested(&self) -> Result<bool> {
        let is_requested = self.store.is_cancel_requested(self.id).await?;
        if is_requested {
            mark_cancelled(self.store, self.id, &*self.claim).await?;
        }
        Ok(is_requested)
    }
}

/// Ends a run that nobody is running, unless it has ended already.
pub(crate) async fn mark_cancelled(store: &dyn Store, id: &str, claim: &dyn Claim) -> Result<()> {
    if matches!(RunView::read(store, id).await?.status, State::Completed | State::Cancelled) {
        return Ok(());
    }
    let error = Error::new(ErrorKind::Cancelled, "it was cancelled");
    append_to(store, id, claim, Event::Stopped { error }).await
}
