//! Commits that must wait for a stream to end, so that the scheduler need not.

use futures::FutureExt;
use futures::future::{BoxFuture, Shared, join_all};
use superstep_core::{Error, Result};
use tokio_util::task::AbortOnDropHandle;

use super::control::cancelled;
use super::session::Run;
use crate::flow::catching_async;

/// A commit in progress on its own task. It is given up when the last clone is dropped.
#[derive(Clone)]
pub(super) struct Gate(Shared<BoxFuture<'static, Result<()>>>);

impl Gate {
    pub(super) fn spawn(
        run: &Run,
        commit: impl Future<Output = Result<()>> + Send + 'static,
    ) -> Self {
        let tasks = run.tasks();
        let commit = tasks.ended.clone().run_until_cancelled_owned(catching_async(commit));
        let task = AbortOnDropHandle::new(tasks.tracker.spawn(commit));
        Self(
            task.map(|joined| joined.ok().flatten().unwrap_or_else(|| Err(cancelled())))
                .boxed()
                .shared(),
        )
    }

    pub(super) async fn passed(self) -> Result<()> {
        self.0.await
    }

    /// The result, if the commit is over.
    pub(super) fn peek(&self) -> Option<Result<()>> {
        self.0.clone().now_or_never()
    }

    /// Waits for all of them, even after one fails, so that what can be kept is.
    pub(super) async fn all(gates: impl IntoIterator<Item = Self>) -> Result<()> {
        let results = join_all(gates.into_iter().map(Self::passed)).await;
        Error::combine(results.into_iter().filter_map(Result::err)).map_or(Ok(()), Err)
    }
}
