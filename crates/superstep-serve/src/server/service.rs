//! What callers can do to a run: start it in `starting`, and resume or cancel it here.

mod recovery;
mod starting;

use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use superstep_core::ErrorKind;
use superstep_graph::journal::Claim;
use superstep_graph::{Resume, Store};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub(super) use self::starting::Opening;
use super::problem::{Problem, Reply};
use crate::Catalog;
use crate::requests::Resumption;
use crate::running::{Executor, Job, RunView, State, is_served, mark_cancelled};

/// A run shows that it has stopped a moment before its claim is free.
const CLAIM_PATIENCE: Duration = Duration::from_secs(3);
const CLAIM_RETRY: Duration = Duration::from_millis(10);

pub(super) struct Service {
    pub catalog: Arc<dyn Catalog>,
    pub executor: Arc<dyn Executor>,
    /// Set once every run has stopped for shutdown.
    pub closed: CancellationToken,
    stopping: CancellationToken,
    max_runs: u32,
    slots: Arc<Semaphore>,
    changes: TaskTracker,
}

impl Service {
    pub(super) fn new(
        catalog: Arc<dyn Catalog>,
        executor: Arc<dyn Executor>,
        max_runs: u32,
    ) -> Self {
        let (closed, changes) = (CancellationToken::new(), TaskTracker::new());
        let slots = Arc::new(Semaphore::new(max_runs as usize));
        Self {
            catalog,
            executor,
            closed,
            stopping: CancellationToken::new(),
            max_runs,
            slots,
            changes,
        }
    }

    pub(super) fn store(&self) -> &dyn Store {
        &**self.catalog.store()
    }

    pub(super) fn check_open(&self) -> Reply<()> {
        match self.stopping.is_cancelled() {
            true => Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, "the server is stopping")),
            false => Ok(()),
        }
    }

    pub(super) async fn view(&self, id: &str) -> Reply<RunView> {
        RunView::read(self.store(), id).await.map_err(Problem::refusing(StatusCode::NOT_FOUND))
    }

    /// Sees a change through even if its caller hangs up, which would otherwise drop it half made.
    pub(super) async fn change<T: Send + 'static>(
        &self,
        change: impl Future<Output = Reply<T>> + Send + 'static,
    ) -> Reply<T> {
        self.changes.spawn(change).await.map_err(superstep_core::Error::from)?
    }

    pub(super) async fn resume(&self, id: &str, with: Resumption) -> Reply<RunView> {
        let run = self.view(id).await?;
        let refuse = |why: &str| Problem::new(StatusCode::CONFLICT, format!("run `{id}` {why}"));
        // A queued run already counts, and this may be the retry that hands it over.
        let slot = if run.status == State::Queued { self.slot()? } else { self.room().await? };
        let claim = self.claim(id).await?.ok_or_else(|| refuse("is running"))?;
        match self.view(id).await?.status {
            State::Completed => return Err(refuse("has completed")),
            State::Cancelled => return Err(refuse("was cancelled")),
            _ if self.store().checkpoint(id, u64::MAX).await?.guarded => {
                return Err(refuse("is a fork or a copy; continue it in the studio"));
            }
            _ => {}
        }
        let answers = with.answers.into_iter();
        let resume = answers.fold(Resume::new(), |all, (id, answer)| all.answer(id, answer));
        let accepted = self.executor.accept(Job { id: id.to_owned(), claim, resume, slot }).await;
        accepted.map_err(Problem::refusing(StatusCode::UNPROCESSABLE_ENTITY))?;
        self.view(id).await
    }

    /// Returns when the run is cancelled, or whoever runs it has been asked to.
    pub(super) async fn cancel(&self, id: &str) -> Reply<()> {
        let refuse = |why: &str| Problem::new(StatusCode::CONFLICT, format!("run `{id}` {why}"));
        if self.view(id).await?.status == State::Completed {
            return Err(refuse("has completed"));
        }
        let store = self.store();
        match self.claim(id).await? {
            Some(claim) => mark_cancelled(store, id, &*claim).await?,
            None if is_served(store, &store.summary(id).await?).await? => {
                store.request_cancel(id).await?;
            }
            None => {
                return Err(refuse("is being run by something other than a server; stop it there"));
            }
        }
        // Whoever runs it also looks in the store, so the reply need not wait for this.
        let (executor, id) = (Arc::clone(&self.executor), id.to_owned());
        self.changes.spawn(async move {
            if let Err(error) = executor.cancel(&id).await {
                tracing::warn!(run = id, %error, "could not pass a cancellation on");
            }
        });
        Ok(())
    }

    pub(super) async fn close(&self) {
        self.stopping.cancel();
        self.changes.close();
        tokio::join!(self.executor.drain(), self.changes.wait());
        // Again, for a run that was being accepted meanwhile.
        self.executor.drain().await;
        self.closed.cancel();
    }

    /// `None` if the run is running.
    async fn claim(&self, id: &str) -> Reply<Option<Arc<dyn Claim>>> {
        let deadline = Instant::now() + CLAIM_PATIENCE;
        while self.view(id).await?.status != State::Running {
            match self.store().claim(id).await {
                Err(error) if error.kind() == ErrorKind::Refused && Instant::now() < deadline => {
                    sleep(CLAIM_RETRY).await;
                }
                claim => return claim.map(Some).map_err(Problem::refusing(StatusCode::CONFLICT)),
            }
        }
        Ok(None)
    }

    /// A slot for one more run.
    async fn room(&self) -> Reply<OwnedSemaphorePermit> {
        let slot = self.slot()?;
        match self.executor.backlog().await? < self.max_runs.into() {
            true => Ok(slot),
            false => Err(self.full()),
        }
    }

    fn slot(&self) -> Reply<OwnedSemaphorePermit> {
        self.check_open()?;
        Arc::clone(&self.slots).try_acquire_owned().map_err(|_| self.full())
    }

    fn full(&self) -> Problem {
        let why = format!("the limit of {} runs at once (--max-runs) is reached", self.max_runs);
        Problem::new(StatusCode::TOO_MANY_REQUESTS, why)
    }
}
