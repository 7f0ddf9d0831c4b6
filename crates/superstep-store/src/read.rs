//! The queries.

use rusqlite::{Connection, Params, Row};
use superstep_core::{Json, Payload, Result};
use superstep_graph::journal::{Entry, Parent, RunRecord, RunSummary, Turn};

use crate::checksum;
use crate::payloads::Loader;
use crate::trouble::damaged;

/// The order of the columns is part of the format, as the checksum depends on it.
pub(crate) const RUNS: &str =
    "SELECT id, graph, status, started_at, updated_at, last_seq, standing, source, parent, thread,
            ledger, input_start, turn, turn_note, shape, definition, input, state, n, epoch, checksum
     FROM runs";

/// What a claim or a query needs to know of its run.
pub(crate) struct Identity {
    pub(crate) n: i64,
    pub(crate) epoch: i64,
    pub(crate) ledger: String,
    pub(crate) last_seq: u64,
}

/// SQLite's integers are signed; `u64::MAX` as a bound means "no bound".
pub(crate) fn signed(number: u64) -> i64 {
    i64::try_from(number).unwrap_or(i64::MAX)
}

pub(crate) fn unsigned(row: &Row<'_>, column: usize) -> Result<u64> {
    Ok(u64::try_from(row.get::<_, i64>(column)?)?)
}

fn run<T>(
    connection: &Connection,
    id: &str,
    mut read: impl FnMut(&Row<'_>, RunSummary) -> Result<T>,
) -> Result<T> {
    let mut found =
        all(connection, &format!("{RUNS} WHERE id = ?"), [id], |row| match summary_of(row)? {
            summary if summary.id == id => read(row, summary),
            _ => Err(damaged("its index of runs is wrong")),
        })?;
    found.pop().ok_or_else(|| RunSummary::unknown(id))
}

pub(crate) fn identity(connection: &Connection, id: &str) -> Result<Identity> {
    run(connection, id, |row, RunSummary { ledger, last_seq, .. }| {
        Ok(Identity { n: row.get("n")?, epoch: row.get("epoch")?, ledger, last_seq })
    })
}

pub(crate) fn record(connection: &Connection, id: &str) -> Result<RunRecord> {
    let mut loader = Loader::new(connection);
    run(connection, id, |row, RunSummary { id, graph, started_at, ledger, source, parent, .. }| {
        let mut optional =
            |column| row.get::<_, Option<i64>>(column)?.map(|id| loader.get(id)).transpose();
        Ok(RunRecord {
            id,
            graph,
            started_at,
            ledger,
            source,
            parent,
            definition: optional("definition")?,
            input: optional("input")?,
            state: optional("state")?,
            shape: loader.get(row.get("shape")?)?,
            turn: turn_of(row, &mut loader)?,
        })
    })
}

pub(crate) fn turn_of(row: &Row<'_>, loader: &mut Loader<'_>) -> Result<Option<Turn>> {
    let Some(thread) = row.get("thread")? else { return Ok(None) };
    Ok(Some(Turn { thread, number: row.get("turn")?, note: loader.get(row.get("turn_note")?)? }))
}

fn parent_of(row: &Row<'_>, column: usize) -> Result<Option<Parent>> {
    Ok(row.get_ref(column)?.as_str_or_null()?.map(serde_json::from_str).transpose()?)
}

pub(crate) fn summary(connection: &Connection, id: &str) -> Result<RunSummary> {
    run(connection, id, |_, summary| Ok(summary))
}

pub(crate) fn summary_of(row: &Row<'_>) -> Result<RunSummary> {
    checksum::verify(row, "a run")?;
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
    run: &Identity,
    after: u64,
    up_to: u64,
) -> Result<Vec<Entry>> {
    let sql = "SELECT ?1, seq, at, event, payloads, checksum FROM entries
               WHERE run = ?1 AND seq > ?2 AND seq <= ?3 ORDER BY seq";
    let mut loader = Loader::new(connection);
    let entries = all(connection, sql, [run.n, signed(after), signed(up_to)], |row| {
        checksum::verify(row, "an entry of a journal")?;
        let (text, moved) = (row.get_ref(3)?.as_str()?, row.get_ref(4)?.as_str_or_null()?);
        let event = loader.rejoin(text, moved)?;
        Ok(Entry { seq: unsigned(row, 1)?, at: unsigned(row, 2)?, event })
    })?;
    let wanted = after.saturating_add(1)..=up_to.min(run.last_seq);
    match entries.iter().map(|entry| entry.seq).eq(wanted) {
        true => Ok(entries),
        false => Err(damaged("entries of a journal are missing")),
    }
}

pub(crate) fn snapshot(connection: &Connection, run: i64, seq: u64) -> Result<Option<Payload>> {
    let sql = "SELECT ?1, seq, checkpoint, checksum FROM snapshots
               WHERE run = ?1 AND seq <= ?2 ORDER BY seq DESC LIMIT 1";
    let mut found = all(connection, sql, [run, signed(seq)], |row| {
        checksum::verify(row, "a checkpoint")?;
        Payload::from_text(row.get(2)?)
    })?;
    Ok(found.pop())
}

pub(crate) fn step_seq(
    connection: &Connection,
    run: i64,
    graph: &str,
    step: u32,
) -> Result<Option<u64>> {
    let sql =
        "SELECT ?1, ?2, step, seq, checksum FROM steps WHERE run = ?1 AND graph = ?2 AND step <= ?3
               AND EXISTS (SELECT 1 FROM steps WHERE run = ?1 AND graph = ?2 AND step >= ?3)
               ORDER BY seq DESC LIMIT 1";
    let mut found = all(connection, sql, (run, graph, step), |row| {
        checksum::verify(row, "a step")?;
        unsigned(row, 3)
    })?;
    Ok(found.pop())
}

pub(crate) fn all<T>(
    connection: &Connection,
    sql: &str,
    params: impl Params,
    read: impl FnMut(&Row<'_>) -> Result<T>,
) -> Result<Vec<T>> {
    connection.prepare_cached(sql)?.query_and_then(params, read)?.collect()
}
