use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;
use superstep_core::{Address, Error, ErrorKind, Payload, Result, async_trait};

use super::{
    Archive, Claim, EffectRecord, Entry, Event, RunPage, RunQuery, RunRecord, RunSummary, Store,
    Turn,
};

/// A [`Store`] that lasts as long as the process. Clones share their runs.
#[derive(Clone, Default)]
pub struct MemoryStore(Arc<Mutex<Contents>>);

#[derive(Default)]
struct Contents {
    runs: IndexMap<String, Arc<Mutex<StoredRun>>>,
    ledgers: HashMap<String, Ledger>,
}

type Ledger = Arc<Mutex<IndexMap<String, EffectRecord>>>;

struct StoredRun {
    record: RunRecord,
    summary: RunSummary,
    claimed: bool,
    is_cancel_requested: bool,
    /// Why its claim can write no more.
    failure: Option<Error>,
    entries: Vec<Entry>,
    snapshots: BTreeMap<u64, Payload>,
    ledger: Ledger,
}

struct MemoryClaim(Arc<Mutex<StoredRun>>);

impl MemoryStore {
    /// An empty store.
    pub fn new() -> Self {
        Self::default()
    }

    fn read<T>(&self, id: &str, look: impl FnOnce(&StoredRun) -> T) -> Result<T> {
        let run = Arc::clone(self.0.lock().run(id)?);
        Ok(look(&run.lock()))
    }
}

impl Contents {
    fn run(&self, id: &str) -> Result<&Arc<Mutex<StoredRun>>> {
        self.runs.get(id).ok_or_else(|| RunSummary::unknown(id))
    }

    /// Every turn of every thread, oldest first.
    fn turns(&self) -> impl DoubleEndedIterator<Item = (RunSummary, Turn)> {
        self.runs.values().filter_map(|run| {
            let run = run.lock();
            run.record.turn.clone().map(|turn| (run.summary(), turn))
        })
    }

    fn is_overtaken(&self, turn: &Turn) -> bool {
        self.turns().any(|(_, other)| other.thread == turn.thread && other.number > turn.number)
    }
}

impl StoredRun {
    fn summary(&self) -> RunSummary {
        if self.claimed { self.summary.clone() } else { self.summary.clone().orphaned() }
    }

    fn push(&mut self, entry: Entry) {
        let summary = &mut self.summary;
        summary.status = entry.event.status().unwrap_or(summary.status);
        summary.standing = entry.event.standing().unwrap_or(summary.standing);
        (summary.last_seq, summary.updated_at) = (entry.seq, entry.at);
        self.entries.push(entry);
    }

    fn append(&mut self, entry: Entry) -> Result<()> {
        match &entry.event {
            Event::Effect(record) => {
                let mut ledger = self.ledger.lock();
                if ledger.get(&record.key).map_or(Ok(true), |earlier| record.replaces(earlier))? {
                    ledger.insert(record.key.clone(), record.clone());
                }
            }
            Event::Redefined { shape, definition } => {
                (self.record.shape, self.record.definition) = (shape.clone(), definition.clone());
            }
            _ => {}
        }
        self.push(entry);
        Ok(())
    }

    fn has_words(&self, words: &[String]) -> bool {
        words.iter().all(|word| {
            let outcome = self.entries.iter().rev().find_map(|entry| entry.event.search_text());
            self.record.search_text().contains(word) || outcome.is_some_and(|it| it.contains(word))
        })
    }
}

#[async_trait]
impl Store for MemoryStore {
    async fn restore(&self, archive: Archive) -> Result<Arc<dyn Claim>> {
        let snapshots = archive.snapshots()?.into_iter().collect();
        let Archive { record, entries, ledger: lines } = archive;
        let mut contents = self.0.lock();
        if contents.runs.contains_key(&record.id) {
            return Err(RunSummary::taken(&record.id));
        }
        if let Some(turn) = &record.turn
            && contents.turns().any(|(_, it)| it.thread == turn.thread && it.number == turn.number)
        {
            return Err(turn.taken());
        }
        let ledger = Arc::clone(contents.ledgers.entry(record.ledger.clone()).or_default());
        for line in lines {
            ledger.lock().entry(line.key.clone()).or_insert(line);
        }
        let (id, summary) = (record.id.clone(), RunSummary::new(&record));
        let mut run = StoredRun {
            record,
            summary,
            claimed: true,
            is_cancel_requested: false,
            failure: None,
            entries: Vec::new(),
            snapshots,
            ledger,
        };
        entries.into_iter().for_each(|entry| run.push(entry));
        let run = Arc::new(Mutex::new(run));
        contents.runs.insert(id, Arc::clone(&run));
        Ok(Arc::new(MemoryClaim(run)))
    }

    async fn claim(&self, id: &str) -> Result<Arc<dyn Claim>> {
        let contents = self.0.lock();
        let run = contents.run(id)?;
        let turn = run.lock().record.turn.clone();
        if let Some(turn) = turn.filter(|turn| contents.is_overtaken(turn)) {
            return Err(RunSummary::overtaken(id, &turn.thread));
        }
        if std::mem::replace(&mut run.lock().claimed, true) {
            return Err(RunSummary::busy(id));
        }
        Ok(Arc::new(MemoryClaim(Arc::clone(run))))
    }

