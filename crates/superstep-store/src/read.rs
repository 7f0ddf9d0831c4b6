//! The queries.

use std::collections::HashMap;

use rusqlite::{Connection, OptionalExtension, Params, Row};
use superstep_core::{Json, Payload, Result};
use superstep_graph::journal::{EffectRecord, Entry, Event, RunRecord, RunSummary};

use crate::payloads;

const SUMMARIES: &str = "SELECT id, graph, status, started_at, updated_at, last_seq FROM runs";

/// What a claim needs to know of its run.
pub(crate) struct Identity {
    pub(crate) n: i64,
    pub(crate) epoch: i64,
    pub(crate) ledger: String,
}

/// SQLite's integers are signed; `u64::MAX` as a bound means "no bound".
pub(crate) fn signed(number: u64) -> i64 {
    i64::try_from(number).unwrap_or(i64::MAX)
}

fn unsigned(row: &Row<'_>, column: usize) -> Result<u64> {
    Ok(u64::try_from(row.get::<_, i64>(column)?)?)
}

pub(crate) fn identity(connection: &Connection, id: &str) -> Result<Identity> {
    let mut query = connection.prepare_cached("SELECT n, epoch, ledger FROM runs WHERE id = ?")?;
    let (n, epoch, ledger) = query
        .query_row([id], |row| row.try_into())
        .optional()?
        .ok_or_else(|| RunSummary::unknown(id))?;
    Ok(Identity { n, epoch, ledger })
}

pub(crate) fn record(connection: &Connection, id: &str) -> Result<RunRecord> {
    let sql = "SELECT graph, started_at, ledger, shape, definition, input FROM runs WHERE id = ?";
    let records = all(connection, sql, [id], |row| {
        let optional = |column| {
            row.get::<_, Option<i64>>(column)?.map(|id| payloads::get(connection, id)).transpose()
        };
        Ok(RunRecord {
            id: id.to_owned(),
            graph: row.get(0)?,
            started_at: unsigned(row, 1)?,
            ledger: row.get(2)?,
            shape: payloads::get(connection, row.get(3)?)?,
            definition: optional(4)?,
            input: optional(5)?,
        })
    });
    records?.pop().ok_or_else(|| RunSummary::unknown(id))
}

pub(crate) fn summary(connection: &Connection, id: &str) -> Result<RunSummary> {
    all(connection, &format!("{SUMMARIES} WHERE id = ?"), [id], summary_of)?
        .pop()
        .ok_or_else(|| RunSummary::unknown(id))
}

pub(crate) fn summaries(
    connection: &Connection,
    offset: u64,
    limit: u64,
) -> Result<Vec<RunSummary>> {
    all(
        connection,
        &format!("{SUMMARIES} ORDER BY n DESC LIMIT ? OFFSET ?"),
        [signed(limit), signed(offset)],
        summary_of,
    )
}

fn summary_of(row: &Row<'_>) -> Result<RunSummary> {
    Ok(RunSummary {
        id: row.get(0)?,
        graph: row.get(1)?,
        status: serde_json::from_value(Json::String(row.get(2)?))?,
        started_at: unsigned(row, 3)?,
        updated_at: unsigned(row, 4)?,
        last_seq: unsigned(row, 5)?,
    })
}

pub(crate) fn entries(
    connection: &Connection,
    run: i64,
    after: u64,
    up_to: u64,
) -> Result<Vec<Entry>> {
    let sql = "SELECT seq, at, event, payloads FROM entries WHERE run = ? AND seq > ? AND seq <= ? ORDER BY seq";
    let mut loaded = HashMap::new();
    all(connection, sql, [run, signed(after), signed(up_to)], |row| {
        let (text, moved) = (row.get_ref(2)?.as_str()?, row.get_ref(3)?.as_str_or_null()?);
        let event = payloads::rejoin(connection, text, moved, &mut loaded)?;
        Ok(Entry { seq: unsigned(row, 0)?, at: unsigned(row, 1)?, event })
    })
}

pub(crate) fn snapshot(connection: &Connection, run: i64, seq: u64) -> Result<Option<Payload>> {
    let sql =
        "SELECT checkpoint FROM snapshots WHERE run = ? AND seq <= ? ORDER BY seq DESC LIMIT 1";
    Ok(all(connection, sql, [run, signed(seq)], |row| Payload::from_text(row.get(0)?))?.pop())
}

pub(crate) fn effect(
    connection: &Connection,
    ledger: &str,
    key: &str,
) -> Result<Option<EffectRecord>> {
    let sql = "SELECT run, seq FROM effects WHERE ledger = ? AND key = ?";
    let Some((run, seq)) =
        all(connection, sql, [ledger, key], |row| Ok((row.get(0)?, unsigned(row, 1)?)))?.pop()
    else {
        return Ok(None);
    };
    match entries(connection, run, seq.saturating_sub(1), seq)?.pop() {
        Some(Entry { event: Event::Effect(record), .. }) => Ok(Some(record)),
        _ => Err(superstep_core::Error::msg(format!(
            "the ledger's entry for effect {key} is missing"
        ))),
    }
}

fn all<T>(
    connection: &Connection,
    sql: &str,
    params: impl Params,
    read: impl FnMut(&Row<'_>) -> Result<T>,
) -> Result<Vec<T>> {
    connection.prepare_cached(sql)?.query_and_then(params, read)?.collect()
}
