//! The statements that write. The caller holds the transaction.

use rusqlite::{Connection, named_params};
use serde::Serialize;
use superstep_core::{Payload, Result};
use superstep_graph::journal::{
    Archive, EffectRecord, Entry, Event, RunRecord, RunSummary, Standing, Status,
};

use crate::read::{self, RUNS, signed};
use crate::{checksum, ledger, payloads};

/// What some entries have made of their run.
#[derive(Default)]
pub(crate) struct Progress {
    pub(crate) status: Option<Status>,
    standing: Option<Standing>,
    last: Option<(i64, i64)>,
}

impl Progress {
    /// Writes it under a new epoch, with the row's new checksum.
    /// False if the run's epoch is no longer the old one.
    pub(crate) fn save(
        &self,
        connection: &Connection,
        run: i64,
        [old, new]: [i64; 2],
    ) -> Result<bool> {
        let mut update = connection.prepare_cached(
            "UPDATE runs SET epoch = ?, status = coalesce(?, status), standing = coalesce(?, standing),
             last_seq = coalesce(?, last_seq), updated_at = coalesce(?, updated_at) WHERE n = ? AND epoch = ?",
        )?;
        let (seq, at) = self.last.unzip();
        let (status, standing) = (name_of(self.status)?, name_of(self.standing)?);
        if update.execute((new, status, standing, seq, at, run, old))? == 0 {
            return Ok(false);
        }
        let mut changed = connection.prepare_cached(&format!("{RUNS} WHERE n = ?"))?;
        let sum = changed.query_row([run], |row| Ok(checksum::expected(row)))?;
        connection
            .prepare_cached("UPDATE runs SET checksum = ? WHERE n = ?")?
            .execute((sum, run))?;
        Ok(true)
    }
}

/// Adds a run with its past, and gives its row.
pub(crate) fn restore(
    connection: &Connection,
    archive: Archive,
    snapshots: Vec<(u64, Payload)>,
) -> Result<i64> {
    let Archive { record, entries, ledger } = archive;
    let (run, mut progress) = (create(connection, &record)?, Progress::default());
    for entry in entries {
        append(connection, run, entry, &mut progress)?;
    }
    for (seq, checkpoint) in snapshots {
        snapshot(connection, run, seq, &checkpoint)?;
    }
    ledger::join(connection, &record.ledger)?;
    for line in ledger {
        ledger::write(connection, &record.ledger, line, |_, _| Ok(false))?;
    }
    progress.save(connection, run, [0, 0])?;
    Ok(run)
}

fn create(connection: &Connection, record: &RunRecord) -> Result<i64> {
    let put =
        |payload: Option<&Payload>| payload.map(|it| payloads::put(connection, it)).transpose();
    let mut insert = connection.prepare_cached(
        "INSERT INTO runs (id, graph, source, ledger, parent, thread, turn, turn_note, shape, definition, input,
                           input_start, state, status, standing, started_at, updated_at, last_seq, epoch, checksum)
         VALUES (:id, :graph, :source, :ledger, :parent, :thread, :turn, :note, :shape, :definition, :input,
                 :input_start, :state, 'running', 'running', :at, :at, 0, 0, 0) ON CONFLICT DO NOTHING",
    )?;
    let turn = record.turn.as_ref();
    let added = insert.execute(named_params! {
        ":id": record.id,
        ":graph": record.graph,
        ":source": record.source,
        ":ledger": record.ledger,
        ":parent": record.parent.as_ref().map(serde_json::to_string).transpose()?,
        ":thread": turn.map(|turn| &turn.thread),
        ":turn": turn.map(|turn| turn.number),
        ":note": put(turn.map(|turn| &turn.note))?,
        ":shape": put(Some(&record.shape))?,
        ":definition": put(record.definition.as_ref())?,
        ":input": put(record.input.as_ref())?,
        ":input_start": RunSummary::new(record).input,
        ":state": put(record.state.as_ref())?,
        ":at": signed(record.started_at),
    })?;
    if added == 0 {
        let turn = turn.filter(|_| read::identity(connection, &record.id).is_err());
        return Err(turn.map_or_else(|| RunSummary::taken(&record.id), |turn| turn.taken()));
    }
    let run = connection.last_insert_rowid();
    connection
        .prepare_cached("INSERT INTO words VALUES (?, ?, '')")?
        .execute((run, record.search_text()))?;
    Ok(run)
}

/// False if the run already has an entry with this number.
pub(crate) fn append(
    connection: &Connection,
    run: i64,
    entry: Entry,
    progress: &mut Progress,
) -> Result<bool> {
    let (seq, at) = (signed(entry.seq), signed(entry.at));
    progress.status = entry.event.status().or(progress.status);
    progress.standing = entry.event.standing().or(progress.standing);
    progress.last = Some((seq, at));
    if let Event::Settled { address, step, .. } = &entry.event {
        let sql = "INSERT OR REPLACE INTO steps VALUES (?, ?, ?, ?, ?)";
        checksum::insert(connection, sql, &[&run, &address.as_str(), step, &seq])?;
    }
    if let Some(outcome) = entry.event.search_text() {
        connection
            .prepare_cached("UPDATE words SET outcome = ? WHERE run = ?")?
            .execute((outcome, run))?;
    }
    let (event, moved) = payloads::split(connection, entry.event)?;
    let sql = "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING";
    Ok(checksum::insert(connection, sql, &[&run, &seq, &at, &event, &moved])? == 1)
}

/// What a new event does to the ledger or to its run's record. An inherited one does neither.
pub(crate) fn enact(connection: &Connection, run: i64, ledger: &str, event: &Event) -> Result<()> {
    match event {
        Event::Effect(line) => {
            ledger::write(connection, ledger, line.clone(), EffectRecord::replaces)?
        }
        Event::Redefined { shape, definition } => {
            let definition =
                definition.as_ref().map(|it| payloads::put(connection, it)).transpose()?;
            let sql = "UPDATE runs SET shape = ?, definition = ? WHERE n = ?";
            connection.execute(sql, (payloads::put(connection, shape)?, definition, run))?;
        }
        _ => {}
    }
    Ok(())
}

pub(crate) fn snapshot(
    connection: &Connection,
    run: i64,
    seq: u64,
    checkpoint: &Payload,
) -> Result<()> {
    let sql = "INSERT INTO snapshots VALUES (?, ?, ?, ?)";
    checksum::insert(connection, sql, &[&run, &signed(seq), &checkpoint.as_str()]).map(drop)
}

pub(crate) fn name_of(variant: Option<impl Serialize>) -> Result<Option<String>> {
    Ok(serde_json::from_value(serde_json::to_value(variant)?)?)
}