    async fn record(&self, id: &str) -> Result<RunRecord> {
        self.read(id, |run| run.record.clone())
    }

    async fn summary(&self, id: &str) -> Result<RunSummary> {
        self.read(id, StoredRun::summary)
    }

    async fn find(&self, query: &RunQuery) -> Result<RunPage> {
        let (contents, words) = (self.0.lock(), query.words());
        let matching = contents.runs.values().rev().filter_map(|run| {
            let run = run.lock();
            Some(run.summary()).filter(|summary| query.admits(summary) && run.has_words(&words))
        });
        let matching: Vec<RunSummary> = matching.collect();
        let (total, limit) = (matching.len() as u64, query.limit.map_or(usize::MAX, index));
        Ok(RunPage {
            runs: matching.into_iter().skip(index(query.offset)).take(limit).collect(),
            total,
        })
    }

    async fn graph_names(&self) -> Result<Vec<String>> {
        let names: BTreeSet<_> =
            self.0.lock().runs.values().map(|run| run.lock().record.graph.clone()).collect();
        Ok(names.into_iter().collect())
    }

    async fn turns(&self, thread: &str) -> Result<Vec<(RunSummary, Turn)>> {
        let mut turns: Vec<_> =
            self.0.lock().turns().filter(|(_, it)| it.thread == thread).collect();
        turns.sort_by_key(|(_, turn)| turn.number);
        Ok(turns)
    }

    async fn threads(&self, graph: &str, limit: u64) -> Result<Vec<(RunSummary, Turn)>> {
        let contents = self.0.lock();
        let last = contents
            .turns()
            .rev()
            .filter(|(run, turn)| run.graph == graph && !contents.is_overtaken(turn));
        Ok(last.take(index(limit)).collect())
    }

    async fn ledger(&self, id: &str) -> Result<Vec<EffectRecord>> {
        self.read(id, |run| run.ledger.lock().values().cloned().collect())
    }

    async fn request_cancel(&self, id: &str) -> Result<()> {
        self.0.lock().run(id).map(|run| run.lock().is_cancel_requested = true)
    }

    async fn is_cancel_requested(&self, id: &str) -> Result<bool> {
        self.read(id, |run| run.is_cancel_requested)
    }

    async fn delete(&self, ids: &[String]) -> Result<()> {
        let mut contents = self.0.lock();
        for id in ids {
            let run = contents.run(id)?.lock();
            if run.claimed {
                return Err(RunSummary::busy(id));
            }
            run.summary.check_deletable()?;
        }
        let ids: HashSet<&String> = ids.iter().collect();
        let (going, staying): (Vec<_>, Vec<_>) =
            contents.turns().partition(|(run, _)| ids.contains(&run.id));
        for (run, turn) in going {
            if staying.iter().any(|(_, it)| it.thread == turn.thread && it.number > turn.number) {
                return Err(RunSummary::built_on(&run.id, &turn.thread));
            }
        }
        contents.runs.retain(|id, _| !ids.contains(id));
        contents.ledgers.retain(|_, ledger| Arc::strong_count(ledger) > 1);
        Ok(())
    }

    async fn step_seq(&self, id: &str, graph: &Address, step: u32) -> Result<Option<u64>> {
        self.read(id, |run| {
            let mut barriers = run.entries.iter().rev().filter_map(|entry| match &entry.event {
                Event::Settled { address, step, .. } if address == graph => {
                    Some((*step, entry.seq))
                }
                _ => None,
            });
            barriers.clone().find(|(done, _)| *done >= step)?;
            barriers.find(|(done, _)| *done <= step).map(|(_, seq)| seq)
        })
    }

    async fn entries(&self, id: &str, after: u64, up_to: u64) -> Result<Vec<Entry>> {
        self.read(id, |run| {
            run.entries.iter().take(index(up_to)).skip(index(after)).cloned().collect()
        })
    }

    async fn snapshot(&self, id: &str, seq: u64) -> Result<Option<Payload>> {
        self.read(id, |run| run.snapshots.range(..=seq).next_back().map(|(_, it)| it.clone()))
    }
}

#[async_trait]
impl Claim for MemoryClaim {
    fn append(&self, entry: Entry) {
        let mut run = self.0.lock();
        if run.failure.is_none() {
            run.failure = run.append(entry).err().map(|error| error.with_kind(ErrorKind::Store));
        }
    }

    fn snapshot(&self, seq: u64, checkpoint: Payload) {
        let mut run = self.0.lock();
        if run.failure.is_none() {
            run.snapshots.insert(seq, checkpoint);
        }
    }

    async fn sync(&self) -> Result<()> {
        self.0.lock().failure.clone().map_or(Ok(()), Err)
    }

    async fn effect(&self, key: &str) -> Result<Option<EffectRecord>> {
        Ok(self.0.lock().ledger.lock().get(key).cloned())
    }
}

impl Drop for MemoryClaim {
    fn drop(&mut self) {
        let mut run = self.0.lock();
        (run.claimed, run.failure) = (false, None);
    }
}

fn index(count: u64) -> usize {
    usize::try_from(count).unwrap_or(usize::MAX)
}
