//! Writes one live run's journal and keeps its checkpoint current.

use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use parking_lot::Mutex;
use serde_json::{Map, json};
use superstep_core::{Address, Error, ErrorKind, Json, Payload, Result, Value};

use super::{Checkpoint, Claim, Entry, Event};

/// A snapshot is due after this many entries, plus one for each `SNAPSHOT_BYTES_PER_ENTRY` of the
/// last snapshot. Larger snapshots come less often, so their total stays linear in the work done.
pub(super) const SNAPSHOT_ENTRIES: u64 = 1024;
const SNAPSHOT_BYTES_PER_ENTRY: u64 = 64;

/// What a watcher of a live run is told.
#[derive(Clone, Copy, Debug)]
pub enum Live<'a> {
    /// An entry was added to the journal.
    Entry(&'a Entry),
    /// Work gave a chunk of its stream. Chunks are not stored; `Finished` has their sum.
    Chunk {
        /// Which work.
        address: &'a Address,
        /// The chunk.
        chunk: &'a Value,
    },
}

impl Live<'_> {
    /// `{"event": NAME, …}`, with the event's own fields after its name: how programs are told it.
    pub fn line(self) -> Json {
        let Entry { seq, at, event } = match self {
            Self::Entry(entry) => entry,
            Self::Chunk { address, chunk } => {
                let (node, chunk) = (address.node_path(), chunk.payload().ok());
                return json!({ "event": "chunk", "node": node, "address": address, "chunk": chunk });
            }
        };
        let (name, fields) = match serde_json::to_value(event).unwrap_or_default() {
            Json::Object(tagged) => {
                let (name, fields) = tagged.into_iter().next().unwrap_or_default();
                (name.into(), fields)
            }
            name => (name, Json::Null),
        };
        let head = [("event", name), ("seq", json!(seq)), ("at", json!(at))];
        let mut line = Map::from_iter(head.map(|(key, value)| (key.to_owned(), value)));
        if let Json::Object(fields) = fields {
            line.extend(fields);
        }
        line.into()
    }
}

pub(crate) type Watcher = Arc<dyn Fn(Live<'_>) + Send + Sync>;

pub(crate) struct Recorder {
    journal: Mutex<Journal>,
    watcher: Option<Watcher>,
}

struct Journal {
    /// `None` once the run has ended, so that work which outlives it can write nothing.
    claim: Option<Arc<dyn Claim>>,
    checkpoint: Checkpoint,
    next_snapshot: u64,
}

impl Recorder {
    pub(crate) fn new(
        claim: Arc<dyn Claim>,
        checkpoint: Checkpoint,
        watcher: Option<Watcher>,
    ) -> Self {
        // Rounded, so that a run made of many short calls still reaches its snapshots.
        let next_snapshot = (checkpoint.seq + 1).next_multiple_of(SNAPSHOT_ENTRIES);
        Self {
            journal: Mutex::new(Journal { claim: Some(claim), checkpoint, next_snapshot }),
            watcher,
        }
    }

    pub(crate) fn write(&self, event: Event) -> Result<()> {
        self.write_if(|| true, event)
    }

    /// Asks `wanted` under the journal's lock, so nobody can read the checkpoint in between.
    pub(crate) fn write_if(&self, wanted: impl FnOnce() -> bool, event: Event) -> Result<()> {
        let mut journal = self.journal.lock();
        if !wanted() {
            return Err(ended());
        }
        // The watcher is told under the lock too, so it sees entries in order.
        journal.append(event, |entry| self.tell(Live::Entry(entry)))
    }

    /// Writes the event that ends a call. Nobody is told until it is safe and the run is free.
    pub(crate) async fn end_with(&self, event: Event) -> Result<()> {
        let mut written = None;
        self.journal.lock().append(event, |entry| written = Some(entry.clone()))?;
        self.claim()?.sync().await?;
        self.close();
        written.inspect(|entry| self.tell(Live::Entry(entry)));
        Ok(())
    }

    pub(crate) fn tell(&self, live: Live<'_>) {
        if let Some(watcher) = &self.watcher {
            watcher(live);
        }
    }

    pub(crate) fn read<T>(&self, look: impl FnOnce(&Checkpoint) -> T) -> T {
        look(&self.journal.lock().checkpoint)
    }

    pub(crate) fn claim(&self) -> Result<Arc<dyn Claim>> {
        self.journal.lock().claim.clone().ok_or_else(ended)
    }

    pub(crate) fn close(&self) {
        self.journal.lock().claim = None;
    }
}

impl Journal {
    fn append(&mut self, event: Event, tell: impl FnOnce(&Entry)) -> Result<()> {
        let claim = self.claim.as_ref().ok_or_else(ended)?;
        let entry = Entry { seq: self.checkpoint.seq + 1, at: now(), event };
        if let Err(error) = self.checkpoint.apply(&entry) {
            // The checkpoint is now half changed, so nothing more may be written from it.
            self.claim = None;
            return Err(error.with_kind(ErrorKind::Store));
        }
        tell(&entry);
        claim.append(entry);
        let seq = self.checkpoint.seq;
        if seq >= self.next_snapshot {
            let snapshot = Payload::of(&self.checkpoint)?;
            self.next_snapshot = snapshot_after(seq, &snapshot);
            claim.snapshot(seq, snapshot);
        }
        Ok(())
    }
}

/// When the snapshot after this one is due.
pub(super) fn snapshot_after(seq: u64, snapshot: &Payload) -> u64 {
    seq + SNAPSHOT_ENTRIES + snapshot.size() as u64 / SNAPSHOT_BYTES_PER_ENTRY
}

fn ended() -> Error {
    Error::new(ErrorKind::Cancelled, "the run has ended")
}

/// Microseconds since the Unix epoch.
pub(crate) fn now() -> u64 {
    let elapsed = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    u64::try_from(elapsed.as_micros()).unwrap_or(u64::MAX)
}
