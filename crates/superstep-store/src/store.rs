use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, mpsc};
use std::thread::JoinHandle;

use parking_lot::Mutex;
use rusqlite::Connection;
use superstep_core::{Address, Error, Payload, Result, async_trait};
use superstep_graph::journal::{
    Archive, Claim, EffectRecord, Entry, RunPage, RunQuery, RunRecord, RunSummary, Status, Store,
    Turn,
};
use tokio::sync::oneshot;

use crate::locks::{Locks, RunLock};
use crate::place::Place;
use crate::read::{self, Identity};
use crate::trouble::explain;
use crate::writer::{Command, Owner, Write};
use crate::{find, ledger, remove, schema, writer};

/// A run waits for the disk once this many of its writes are queued.
const MAX_QUEUED: usize = 16_384;

/// A [`Store`] in one SQLite file, which several processes may use at once. Clones share it.
#[derive(Clone)]
pub struct SqliteStore(Arc<Shared>);

struct Shared {
    path: PathBuf,
    reader: Mutex<Connection>,
    locks: Locks,
    place: Place,
    writer: mpsc::Sender<Command>,
    /// Dropped after `writer`, which tells the thread to end.
    _writing: Writing,
}

/// Waits for the writer to close its connection. If the process ended first, the latest runs
/// would stay in the write-ahead log, and a copy of the database alone would lack them.
struct Writing(Option<JoinHandle<()>>);

impl Drop for Writing {
    fn drop(&mut self) {
        // A writer that panicked has already failed its claims.
        let _ = self.0.take().map(JoinHandle::join);
    }
}

struct SqliteClaim {
    store: SqliteStore,
    owner: Arc<Owner>,
}

impl SqliteStore {
    /// Opens the database at `path`, creating it and its folder if need be.
    /// A file that holds something else, or that a newer version wrote, is left untouched.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let open = || {
            std::fs::create_dir_all(path.parent().unwrap_or(Path::new("")))?;
            let mut reader = schema::connect(path)?;
            let locks = Locks::beside(path)?;
            schema::migrate(&mut reader, &locks)?;
            let (connection, (writer, commands)) = (schema::connect(path)?, mpsc::channel());
            let thread = std::thread::Builder::new().name("superstep-store".into());
            let place = Place::of(path)?;
            let watched = place.clone();
            let thread = thread.spawn(move || writer::serve(connection, &watched, &commands))?;
            Ok(Self(Arc::new(Shared {
                path: path.to_owned(),
                reader: Mutex::new(reader),
                locks,
                place,
                writer,
                _writing: Writing(Some(thread)),
            })))
        };
        open().map_err(|error| explain(path, error))
    }

    /// Where the database is.
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// Whether the file that was opened is still there. If not, nothing more is written to it.
    pub fn is_in_place(&self) -> bool {
        self.0.place.is_unchanged()
    }

    /// A number that changes whenever anything is written, by any process.
    pub async fn version(&self) -> Result<i64> {
        self.blocking(|shared| {
            Ok(shared.reader.lock().pragma_query_value(None, "data_version", |row| row.get(0))?)
        })
        .await
    }

    async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Shared) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let shared = Arc::clone(&self.0);
        let result = tokio::task::spawn_blocking(move || work(&shared)).await;
        result
            .unwrap_or_else(|error| Err(error.into()))
            .map_err(|error| explain(self.path(), error))
    }

    async fn query_run<T: Send + 'static>(
        &self,
        id: &str,
        query: impl FnOnce(&Connection, Identity) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let id = id.to_owned();
        self.blocking(move |shared| {
            shared.read(|reader| query(reader, read::identity(reader, &id)?))
        })
        .await
    }

    async fn query_turns(
        &self,
        query: impl FnOnce(&Connection) -> Result<Vec<(RunSummary, Turn)>> + Send + 'static,
    ) -> Result<Vec<(RunSummary, Turn)>> {
        self.blocking(|shared| {
            let turns = shared.read(query)?;
            turns.into_iter().map(|(run, turn)| Ok((shared.with_liveness(run)?, turn))).collect()
        })
        .await
    }

    async fn flush(&self) -> Result<()> {
        let (reply, flushed) = oneshot::channel();
        // If the writer is gone the reply is dropped, which is reported next.
        let _ = self.0.writer.send(Command::Flush(reply));
        flushed.await.map_err(|_| explain(self.path(), Error::msg("its writer has stopped")))
    }

    fn claim_of(
        &self,
        id: String,
        Identity { n, epoch, ledger, .. }: Identity,
        lock: RunLock,
    ) -> Arc<SqliteClaim> {
        let owner = Owner {
            id,
            ledger,
            lock,
            n: n.into(),
            epoch: epoch.into(),
            own_epoch: epoch + 1,
            queued: AtomicUsize::new(0),
            failure: OnceLock::new(),
        };
        Arc::new(SqliteClaim { store: self.clone(), owner: Arc::new(owner) })
    }
}

