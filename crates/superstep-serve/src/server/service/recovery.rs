//! Finding the runs that are due and that nobody has: those of a server that died or stopped, and
//! those that an outage of the store or of Temporal left behind.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use superstep_core::{ErrorKind, Result};
use superstep_graph::Resume;
use superstep_graph::journal::{RunQuery, RunSummary, Standing};
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::sleep;

use super::Service;
use crate::running::{Job, RunView, State};

const BETWEEN_SEARCHES: Duration = Duration::from_secs(5);

/// The runs that were not this server's to continue, each with its last entry at the time.
type Passed = HashMap<String, u64>;

impl Service {
    /// Hands over runs that are due, in the background, until the server stops.
    pub(in crate::server) fn recover(self: &Arc<Self>) {
        let this = Arc::clone(self);
        self.changes.spawn(async move {
            let (mut passed, mut is_thorough) = (Passed::new(), true);
            while !this.stopping.is_cancelled() {
                if this.executor.may_have_missed_runs() || is_thorough {
                    let searched = this.search(is_thorough, &mut passed).await;
                    is_thorough = searched
                        .inspect_err(
                            |error| tracing::warn!(%error, "could not continue unfinished runs"),
                        )
                        .is_err();
                }
                this.stopping.run_until_cancelled(sleep(BETWEEN_SEARCHES)).await;
            }
        });
    }

    /// The oldest goes first. Cancelled and waiting runs can be many and are rarely due, so only a
    /// thorough search reads them all.
    async fn search(&self, is_thorough: bool, passed: &mut Passed) -> Result<()> {
        let at_most = |limit: u32| (!is_thorough).then_some(u64::from(limit));
        let places = [
            (Standing::Crashed, None),
            (Standing::Paused, at_most(self.max_runs)),
            (Standing::Waiting, at_most(0)),
        ];
        let (before, mut trouble) = (std::mem::take(passed), Ok(()));
        for (standing, limit) in places.into_iter().filter(|(_, limit)| *limit != Some(0)) {
            let query = RunQuery { standings: vec![standing], limit, ..RunQuery::default() };
            let found = self.store().find(&query).await?.runs.into_iter().rev();
            for run in found.take_while(|_| !self.stopping.is_cancelled()) {
                let is_as_before = before.get(&run.id) == Some(&run.last_seq);
                match if is_as_before { Ok(false) } else { self.take_up(&run).await } {
                    Ok(true) => continue,
                    Ok(false) => {}
                    Err(error) if error.kind() == ErrorKind::Store => {
                        trouble = Err(error);
                        continue;
                    }
                    Err(error) => tracing::warn!(run = run.id, %error, "the run cannot go on"),
                }
                passed.insert(run.id, run.last_seq);
            }
        }
        trouble
    }

    /// Whether the run was due.
    async fn take_up(&self, run: &RunSummary) -> Result<bool> {
        let is_due = RunView::of(self.store(), run).await?.status == State::Queued;
        let room = self.stopping.run_until_cancelled(Arc::clone(&self.slots).acquire_owned());
        if is_due && let Some(Ok(slot)) = room.await {
            self.hand_over(&run.id, slot).await?;
        }
        Ok(is_due)
    }

    /// Gives a run to the executor if it is still due and nobody has it.
    pub(super) async fn hand_over(&self, id: &str, slot: OwnedSemaphorePermit) -> Result<()> {
        let seen = RunView::read(self.store(), id).await?;
        if seen.status != State::Queued {
            return Ok(());
        }
        let claim = match self.store().claim(id).await {
            Err(error) if error.kind() == ErrorKind::Refused => return Ok(()),
            claim => claim?,
        };
        if self.store().summary(id).await?.last_seq != seen.last_seq {
            return Ok(());
        }
        self.executor.accept(Job { id: id.to_owned(), claim, resume: Resume::new(), slot }).await
    }
}
