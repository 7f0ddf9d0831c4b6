//! Lists runs without folding their journals.

use std::collections::HashMap;

use superstep_graph::Store;
use superstep_graph::journal::{self, Event, Status};

use super::pinned::Pinned;
use super::{RunStatus, RunSummary, Runs, milliseconds};
use crate::Failure;

/// The last listing. The window lists often, and a run that has not moved need not be read again.
#[derive(Default)]
pub(super) struct Known(HashMap<String, (journal::RunSummary, RunSummary)>);

impl Runs {
    /// Up to `limit` runs, newest first.
    pub async fn list(&self, limit: u64) -> Result<Vec<RunSummary>, Failure> {
        let Some(store) = self.existing()? else { return Ok(Vec::new()) };
        let mut before = std::mem::take(&mut self.known.lock().0);
        let (mut known, mut list) = (HashMap::new(), Vec::new());
        for stored in store.runs(0, limit).await? {
            let summary = match before.remove(&stored.id) {
                Some((earlier, summary)) if earlier == stored => summary,
                _ => summarise(&*store, &stored).await?,
            };
            list.push(summary.clone());
            known.insert(stored.id.clone(), (stored, summary));
        }
        self.known.lock().0 = known;
        Ok(list)
    }
}

async fn summarise(store: &dyn Store, run: &journal::RunSummary) -> Result<RunSummary, Failure> {
    let status = match run.status {
        Status::Running => RunStatus::Running,
        Status::Crashed => RunStatus::Crashed,
        Status::Completed => RunStatus::Completed,
        Status::Interrupted | Status::Failed => {
            let why = latest(store, run, RunStatus::after).await?;
            why.unwrap_or(RunStatus::Failed)
        }
    };
    Ok(RunSummary {
        id: run.id.clone(),
        graph: run.graph.clone(),
        file: Pinned::file_of(&store.record(&run.id).await?),
        status,
        started_at: milliseconds(run.started_at),
        updated_at: milliseconds(run.updated_at),
    })
}

/// The last event that `pick` takes. The journal is read from its end, in growing pieces.
pub(super) async fn latest<T>(
    store: &dyn Store,
    run: &journal::RunSummary,
    pick: impl Fn(&Event) -> Option<T>,
) -> Result<Option<T>, Failure> {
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