impl Shared {
    /// Reads the database as of one moment, so that another's write is never taken for damage.
    fn read<T>(&self, query: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let mut reader = self.reader.lock();
        let transaction = reader.transaction()?;
        query(&transaction)
    }

    /// A running run whose lock is free has crashed, unless it ended while we looked.
    fn with_liveness(&self, summary: RunSummary) -> Result<RunSummary> {
        if summary.status != Status::Running || self.locks.is_held(&summary.id) {
            return Ok(summary);
        }
        let again = read::summary(&self.reader.lock(), &summary.id)?;
        Ok(if again == summary { summary.orphaned() } else { again })
    }
}

#[async_trait]
impl Store for SqliteStore {
    async fn restore(&self, archive: Archive) -> Result<Arc<dyn Claim>> {
        let (record, snapshots) = (&archive.record, archive.snapshots()?);
        let id = record.id.clone();
        let lock = self.blocking(move |shared| {
            if read::identity(&shared.reader.lock(), &id).is_ok() {
                return Err(RunSummary::taken(&id));
            }
            shared.locks.acquire(&id)?.ok_or_else(|| RunSummary::taken(&id))
        });
        let identity = Identity { n: 0, epoch: 0, ledger: record.ledger.clone(), last_seq: 0 };
        let claim = self.claim_of(record.id.clone(), identity, lock.await?);
        claim.queue(Write::Create(Box::new(archive), snapshots));
        claim.sync().await?;
        Ok(claim)
    }

    async fn claim(&self, id: &str) -> Result<Arc<dyn Claim>> {
        // A run that this process has just dropped keeps its lock until its last writes are in.
        self.flush().await?;
        let run = id.to_owned();
        let claimed = self.blocking(move |shared| {
            read::identity(&shared.reader.lock(), &run)?;
            let lock = shared.locks.acquire(&run)?.ok_or_else(|| RunSummary::busy(&run))?;
            shared.read(|reader| {
                if read::summary(reader, &run)?.status == Status::Completed {
                    lock.remove();
                }
                if let Some(thread) = find::moved_on(reader, &run)? {
                    return Err(RunSummary::overtaken(&run, &thread));
                }
                let identity = read::identity(reader, &run)?;
                ledger::check_whole(reader, &identity.ledger)?;
                Ok((identity, lock))
            })
        });
        let (identity, lock) = claimed.await?;
        Ok(self.claim_of(id.to_owned(), identity, lock))
    }

    async fn record(&self, id: &str) -> Result<RunRecord> {
        let id = id.to_owned();
        self.blocking(move |shared| shared.read(|reader| read::record(reader, &id))).await
    }

    async fn summary(&self, id: &str) -> Result<RunSummary> {
        let id = id.to_owned();
        self.blocking(move |shared| {
            let summary = read::summary(&shared.reader.lock(), &id)?;
            shared.with_liveness(summary)
        })
        .await
    }

    async fn find(&self, query: &RunQuery) -> Result<RunPage> {
        let query = query.clone();
        self.blocking(move |shared| {
            let RunPage { runs, total } = find::page(&shared.reader.lock(), &shared.locks, &query)?;
            let runs = runs.into_iter().map(|run| shared.with_liveness(run));
            Ok(RunPage { runs: runs.collect::<Result<_>>()?, total })
        })
        .await
    }

