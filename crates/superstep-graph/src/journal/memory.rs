use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;
use superstep_core::{Payload, Result, async_trait};

use super::{Claim, EffectRecord, Entry, Event, RunRecord, RunSummary, Status, Store};

/// A [`Store`] that lasts as long as the process. Clones share their runs.
#[derive(Clone, Default)]
pub struct MemoryStore {
    runs: Arc<Mutex<IndexMap<String, Arc<Mutex<StoredRun>>>>>,
}

struct StoredRun {
    record: RunRecord,
    status: Status,
    claimed: bool,
    entries: Vec<Entry>,
    snapshots: BTreeMap<u64, Payload>,
    effects: HashMap<String, EffectRecord>,
}

struct MemoryClaim(Arc<Mutex<StoredRun>>);

impl MemoryStore {
    /// An empty store.
    pub fn new() -> Self {
        Self::default()
    }

    fn run(&self, id: &str) -> Result<Arc<Mutex<StoredRun>>> {
        self.runs.lock().get(id).cloned().ok_or_else(|| RunSummary::unknown(id))
    }
}

impl StoredRun {
    fn summary(&self) -> RunSummary {
        let RunRecord { id, graph, started_at, .. } = &self.record;
        let orphaned = self.status == Status::Running && !self.claimed;
        RunSummary {
            id: id.clone(),
            graph: graph.clone(),
            status: if orphaned { Status::Crashed } else { self.status },
            started_at: *started_at,
            updated_at: self.entries.last().map_or(*started_at, |entry| entry.at),
            last_seq: self.entries.last().map_or(0, |entry| entry.seq),
        }
    }
}

#[async_trait]
impl Store for MemoryStore {
    async fn create(&self, record: RunRecord) -> Result<Arc<dyn Claim>> {
        let mut runs = self.runs.lock();
        if runs.contains_key(&record.id) {
            return Err(RunSummary::taken(&record.id));
        }
        let id = record.id.clone();
        let run = Arc::new(Mutex::new(StoredRun {
            record,
            status: Status::Running,
            claimed: true,
            entries: Vec::new(),
            snapshots: BTreeMap::new(),
            effects: HashMap::new(),
        }));
        runs.insert(id, Arc::clone(&run));
        Ok(Arc::new(MemoryClaim(run)))
    }

    async fn claim(&self, id: &str) -> Result<Arc<dyn Claim>> {
        let run = self.run(id)?;
        if std::mem::replace(&mut run.lock().claimed, true) {
            return Err(RunSummary::busy(id));
        }
        Ok(Arc::new(MemoryClaim(run)))
    }

    async fn record(&self, id: &str) -> Result<RunRecord> {
        Ok(self.run(id)?.lock().record.clone())
    }

    async fn summary(&self, id: &str) -> Result<RunSummary> {
        Ok(self.run(id)?.lock().summary())
    }

    async fn runs(&self, offset: u64, limit: u64) -> Result<Vec<RunSummary>> {
        let runs = self.runs.lock();
        let page = runs.values().rev().skip(index(offset)).take(index(limit));
        Ok(page.map(|run| run.lock().summary()).collect())
    }

    async fn entries(&self, id: &str, after: u64, up_to: u64) -> Result<Vec<Entry>> {
        let run = self.run(id)?;
        let run = run.lock();
        Ok(run.entries.iter().take(index(up_to)).skip(index(after)).cloned().collect())
    }

    async fn snapshot(&self, id: &str, seq: u64) -> Result<Option<Payload>> {
        let run = self.run(id)?;
        let run = run.lock();
        Ok(run.snapshots.range(..=seq).next_back().map(|(_, snapshot)| snapshot.clone()))
    }
}

#[async_trait]
impl Claim for MemoryClaim {
    fn append(&self, entry: Entry) {
        let mut run = self.0.lock();
        run.status = entry.event.status().unwrap_or(run.status);
        if let Event::Effect(record) = &entry.event {
            run.effects.insert(record.key.clone(), record.clone());
        }
        run.entries.push(entry);
    }

    fn snapshot(&self, seq: u64, checkpoint: Payload) {
        self.0.lock().snapshots.insert(seq, checkpoint);
    }

    async fn sync(&self) -> Result<()> {
        Ok(())
    }

    async fn effect(&self, key: &str) -> Result<Option<EffectRecord>> {
        Ok(self.0.lock().effects.get(key).cloned())
    }
}

impl Drop for MemoryClaim {
    fn drop(&mut self) {
        self.0.lock().claimed = false;
    }
}

fn index(count: u64) -> usize {
    usize::try_from(count).unwrap_or(usize::MAX)
}
