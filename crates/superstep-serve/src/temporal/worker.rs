//! A process that runs whatever its task queue gives it.

// The macros make items of their own from these, and want them public.
#![allow(unreachable_pub)]

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use superstep_core::{Error, ErrorKind, Result};
use superstep_graph::journal::Claim;
use superstep_graph::{Resume, Store};
use superstep_store::PostgresStore;
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};
use temporalio_sdk::{ApplicationFailure, Runtime, WorkerOptions};
use tokio_util::sync::CancellationToken;

use super::workflow::RunWorkflow;
use super::{Temporal, failed};
use crate::Catalog;
use crate::running::{Claimed, RunView, State, mark_cancelled};

/// A cancellation reaches a worker in the reply to a heartbeat.
const HEARTBEAT: Duration = Duration::from_secs(1);
const WORKFLOW_SLOTS: usize = 100;

/// Runs a catalog's graphs for the servers that use the same task queue and store.
pub struct Worker {
    /// Where it gets work.
    pub temporal: Temporal,
    /// What it can run. Its store must be `store`.
    pub catalog: Arc<dyn Catalog>,
    /// The journal.
    pub store: PostgresStore,
    /// The most runs that it has at once.
    pub max_runs: u32,
    /// How long running nodes may take to finish at shutdown, before they are dropped to run again.
    pub grace: Duration,
}

impl Worker {
    /// Works until `stop` is ready, then pauses its runs for other workers to continue.
    pub async fn run(self, stop: impl Future<Output = ()>) -> Result<()> {
        let Self { temporal, catalog, store, max_runs, grace } = self;
        let stopping = CancellationToken::new();
        let slots = TunerHolder::builder()
            .workflow_task_slot_supplier(FixedSizeSlotSupplier::new(WORKFLOW_SLOTS))
            .activity_task_slot_supplier(FixedSizeSlotSupplier::new(max_runs as usize))
            .local_activity_task_slot_supplier(FixedSizeSlotSupplier::new(1))
            .nexus_task_slot_supplier(FixedSizeSlotSupplier::new(1));
        let options = WorkerOptions::new(temporal.queue)
            .register_workflow::<RunWorkflow>()
            .map_err(failed)?
            .register_activities(Activities { catalog, store, grace, stopping: stopping.clone() })
            .tuner(slots.build())
            .max_heartbeat_throttle_interval(HEARTBEAT)
            .build();
        let runtime = Runtime::from_current_tokio(Default::default()).map_err(failed)?;
        let worker = temporalio_sdk::Worker::new(&runtime, temporal.client, options);
        let mut worker = worker.map_err(failed)?;
        let shut_down = worker.shutdown_handle();
        let mut working = pin!(worker.run());
        tokio::select! {
            ended = &mut working => return ended.map_err(failed),
            () = stop => stopping.cancel(),
        }
        shut_down();
        working.await.map_err(failed)
    }
}

pub struct Activities {
    catalog: Arc<dyn Catalog>,
    store: PostgresStore,
    grace: Duration,
    stopping: CancellationToken,
}

#[activities]
impl Activities {
    /// Takes a run as far as it goes, and says whether it then waits to be resumed.
    #[activity(name = "superstep_advance")]
    pub async fn advance(
        self: Arc<Self>,
        ctx: ActivityContext,
        run: String,
    ) -> std::result::Result<bool, ActivityError> {
        match beating(&ctx, &run, self.go_on(&ctx, &run)).await? {
            State::Waiting | State::Paused => Ok(true),
            State::Completed | State::Failed | State::Cancelled => Ok(false),
            State::Queued | State::Running if ctx.is_cancelled() => Err(ActivityError::cancelled()),
            State::Queued | State::Running => Err(retry(&Error::msg("the worker let the run go"))),
        }
    }

    /// Records that a run was cancelled.
    #[activity(name = "superstep_cancel")]
    pub async fn cancel(
        self: Arc<Self>,
        ctx: ActivityContext,
        run: String,
    ) -> std::result::Result<(), ActivityError> {
        let cancel = async {
            match self.claim(&ctx, &run).await? {
                Some(claim) => mark_cancelled(&self.store, &run, &*claim).await,
                None => Ok(()),
            }
        };
        beating(&ctx, &run, cancel).await
    }
}

impl Activities {
    async fn go_on(&self, ctx: &ActivityContext, id: &str) -> Result<State> {
        let Some(claim) = self.claim(ctx, id).await? else { return Ok(State::Cancelled) };
        // Under this claim a run that is due shows as running. Any other is as somebody left it.
        let status = RunView::read(&self.store, id).await?.status;
        if !status.is_under_way() {
            return Ok(status);
        }
        let stop = async {
            tokio::select! {
                () = ctx.cancelled() => Duration::ZERO,
                () = self.stopping.cancelled() => self.grace,
            }
        };
        let call = self.catalog.call(id).await?;
        let run = Claimed { store: &self.store, id, claim };
        match run.advance(call, Resume::new(), stop).await {
            Err(error) if matches!(error.kind(), ErrorKind::Store | ErrorKind::Refused) => {
                Err(error)
            }
            // The journal has the last word, as a worker that was replaced could not write to it.
            _ => Ok(RunView::read(&self.store, id).await?.status),
        }
    }

    /// `None` if the run can never go on: it was deleted, or its thread has moved on.
    async fn claim(&self, ctx: &ActivityContext, id: &str) -> Result<Option<Arc<dyn Claim>>> {
        if ctx.info().attempt == 1 {
            return self.store.claim(id).await.map(Some);
        }
        // Temporal has given up on the last attempt, whose worker may be frozen and not dead.
        match self.store.take_over(id).await {
            Err(error) if error.kind() == ErrorKind::Refused => Ok(None),
            claim => claim.map(Some),
        }
    }
}

/// Tells Temporal that this worker lives for as long as `work` takes.
async fn beating<T>(
    ctx: &ActivityContext,
    run: &str,
    work: impl Future<Output = Result<T>>,
) -> std::result::Result<T, ActivityError> {
    let mut work = pin!(work);
    loop {
        match tokio::time::timeout(HEARTBEAT, &mut work).await {
            Ok(Ok(result)) => return Ok(result),
            Ok(Err(error)) => {
                tracing::warn!(run, %error, "the run is left to its next attempt");
                return Err(retry(&error));
            }
            Err(_) => ctx.record_heartbeat(()).await?,
        }
    }
}

fn retry(error: &Error) -> ActivityError {
    ActivityError::Application(Box::new(ApplicationFailure::new(std::io::Error::other(
        error.to_string(),
    ))))
}
