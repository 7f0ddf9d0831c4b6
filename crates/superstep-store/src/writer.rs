//! The one thread that writes. It groups what all runs have queued into a single commit.

use std::collections::HashMap;
use std::sync::atomic::{AtomicI64, AtomicUsize, Ordering};
use std::sync::mpsc::Receiver;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use rusqlite::{Connection, TransactionBehavior};
use superstep_core::{Error, Payload, Result};
use superstep_graph::journal::{Archive, Entry, Status};
use tokio::sync::oneshot;

use crate::locks::RunLock;
use crate::place::Place;
use crate::rows::{self, Progress};

/// How long a commit waits for more to write, unless someone is waiting for it.
const LINGER: Duration = Duration::from_millis(5);
const MAX_BATCH: usize = 4096;

/// A claim as the writer sees it. Queued writes keep it, and so the run's lock, alive.
pub(crate) struct Owner {
    pub(crate) id: String,
    pub(crate) ledger: String,
    pub(crate) lock: RunLock,
    /// The run's row; the writer sets it for a new run.
    pub(crate) n: AtomicI64,
    /// The epoch that the run's row must have.
    pub(crate) epoch: AtomicI64,
    /// The epoch that this claim writes.
    pub(crate) own_epoch: i64,
    pub(crate) queued: AtomicUsize,
    pub(crate) failure: OnceLock<Error>,
}

pub(crate) enum Write {
    Create(Box<Archive>, Vec<(u64, Payload)>),
    Append(Box<Entry>),
    Snapshot(u64, Payload),
}

pub(crate) enum Command {
    Write(Arc<Owner>, Write),
    /// Answered once everything before it is committed or has failed.
    Flush(oneshot::Sender<()>),
}

pub(crate) fn serve(mut connection: Connection, place: &Place, commands: &Receiver<Command>) {
    while let Ok(first) = commands.recv() {
        let mut by_owner: HashMap<usize, usize> = HashMap::new();
        let (mut batch, mut waiting) = (Vec::<(Arc<Owner>, Vec<Write>)>::new(), Vec::new());
        let (deadline, mut next) = (Instant::now() + LINGER, Some(first));
        for count in 1.. {
            match next.take() {
                None => break,
                Some(Command::Flush(reply)) => waiting.push(reply),
                Some(Command::Write(owner, write)) => {
                    owner.queued.fetch_sub(1, Ordering::Relaxed);
                    let position =
                        *by_owner.entry(Arc::as_ptr(&owner).addr()).or_insert(batch.len());
                    match batch.get_mut(position) {
                        Some((_, writes)) => writes.push(write),
                        None => batch.push((owner, vec![write])),
                    }
                }
            }
            if count < MAX_BATCH {
                let patience = if waiting.is_empty() {
                    deadline.saturating_duration_since(Instant::now())
                } else {
                    Duration::ZERO
                };
                next = commands.recv_timeout(patience).ok();
            }
        }
        if let Err(error) = commit(&mut connection, place, &mut batch) {
            batch.iter().for_each(|(owner, _)| owner.fail(error.clone()));
        }
        // Locks are let go before anyone is told, so that a run which has ended is free.
        drop(batch);
        for reply in waiting {
            // Whoever asked may have stopped waiting.
            let _ = reply.send(());
        }
    }
}

impl Owner {
    pub(crate) fn fail(&self, error: Error) {
        self.failure.get_or_init(|| error);
    }

    fn superseded(&self) -> Error {
        Error::msg(format!("another process has taken over run `{}`", self.id))
    }
}

fn commit(
    connection: &mut Connection,
    place: &Place,
    batch: &mut [(Arc<Owner>, Vec<Write>)],
) -> Result<()> {
    if batch.is_empty() {
        return Ok(());
    }
    if !place.is_unchanged() {
        return Err(Error::msg("it was moved, deleted or replaced while in use"));
    }
    let mut transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let mut completed = Vec::new();
    for (owner, writes) in batch.iter_mut().filter(|(owner, _)| owner.failure.get().is_none()) {
        // One run's trouble must not undo the others' writes.
        let savepoint = transaction.savepoint()?;
        match write_all(&savepoint, owner, std::mem::take(writes)) {
            Ok(status) => {
                savepoint.commit()?;
                completed.extend((status == Some(Status::Completed)).then_some(&*owner));
            }
            // A full disk rolls the whole transaction back.
            Err(error) if savepoint.is_autocommit() => return Err(error),
            Err(error) => owner.fail(error),
        }
    }
    transaction.commit()?;
    completed.into_iter().for_each(|owner| owner.lock.remove());
    Ok(())
}

/// Returns the run's new status, if it changed.
fn write_all(connection: &Connection, owner: &Owner, writes: Vec<Write>) -> Result<Option<Status>> {
    let mut progress = Progress::default();
    for write in writes {
        let run = owner.n.load(Ordering::Relaxed);
        match write {
            Write::Create(archive, snapshots) => {
                owner.n.store(rows::restore(connection, *archive, snapshots)?, Ordering::Relaxed);
            }
            Write::Append(entry) => {
                rows::enact(connection, run, &owner.ledger, &entry.event)?;
                if !rows::append(connection, run, *entry, &mut progress)? {
                    return Err(owner.superseded());
                }
            }
            Write::Snapshot(seq, checkpoint) => rows::snapshot(connection, run, seq, &checkpoint)?,
        }
    }
    let epochs = [owner.epoch.swap(owner.own_epoch, Ordering::Relaxed), owner.own_epoch];
    match progress.save(connection, owner.n.load(Ordering::Relaxed), epochs)? {
        true => Ok(progress.status),
        false => Err(owner.superseded()),
    }
}
