use std::sync::Arc;

use serde::{Deserialize, Serialize};
use superstep_core::{Error, Payload, Result, async_trait};

use super::{Checkpoint, EffectRecord, Entry};

/// Keeps runs: their journals, snapshots of their checkpoints, and their effect ledgers.
///
/// An unknown run is an error of kind [`Refused`](superstep_core::ErrorKind::Refused).
#[async_trait]
pub trait Store: Send + Sync + 'static {
    /// Adds a run and claims it. An id that is taken is refused.
    async fn create(&self, record: RunRecord) -> Result<Arc<dyn Claim>>;

    /// Takes the sole right to append to a run, changing nothing stored.
    /// It is refused while another claim lives; a dead process's claim is free at once.
    async fn claim(&self, id: &str) -> Result<Arc<dyn Claim>>;

    /// What a run was started with.
    async fn record(&self, id: &str) -> Result<RunRecord>;

    /// How a run stands.
    async fn summary(&self, id: &str) -> Result<RunSummary>;

    /// Up to `limit` runs, newest first, after skipping `offset`.
    async fn runs(&self, offset: u64, limit: u64) -> Result<Vec<RunSummary>>;

    /// The entries whose `seq` is above `after` and at most `up_to`.
    async fn entries(&self, id: &str, after: u64, up_to: u64) -> Result<Vec<Entry>>;

    /// The latest snapshot taken at or before `seq`.
    async fn snapshot(&self, id: &str, seq: u64) -> Result<Option<Payload>>;

    /// The run as it stood after entry `seq`; `u64::MAX` gives the present.
    async fn checkpoint(&self, id: &str, seq: u64) -> Result<Checkpoint> {
        let snapshot = self.snapshot(id, seq).await?;
        let mut checkpoint: Checkpoint =
            snapshot.map(|snapshot| snapshot.parse()).transpose()?.unwrap_or_default();
        for entry in self.entries(id, checkpoint.seq, seq).await? {
            checkpoint.apply(&entry)?;
        }
        Ok(checkpoint)
    }
}

/// The sole right to append to one run. Dropping it gives that up.
#[async_trait]
pub trait Claim: Send + Sync + 'static {
    /// Queues an entry. After a failure nothing more is written, and `sync` reports it.
    fn append(&self, entry: Entry);

    /// Queues a snapshot of the checkpoint after entry `seq`.
    fn snapshot(&self, seq: u64, checkpoint: Payload);

    /// Waits until everything queued would survive a power cut.
    async fn sync(&self) -> Result<()>;

    /// Lets the writer catch up if it is far behind, and reports a write that failed.
    async fn keep_up(&self) -> Result<()> {
        Ok(())
    }

    /// The latest synced [`Event::Effect`](super::Event::Effect) with this key in the run's ledger.
    async fn effect(&self, key: &str) -> Result<Option<EffectRecord>>;
}

/// What a run was started with. It never changes.
#[derive(Clone, Debug)]
pub struct RunRecord {
    /// The run's id.
    pub id: String,
    /// The root graph's name.
    pub graph: String,
    /// When it started, in microseconds since the Unix epoch.
    pub started_at: u64,
    /// Names its ledger. Idempotency keys derive from this random value.
    pub ledger: String,
    /// The graph's [`Shape`](crate::Shape).
    pub shape: Payload,
    /// Whatever the caller needs to build the graph again, such as its files.
    pub definition: Option<Payload>,
    /// Its input, unless that was a stream.
    pub input: Option<Payload>,
}

/// How a run stands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunSummary {
    /// The run's id.
    pub id: String,
    /// The root graph's name.
    pub graph: String,
    /// Its status.
    pub status: Status,
    /// When it started, in microseconds since the Unix epoch.
    pub started_at: u64,
    /// When its last entry was written.
    pub updated_at: u64,
    /// The `seq` of its last entry.
    pub last_seq: u64,
}

/// Where a run is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// A live process is running it.
    Running,
    /// The process running it went away. It can be resumed.
    Crashed,
    /// It is waiting at an interrupt or a pause.
    Interrupted,
    /// It failed or was cancelled. It can be resumed.
    Failed,
    /// It is over.
    Completed,
}

impl RunSummary {
    /// The refusal for an id that no run has.
    pub fn unknown(id: &str) -> Error {
        Error::refused(format!("there is no run `{id}`"))
    }

    /// The refusal for an id that a run already has.
    pub fn taken(id: &str) -> Error {
        Error::refused(format!("a run `{id}` already exists; resume it or choose another id"))
    }

    /// The refusal for a run that is claimed.
    pub fn busy(id: &str) -> Error {
        Error::refused(format!("run `{id}` is already running; wait for it to stop or pause"))
    }
}