    async fn graph_names(&self) -> Result<Vec<String>> {
        self.blocking(|shared| find::graph_names(&shared.reader.lock())).await
    }

    async fn turns(&self, thread: &str) -> Result<Vec<(RunSummary, Turn)>> {
        let thread = thread.to_owned();
        self.query_turns(move |reader| find::turns(reader, &thread)).await
    }

    async fn threads(&self, graph: &str, limit: u64) -> Result<Vec<(RunSummary, Turn)>> {
        let graph = graph.to_owned();
        self.query_turns(move |reader| find::threads(reader, &graph, limit)).await
    }

    async fn ledger(&self, id: &str) -> Result<Vec<EffectRecord>> {
        self.query_run(id, |reader, run| ledger::lines(reader, &run.ledger)).await
    }

    async fn request_cancel(&self, id: &str) -> Result<()> {
        let id = id.to_owned();
        self.blocking(move |shared| {
            let connection = schema::connect(&shared.path)?;
            let run = read::identity(&connection, &id)?.n;
            Ok(connection.execute("REPLACE INTO cancellations VALUES (?)", [run]).map(drop)?)
        })
        .await
    }

    async fn is_cancel_requested(&self, id: &str) -> Result<bool> {
        self.query_run(id, |reader, run| {
            Ok(reader
                .prepare_cached("SELECT 1 FROM cancellations WHERE run = ?")?
                .exists([run.n])?)
        })
        .await
    }

    async fn delete(&self, ids: &[String]) -> Result<()> {
        self.flush().await?;
        let ids = ids.to_vec();
        // On a connection of its own, as a large delete would hold up every reader.
        self.blocking(move |shared| {
            remove::delete(&mut schema::connect(&shared.path)?, &shared.locks, &ids)
        })
        .await
    }

    async fn step_seq(&self, id: &str, graph: &Address, step: u32) -> Result<Option<u64>> {
        let graph = graph.clone();
        self.query_run(id, move |reader, run| read::step_seq(reader, run.n, graph.as_str(), step))
            .await
    }

    async fn entries(&self, id: &str, after: u64, up_to: u64) -> Result<Vec<Entry>> {
        self.query_run(id, move |reader, run| read::entries(reader, &run, after, up_to)).await
    }

    async fn snapshot(&self, id: &str, seq: u64) -> Result<Option<Payload>> {
        self.query_run(id, move |reader, run| read::snapshot(reader, run.n, seq)).await
    }
}

impl SqliteClaim {
    fn queue(&self, write: Write) {
        self.owner.queued.fetch_add(1, Ordering::Relaxed);
        // If the writer is gone, `sync` says so.
        let _ = self.store.0.writer.send(Command::Write(Arc::clone(&self.owner), write));
    }

    fn health(&self) -> Result<()> {
        self.owner
            .failure
            .get()
            .map_or(Ok(()), |error| Err(explain(self.store.path(), error.clone())))
    }
}

#[async_trait]
impl Claim for SqliteClaim {
    fn append(&self, entry: Entry) {
        self.queue(Write::Append(Box::new(entry)));
    }

    fn snapshot(&self, seq: u64, checkpoint: Payload) {
        self.queue(Write::Snapshot(seq, checkpoint));
    }

    async fn sync(&self) -> Result<()> {
        self.store.flush().await?;
        self.health()
    }

    async fn keep_up(&self) -> Result<()> {
        if self.owner.queued.load(Ordering::Relaxed) > MAX_QUEUED {
            self.sync().await
        } else {
            self.health()
        }
    }

    async fn effect(&self, key: &str) -> Result<Option<EffectRecord>> {
        let (owner, key) = (Arc::clone(&self.owner), key.to_owned());
        self.store
            .blocking(move |shared| {
                // Whoever went on past this error could send the effect under another key.
                let line = ledger::line(&shared.reader.lock(), &owner.ledger, &key);
                line.inspect_err(|error| owner.fail(error.clone()))
            })
            .await
    }
}
