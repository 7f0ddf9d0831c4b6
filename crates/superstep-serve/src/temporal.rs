//! Runs on many machines. Temporal has one workflow for each run, and is told nothing but its id:
//! inputs, answers and results stay in the journal.

mod worker;
mod workflow;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use superstep_core::{Error, ErrorKind, Payload, Result, async_trait};
use superstep_graph::Resume;
use superstep_graph::journal::{Claim, Event, RunQuery, Standing, Status, append_to};
use temporalio_client::envconfig::LoadClientConfigProfileOptions;
use temporalio_client::errors::WorkflowInteractionError;
use temporalio_client::{
    Client, ClientOptions, Connection, WorkflowCancelOptions, WorkflowStartOptions,
};

pub use self::worker::Worker;
use self::workflow::{RunWorkflow, Ticket};
use crate::running::{Executor, Job, is_served, served_note};
use crate::{Catalog, Server};

/// A task queue on a Temporal server.
#[derive(Clone)]
pub struct Temporal {
    client: Client,
    queue: String,
}

impl Temporal {
    /// Connects as Temporal's own tools do: by `TEMPORAL_ADDRESS`, `TEMPORAL_NAMESPACE`,
    /// `TEMPORAL_API_KEY` and the like, or `temporal.toml`, and else to `localhost:7233`.
    pub async fn connect(queue: impl Into<String>) -> Result<Self> {
        let settings = ClientOptions::load_from_config(LoadClientConfigProfileOptions::default());
        let (connection, options) =
            settings.map_err(|error| Error::refused(format!("Temporal's settings: {error}")))?;
        let target = connection.target.origin().ascii_serialization();
        let connection = Connection::connect(connection).await;
        let connection = connection.map_err(|error| failed(error).context(target))?;
        Ok(Self { client: Client::new(connection, options).map_err(failed)?, queue: queue.into() })
    }

    fn workflow_id(&self, run: &str) -> String {
        format!("{}/{run}", self.queue)
    }
}

impl Server {
    /// Hands every run to the [`Worker`]s of a task queue, which share this server's store.
    /// A worker that is silent for `patience` has its runs given to another.
    #[must_use]
    pub fn on_workers(mut self, temporal: Temporal, patience: Duration) -> Self {
        let catalog = Arc::clone(self.catalog());
        self.executor =
            Arc::new(Dispatcher { temporal, catalog, patience, has_missed: false.into() });
        self
    }
}

struct Dispatcher {
    temporal: Temporal,
    catalog: Arc<dyn Catalog>,
    patience: Duration,
    /// Whether a run may be due of which Temporal has not heard.
    has_missed: AtomicBool,
}

impl Dispatcher {
    /// Stores the answers, and leaves the run opened and unclaimed.
    async fn make_due(&self, id: &str, claim: Arc<dyn Claim>, resume: Resume) -> Result<()> {
        self.catalog.call(id).await?.claimed(Arc::clone(&claim)).amend(resume).await?;
        let store = &**self.catalog.store();
        let run = store.summary(id).await?;
        if run.status != Status::Running || !is_served(store, &run).await? {
            let opened = Event::Opened { note: Some(Payload::of(&served_note())?) };
            append_to(store, id, &*claim, opened).await?;
        }
        drop(claim);
        // A store answers only once this process's dropped claims are free for the others.
        store.summary(id).await.map(drop)
    }

    async fn wake(&self, id: &str) -> Result<()> {
        let Temporal { client, queue } = &self.temporal;
        let options = WorkflowStartOptions::new(queue, self.temporal.workflow_id(id)).build();
        let ticket = Ticket { run: id.to_owned(), patience: self.patience };
        let (run, wake) = (RunWorkflow::run, RunWorkflow::wake);
        let started = client.signal_with_start_workflow(run, ticket, wake, (), options).await;
        started.map(drop).map_err(failed)
    }
}

#[async_trait]
impl Executor for Dispatcher {
    async fn accept(&self, Job { id, claim, resume, slot: _slot }: Job) -> Result<()> {
        self.make_due(&id, claim, resume).await.inspect_err(|error| {
            self.has_missed.fetch_or(error.kind() != ErrorKind::Refused, Ordering::SeqCst);
        })?;
        // The run will go on either way, and a caller who was told otherwise would start another.
        if let Err(error) = self.wake(&id).await {
            tracing::warn!(run = id, %error, "the run stays queued until Temporal answers");
            self.has_missed.store(true, Ordering::SeqCst);
        }
        Ok(())
    }

    fn may_have_missed_runs(&self) -> bool {
        self.has_missed.swap(false, Ordering::SeqCst)
    }

    async fn cancel(&self, id: &str) -> Result<()> {
        let client = &self.temporal.client;
        let workflow = client.get_workflow_handle::<RunWorkflow>(self.temporal.workflow_id(id));
        match workflow.cancel(WorkflowCancelOptions::default()).await {
            Err(WorkflowInteractionError::NotFound(_)) => Ok(()),
            asked => asked.map_err(failed),
        }
    }

    async fn backlog(&self) -> Result<u64> {
        let standings = vec![Standing::Running, Standing::Crashed];
        let unfinished = RunQuery { standings, limit: Some(0), ..RunQuery::default() };
        Ok(self.catalog.store().find(&unfinished).await?.total)
    }
}

fn failed(error: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::from(error).with_kind(ErrorKind::Connection).context("Temporal")
}
