use std::sync::Arc;

use superstep_core::{Address, Error, ErrorKind, Payload, Result, async_trait};

use super::{
    Archive, Checkpoint, EffectRecord, Entry, Event, Prune, RunPage, RunQuery, RunRecord,
    RunSummary, Status, Turn, now,
};

/// Keeps runs: their journals, snapshots of their checkpoints, and their effect ledgers.
///
/// An unknown run is an error of kind [`Refused`](superstep_core::ErrorKind::Refused).
#[async_trait]
pub trait Store: Send + Sync + 'static {
    /// Adds a run and claims it. An id or a turn that is taken is refused.
    async fn create(&self, record: RunRecord) -> Result<Arc<dyn Claim>> {
        self.restore(Archive { record, entries: Vec::new(), ledger: Vec::new() }).await
    }

    /// As [`create`](Self::create), for a run that has a past: all of it is stored, or none.
    /// Its entries change neither its record nor the ledger, and lines that the ledger has stay.
    async fn restore(&self, archive: Archive) -> Result<Arc<dyn Claim>>;

    /// Takes the sole right to append to a run, changing nothing stored.
    /// It is refused while another claim lives; a dead process's claim is free at once.
    /// It is also refused for a turn that is not its thread's last.
    async fn claim(&self, id: &str) -> Result<Arc<dyn Claim>>;

    /// What a run was started with.
    async fn record(&self, id: &str) -> Result<RunRecord>;

    /// How a run stands.
    async fn summary(&self, id: &str) -> Result<RunSummary>;

    /// Up to `limit` runs, newest first, after skipping `offset`.
    async fn runs(&self, offset: u64, limit: u64) -> Result<Vec<RunSummary>> {
        Ok(self.find(&RunQuery { offset, limit: Some(limit), ..RunQuery::default() }).await?.runs)
    }

    /// The runs that match, newest first.
    async fn find(&self, query: &RunQuery) -> Result<RunPage>;

    /// The names of the graphs that have runs, sorted.
    async fn graph_names(&self) -> Result<Vec<String>>;

    /// A thread's turns, in order.
    async fn turns(&self, thread: &str) -> Result<Vec<(RunSummary, Turn)>>;

    /// The last turn of each thread whose last run is of the graph with this name, newest first.
    async fn threads(&self, graph: &str, limit: u64) -> Result<Vec<(RunSummary, Turn)>>;

    /// The current lines of the ledger that a run shares with its family.
    async fn ledger(&self, id: &str) -> Result<Vec<EffectRecord>>;

    /// Notes, with no claim, that a run should be cancelled. It is for whoever runs it to look.
    async fn request_cancel(&self, id: &str) -> Result<()>;

    /// Whether that has been noted.
    async fn is_cancel_requested(&self, id: &str) -> Result<bool>;

    /// Removes these runs, or none if one is running, is waiting, or has later turns that would stay.
    /// A ledger goes with its last run.
    async fn delete(&self, ids: &[String]) -> Result<()>;

    /// Removes old runs that have completed or failed, and gives their ids.
    async fn prune(&self, rule: &Prune) -> Result<Vec<String>> {
        let ids = rule.choose(self).await?;
        if !rule.dry_run {
            self.delete(&ids).await?;
        }
        Ok(ids)
    }

    /// The last barrier of a graph's first `step` supersteps; `None` if it has done fewer.
    async fn step_seq(&self, id: &str, graph: &Address, step: u32) -> Result<Option<u64>>;

    /// The run as it stood when a graph had done `step` supersteps.
    async fn checkpoint_after(&self, id: &str, graph: &Address, step: u32) -> Result<Checkpoint> {
        let seq = self.step_seq(id, graph, step).await?;
        self.checkpoint(id, seq.ok_or_else(|| no_step(id, graph, step))?).await
    }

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
            checkpoint.follow(&entry)?;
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

pub(super) fn no_step(id: &str, graph: &Address, step: u32) -> Error {
    let inside = if graph.is_root() { String::new() } else { format!(" inside `{graph}`") };
    Error::refused(format!("run `{id}` has no step {step}{inside}"))
}

/// Stops a waiting run, as if it had been cancelled. It can then be deleted, or still be resumed.
pub async fn abandon(store: &dyn Store, id: &str) -> Result<()> {
    let error = Error::new(ErrorKind::Cancelled, "it was abandoned");
    append_to(store, id, &*store.claim(id).await?, Event::Stopped { error }).await
}

/// Adds one event to a run that the caller has claimed and is not running, and waits for the disk.
pub async fn append_to(store: &dyn Store, id: &str, claim: &dyn Claim, event: Event) -> Result<()> {
    let run = store.summary(id).await?;
    if run.status == Status::Completed {
        return Err(RunSummary::completed(id));
    }
    claim.append(Entry { seq: run.last_seq + 1, at: now(), event });
    claim.sync().await
}

/// The last event that `pick` takes. The journal is read from its end, in growing pieces.
pub async fn latest<T>(
    store: &dyn Store,
    run: &RunSummary,
    mut pick: impl FnMut(&Event) -> Option<T>,
) -> Result<Option<T>> {
    let (mut up_to, mut size) = (run.last_seq, 1);
    while up_to > 0 {
        let after = up_to.saturating_sub(size);
        let entries = store.entries(&run.id, after, up_to).await?;
        if let Some(found) = entries.iter().rev().find_map(|entry| pick(&entry.event)) {
            return Ok(Some(found));
        }
        (up_to, size) = (after, size * 4);
    }
    Ok(None)
}
