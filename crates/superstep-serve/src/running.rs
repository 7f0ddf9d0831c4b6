//! Getting stored runs done.
//!
//! There is no queue here. A run is due when its journal says so: a server opened it last, and it
//! has neither ended nor stopped to ask. An [`Executor`] is told of such runs, and telling it twice
//! does no harm, as whoever runs one holds its claim and looks first.

mod feed;
mod local;
mod view;

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use superstep_core::{Error, ErrorKind, Json, Result, async_trait};
use superstep_graph::journal::{Claim, Event, append_to};
use superstep_graph::{Call, Control, Outcome, Resume, Store};
use tokio::sync::{OwnedSemaphorePermit, watch};

pub(crate) use self::feed::{Chunk, Feed, Position};
pub(crate) use self::local::Local;
#[cfg(feature = "temporal")]
pub(crate) use self::view::is_served;
pub(crate) use self::view::{RunView, State, served_note, unorphaned};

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

    /// Asks for a run to be cancelled. False if it is not this executor's to stop.
    async fn cancel(&self, id: &str) -> Result<bool>;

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

/// Runs until the run ends or waits. Once `stop` gives a grace period, it pauses within that.
pub(crate) async fn advance(
    call: Call<Json, Json>,
    resume: Resume,
    control: Control,
    stop: impl Future<Output = Duration>,
) -> Result<Outcome<Json>> {
    let call = call.streaming(true).note(served_note()).control(control.clone());
    let mut running = pin!(call.resume(resume));
    tokio::select! {
        biased;
        grace = stop => control.pause_within(grace),
        outcome = &mut running => return outcome,
    }
    running.await
}

/// Ends a run that nobody is running, unless it has ended already.
pub(crate) async fn mark_cancelled(store: &dyn Store, id: &str, claim: &dyn Claim) -> Result<()> {
    if matches!(RunView::read(store, id).await?.status, State::Completed | State::Cancelled) {
        return Ok(());
    }
    let error = Error::new(ErrorKind::Cancelled, "it was cancelled");
    append_to(store, id, claim, Event::Stopped { error }).await
}
