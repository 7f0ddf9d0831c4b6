//! The queries.

use rusqlite::{Connection, OptionalExtension, Params, Row};
use superstep_core::{Error, Json, Payload, Result};
use superstep_graph::journal::{EffectRecord, Entry, Event, Parent, RunRecord, RunSummary, Turn};

use crate::payloads::Loader;

pub(crate) const SUMMARIES: &str =
    "SELECT id, graph, status, started_at, updated_at, last_seq, standing, source, parent, thread,
            ledger, input_start, turn, turn_note FROM runs";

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

pub(crate) fn unsigned(row: &Row<'_>, column: usize) -> Result<u64> {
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
    let sql = "SELECT graph, started_at, ledger, shape, definition, input, state, source, parent, thread, turn, turn_note
               FROM runs WHERE id = ?";
    let mut loader = Loader::new(connection);
    let records = all(connection, sql, [id], |row| {
        let mut optional =
            |column| row.get::<_, Option<i64>>(column)?.map(|id| loader.get(id)).transpose();
        Ok(RunRecord {
            id: id.to_owned(),
            graph: row.get(0)?,
            started_at: unsigned(row, 1)?,
            ledger: row.get(2)?,
            definition: optional(4)?,
            input: optional(5)?,
            state: optional(6)?,
            shape: loader.get(row.get(3)?)?,
            source: row.get(7)?,
            parent: parent_of(row, 8)?,
            turn: turn_of(row, &mut loader)?,
        })
    });
    records?.pop().ok_or_else(|| RunSummary::unknown(id))
}

pub(crate) fn turn_of(row: &Row<'_>, loader: &mut Loader<'_>) -> Result<Option<Turn>> {
    let Some(thread) = row.get("thread")? else { return Ok(None) };
    Ok(Some(Turn { thread, number: row.get("turn")?, note: loader.get(row.get("turn_note")?)? }))
}

fn parent_of(row: &Row<'_>, column: usize) -> Result<Option<Parent>> {
    Ok(row.get_ref(column)?.as_str_or_null()?.map(serde_json::from_str).transpose()?)
}

pub(crate) fn summary(connection: &Connection, id: &str) -> Result<RunSummary> {
    all(connection, &format!("{SUMMARIES} WHERE id = ?"), [id], summary_of)?
        .pop()
        .ok_or_else(|| RunSummary::unknown(id))
}

pub(crate) fn summary_of(row: &Row<'_>) -> Result<RunSummary> {
    Ok(RunSummary {
        id: row.get(0)?,
        graph: row.get(1)?,
        status: serde_json::from_value(Json::String(row.get(2)?))?,
        started_at: unsigned(row, 3)?,
        updated_at: unsigned(row, 4)?,
        last_seq: unsigned(row, 5)?,
        standing: serde_json::from_value(Json::String(row.get(6)?))?,
        source: row.get(7)?,
        parent: parent_of(row, 8)?,
        thread: row.get(9)?,
        ledger: row.get(10)?,
        input: row.get(11)?,
    })
}

pub(crate) fn entries(
    connection: &Connection,
    run: i64,
    after: u64,
    up_to: u64,
) -> Result<Vec<Entry>> {
    let sql = "SELECT seq, at, event, payloads FROM entries WHERE run = ? AND seq > ? AND seq <= ? ORDER BY seq";
    let mut loader = Loader::new(connection);
    all(connection, sql, [run, signed(after), signed(up_to)], |row| {
        let (text, moved) = (row.get_ref(2)?.as_str()?, row.get_ref(3)?.as_str_or_null()?);
        let event = loader.rejoin(text, moved)?;
        Ok(Entry { seq: unsigned(row, 0)?, at: unsigned(row, 1)?, event })
    })
}

pub(crate) fn snapshot(connection: &Connection, run: i64, seq: u64) -> Result<Option<Payload>> {
    let sql =
        "SELECT checkpoint FROM snapshots WHERE run = ? AND seq <= ? ORDER BY seq DESC LIMIT 1";
    Ok(all(connection, sql, [run, signed(seq)], |row| Payload::from_text(row.get(0)?))?.pop())
}

pub(crate) fn step_seq(
    connection: &Connection,
    run: i64,
    graph: &str,
    step: u32,
) -> Result<Option<u64>> {
    let sql = "SELECT seq FROM steps WHERE run = ?1 AND graph = ?2 AND step <= ?3
               AND EXISTS (SELECT 1 FROM steps WHERE run = ?1 AND graph = ?2 AND step >= ?3)
               ORDER BY seq DESC LIMIT 1";
    Ok(all(connection, sql, (run, graph, step), |row| unsigned(row, 0))?.pop())
}

pub(crate) fn effect(
    connection: &Connection,
    ledger: &str,
    key: &str,
) -> Result<Option<EffectRecord>> {
    Ok(lines(
        connection,
        "SELECT event, payloads FROM effects WHERE ledger = ? AND key = ?",
        [ledger, key],
    )?
    .pop())
}

pub(crate) fn ledger(connection: &Connection, ledger: &str) -> Result<Vec<EffectRecord>> {
    lines(
        connection,
        "SELECT event, payloads FROM effects WHERE ledger = ? ORDER BY rowid",
        [ledger],
    )
}

fn lines(connection: &Connection, sql: &str, params: impl Params) -> Result<Vec<EffectRecord>> {
    let mut loader = Loader::new(connection);
    all(connection, sql, params, |row| {
        match loader.rejoin(row.get_ref(0)?.as_str()?, row.get_ref(1)?.as_str_or_null()?)? {
            Event::Effect(record) => Ok(record),
            _ => Err(Error::msg("a line of the ledger is damaged")),
        }
    })
}

pub(crate) fn all<T>(
    connection: &Connection,
    sql: &str,
    params: impl Params,
    read: impl FnMut(&Row<'_>) -> Result<T>,
) -> Result<Vec<T>> {
    connection.prepare_cached(sql)?.query_and_then(params, read)?.collect()
}
