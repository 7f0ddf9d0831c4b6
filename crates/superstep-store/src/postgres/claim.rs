//! A claim, whose own task writes what it queues and at last gives the run up.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use superstep_core::{Error, Payload, Result, async_trait};
use superstep_graph::journal::{Claim, EffectRecord, Entry};
use tokio::sync::{Notify, mpsc, oneshot};
use tokio::time::{sleep, timeout};
use tokio_postgres::Row;
use tokio_util::sync::CancellationToken;

use super::write::Batch;
use super::{PostgresStore, explain, parse};

/// How long a commit waits for more to write, unless someone is waiting for it.
const LINGER: Duration = Duration::from_millis(20);
const MAX_BATCH: usize = 4096;
const RELEASE_RETRY: Duration = Duration::from_secs(1);

/// What the database knows a claim by.
pub(super) struct Hold {
    pub id: String,
    pub n: i64,
    pub epoch: i64,
    pub ledger: String,
}

/// The claims that have been dropped and whose runs are not free yet, by row and epoch.
#[derive(Default)]
pub(super) struct Releases(Mutex<HashMap<(i64, i64), Arc<Owner>>>);

struct Owner {
    hold: Hold,
    failure: OnceLock<Error>,
    hurry: Notify,
    released: CancellationToken,
}

enum Write {
    Append(Box<Entry>),
    Snapshot(u64, Payload),
    Flush(oneshot::Sender<()>),
}

struct PostgresClaim {
    store: PostgresStore,
    owner: Arc<Owner>,
    writes: mpsc::UnboundedSender<Write>,
    /// How many writes have been queued since the last flush.
    queued: Mutex<usize>,
}

impl Releases {
    /// Waits for those of one run, or of all.
    pub(super) async fn wait(&self, id: Option<&str>) {
        let is_wanted = |owner: &&Arc<Owner>| id.is_none_or(|id| id == owner.hold.id);
        let owners: Vec<_> = self.0.lock().values().filter(is_wanted).cloned().collect();
        for owner in owners {
            owner.released.cancelled().await;
        }
    }
}

impl Hold {
    pub(super) fn of(id: String, row: &Row) -> Result<Self> {
        let (n, epoch, ledger) = (row.try_get("n")?, row.try_get("epoch")?, row.try_get("ledger")?);
        Ok(Self { id, n, epoch, ledger })
    }

    pub(super) fn into_claim(self, store: PostgresStore) -> Arc<dyn Claim> {
        let (hurry, released) = (Notify::new(), CancellationToken::new());
        let owner = Arc::new(Owner { hold: self, failure: OnceLock::new(), hurry, released });
        let (writes, queue) = mpsc::unbounded_channel();
        tokio::spawn(Arc::clone(&owner).write(store.clone(), queue));
        Arc::new(PostgresClaim { store, owner, writes, queued: Mutex::default() })
    }
}

impl Owner {
    async fn write(
        self: Arc<Self>,
        store: PostgresStore,
        mut queue: mpsc::UnboundedReceiver<Write>,
    ) {
        while let Some(first) = queue.recv().await {
            if queue.len() < MAX_BATCH && !queue.is_closed() && !matches!(first, Write::Flush(_)) {
                timeout(LINGER, self.hurry.notified()).await.ok();
            }
            let (mut batch, mut waiting) = (Batch::default(), Vec::new());
            let rest = std::iter::from_fn(|| queue.try_recv().ok());
            for write in std::iter::once(first).chain(rest).take(MAX_BATCH) {
                match write {
                    Write::Append(entry) => batch.entries.push(*entry),
                    Write::Snapshot(seq, checkpoint) => batch.snapshots.push((seq, checkpoint)),
                    Write::Flush(reply) => waiting.push(reply),
                }
            }
            if self.failure.get().is_none()
                && let Err(error) = batch.commit(&store.0.database, &self.hold).await
            {
                self.failure.get_or_init(|| explain(error));
            }
            for reply in waiting {
                // Whoever asked may have stopped waiting.
                let _ = reply.send(());
            }
        }
        self.release(&store).await;
    }

    async fn release(&self, store: &PostgresStore) {
        let Hold { n, epoch, .. } = &self.hold;
        let sql = "UPDATE superstep.runs SET owner = NULL WHERE n = $1 AND epoch = $2";
        loop {
            let released = store.query(sql, &[n, epoch]).await;
            store.0.releases.0.lock().remove(&(*n, *epoch));
            self.released.cancel();
            // Otherwise the run would seem to be running for as long as this process lives.
            match released {
                Ok(_) => return,
                Err(_) => sleep(RELEASE_RETRY).await,
            }
        }
    }
}

impl PostgresClaim {
    fn queue(&self, write: Write) {
        *self.queued.lock() += 1;
        // If the task is gone, `sync` says so.
        let _ = self.writes.send(write);
    }

    fn health(&self) -> Result<()> {
        self.owner.failure.get().cloned().map_or(Ok(()), Err)
    }
}

#[async_trait]
impl Claim for PostgresClaim {
    fn append(&self, entry: Entry) {
        self.queue(Write::Append(Box::new(entry)));
    }

    fn snapshot(&self, seq: u64, checkpoint: Payload) {
        self.queue(Write::Snapshot(seq, checkpoint));
    }

    async fn sync(&self) -> Result<()> {
        let (reply, flushed) = oneshot::channel();
        self.queue(Write::Flush(reply));
        *self.queued.lock() = 0;
        self.owner.hurry.notify_one();
        flushed.await.map_err(|_| explain(Error::msg("its writer has stopped")))?;
        self.health()
    }

    async fn keep_up(&self) -> Result<()> {
        let is_far_behind = *self.queued.lock() > MAX_BATCH;
        if is_far_behind { self.sync().await } else { self.health() }
    }

    async fn effect(&self, key: &str) -> Result<Option<EffectRecord>> {
        let sql = "SELECT line FROM superstep.effects WHERE ledger = $1 AND key = $2";
        let row = self.store.query(sql, &[&self.owner.hold.ledger, &key]).await?.pop();
        row.map(|row| parse(row.try_get(0)?)).transpose()
    }
}

impl Drop for PostgresClaim {
    fn drop(&mut self) {
        let Hold { n, epoch, .. } = self.owner.hold;
        self.store.0.releases.0.lock().insert((n, epoch), Arc::clone(&self.owner));
        self.owner.hurry.notify_one();
    }
}
