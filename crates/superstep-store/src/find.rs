//! Lists of runs.

use rusqlite::{Connection, Params, named_params};
use superstep_core::Result;
use superstep_graph::journal::{RunPage, RunQuery, RunSummary, Standing, Turn};

use crate::locks::Locks;
use crate::payloads::Loader;
use crate::read::{RUNS, all, signed, summary_of, turn_of, unsigned};

/// A crash is stored nowhere, so `:crashed` lists the runs that have had one.
const MATCHING: &str = "SELECT n FROM runs
    WHERE (:graph IS NULL OR graph = :graph) AND (:source IS NULL OR source = :source)
      AND (:thread IS NULL OR thread = :thread) AND (:ledger IS NULL OR ledger = :ledger)
      AND started_at >= :after AND started_at < :before
      AND (:standings = '[]' OR iif(standing = 'running' AND id IN (SELECT value FROM json_each(:crashed)), 'crashed', standing)
                                IN (SELECT value FROM json_each(:standings)))
      AND (:words = '[]' OR NOT EXISTS (
              SELECT 1 FROM words, json_each(:words) AS word
              WHERE run = n AND instr(beginning, word.value) = 0 AND instr(outcome, word.value) = 0))
    ORDER BY n DESC";

const IS_LAST_TURN: &str = "NOT EXISTS (SELECT 1 FROM runs AS later WHERE later.thread = runs.thread AND later.turn > runs.turn)";

pub(crate) fn page(connection: &Connection, locks: &Locks, query: &RunQuery) -> Result<RunPage> {
    let mut crashed: Vec<String> = Vec::new();
    if query.standings.iter().any(|it| matches!(it, Standing::Running | Standing::Crashed)) {
        crashed = all(connection, "SELECT id FROM runs WHERE standing = 'running'", [], |row| {
            Ok(row.get(0)?)
        })?;
        crashed.retain(|id| !locks.is_held(id));
    }
    let params = named_params! {
        ":graph": query.graph,
        ":source": query.source,
        ":thread": query.thread,
        ":ledger": query.ledger,
        ":after": signed(query.started_after.unwrap_or(0)),
        ":before": signed(query.started_before.unwrap_or(u64::MAX)),
        ":standings": serde_json::to_string(&query.standings)?,
        ":crashed": serde_json::to_string(&crashed)?,
        ":words": serde_json::to_string(&query.words())?,
    };
    let matching = all(connection, MATCHING, params, |row| unsigned(row, 0))?;
    let wanted = (0..).zip(&matching).skip_while(|(at, _)| *at < query.offset);
    let wanted =
        wanted.take_while(|(at, _)| query.limit.is_none_or(|limit| at - query.offset < limit));
    let wanted = serde_json::to_string(&wanted.map(|(_, n)| n).collect::<Vec<_>>())?;
    let sql = format!("{RUNS} WHERE n IN (SELECT value FROM json_each(?)) ORDER BY n DESC");
    Ok(RunPage { runs: all(connection, &sql, [wanted], summary_of)?, total: matching.len() as u64 })
}

pub(crate) fn graph_names(connection: &Connection) -> Result<Vec<String>> {
    all(connection, "SELECT DISTINCT graph FROM runs ORDER BY graph", [], |row| Ok(row.get(0)?))
}

pub(crate) fn turns(connection: &Connection, thread: &str) -> Result<Vec<(RunSummary, Turn)>> {
    with_turns(connection, "thread = ? ORDER BY turn", [thread])
}

pub(crate) fn threads(
    connection: &Connection,
    graph: &str,
    limit: u64,
) -> Result<Vec<(RunSummary, Turn)>> {
    let clause =
        format!("thread IS NOT NULL AND graph = ? AND {IS_LAST_TURN} ORDER BY n DESC LIMIT ?");
    with_turns(connection, &clause, (graph, signed(limit)))
}

/// The run's thread, if that has a later turn.
pub(crate) fn moved_on(connection: &Connection, id: &str) -> Result<Option<String>> {
    let sql = format!("SELECT thread FROM runs WHERE id = ? AND NOT {IS_LAST_TURN}");
    Ok(all(connection, &sql, [id], |row| Ok(row.get(0)?))?.pop())
}

fn with_turns(
    connection: &Connection,
    clause: &str,
    params: impl Params,
) -> Result<Vec<(RunSummary, Turn)>> {
    let mut loader = Loader::new(connection);
    let rows = all(connection, &format!("{RUNS} WHERE {clause}"), params, |row| {
        Ok(Some(summary_of(row)?).zip(turn_of(row, &mut loader)?))
    });
    Ok(rows?.into_iter().flatten().collect())
}
