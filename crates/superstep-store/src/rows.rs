//! The statements that write. The caller holds the transaction.

use rusqlite::{Connection, named_params};
use serde::Serialize;
use superstep_core::{Payload, Result};
use superstep_graph::journal::{
    Archive, EffectRecord, Entry, Event, RunRecord, RunSummary, Standing, Status,
};

use crate::payloads;
use crate::read::{self, signed};

/// What some entries have made of their run.
#[derive(Default)]
pub(crate) struct Progress {
    pub(crate) status: Option<Status>,
    standing: Option<Standing>,
    last: Option<(i64, i64)>,
}

impl Progress {
    /// Writes it under a new epoch. False if the run's epoch is no longer the old one.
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
        Ok(update.execute((
            new,
            name_of(self.status)?,
            name_of(self.standing)?,
            seq,
            at,
            run,
            old,
        ))? == 1)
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
    for line in ledger {
        if read::effect(connection, &record.ledger, &line.key)?.is_none() {
            write_line(connection, &record.ledger, line)?;
        }
    }
    progress.save(connection, run, [0, 0])?;
    Ok(run)
}

fn create(connection: &Connection, record: &RunRecord) -> Result<i64> {
    let put =
        |payload: Option<&Payload>| payload.map(|it| payloads::put(connection, it)).transpose();
    let mut insert = connection.prepare_cached(
        "INSERT INTO runs (id, graph, source, ledger, parent, thread, turn, turn_note, shape, definition, input,
                           input_start, state, status, standing, started_at, updated_at, last_seq, epoch)
         VALUES (:id, :graph, :source, :ledger, :parent, :thread, :turn, :note, :shape, :definition, :input,
                 :input_start, :state, 'running', 'running', :at, :at, 0, 0) ON CONFLICT DO NOTHING",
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
        let mut upsert =
            connection.prepare_cached("INSERT OR REPLACE INTO steps VALUES (?, ?, ?, ?)")?;
        upsert.execute((run, address.as_str(), step, seq))?;
    }
    if let Some(outcome) = entry.event.search_text() {
        connection
            .prepare_cached("UPDATE words SET outcome = ? WHERE run = ?")?
            .execute((outcome, run))?;
    }
    let (event, moved) = payloads::split(connection, entry.event)?;
    let mut insert = connection
        .prepare_cached("INSERT INTO entries VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING")?;
    Ok(insert.execute((run, seq, at, event, moved))? == 1)
}

/// What a new event does to the ledger or to its run's record. An inherited one does neither.
pub(crate) fn enact(connection: &Connection, run: i64, ledger: &str, event: &Event) -> Result<()> {
    match event {
        Event::Effect(line) => {
            let earlier = read::effect(connection, ledger, &line.key)?;
            if earlier.map_or(Ok(true), |earlier| line.replaces(&earlier))? {
                write_line(connection, ledger, line.clone())?;
            }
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
    let mut insert = connection.prepare_cached("INSERT INTO snapshots VALUES (?, ?, ?)")?;
    Ok(insert.execute((run, signed(seq), checkpoint.as_str())).map(drop)?)
}

fn write_line(connection: &Connection, ledger: &str, line: EffectRecord) -> Result<()> {
    let key = line.key.clone();
    let (event, moved) = payloads::split(connection, Event::Effect(line))?;
    let mut upsert = connection.prepare_cached(
        "INSERT INTO effects VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET event = ?3, payloads = ?4",
    )?;
    Ok(upsert.execute((ledger, key, event, moved)).map(drop)?)
}

pub(crate) fn name_of(variant: Option<impl Serialize>) -> Result<Option<String>> {
    Ok(serde_json::from_value(serde_json::to_value(variant)?)?)
}
