//! Deletes runs, and gives the room that they took back to the file system.

use rusqlite::{Connection, TransactionBehavior};
use superstep_core::Result;
use superstep_graph::journal::RunSummary;

use crate::locks::Locks;
use crate::read;

const BUILT_ON: &str = "
    WITH going (id) AS (SELECT value FROM json_each(?))
    SELECT id, thread FROM runs WHERE id IN going AND EXISTS (
        SELECT 1 FROM runs AS later
        WHERE later.thread = runs.thread AND later.turn > runs.turn AND later.id NOT IN going
    ) LIMIT 1";

const UNUSED: &str = "
    DELETE FROM effects WHERE ledger NOT IN (SELECT ledger FROM runs);
    DELETE FROM ledgers WHERE name NOT IN (SELECT ledger FROM runs);
    WITH named (id) AS (
        SELECT value ->> 1 FROM entries, json_each(entries.payloads)
        UNION SELECT value ->> 1 FROM effects, json_each(effects.payloads)
        UNION SELECT value FROM runs, json_each(json_array(shape, definition, input, state, turn_note))
              WHERE value IS NOT NULL
    )
    DELETE FROM payloads WHERE id NOT IN named AND id NOT IN (
        SELECT piece.value FROM payloads AS whole, json_each(iif(whole.pieced, whole.text, '[]')) AS piece
        WHERE whole.pieced AND whole.id IN named
    );";

/// Whoever claims one of them meanwhile can write nothing, and so fires nothing: its row is gone.
pub(crate) fn delete(connection: &mut Connection, locks: &Locks, ids: &[String]) -> Result<()> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for id in ids {
        read::summary(&transaction, id)?.check_deletable()?;
        if locks.is_held(id) {
            return Err(RunSummary::busy(id));
        }
    }
    let (listed, runs) =
        (serde_json::to_string(ids)?, "runs WHERE id IN (SELECT value FROM json_each(?))");
    let built_on =
        read::all(&transaction, BUILT_ON, [&listed], |row| Ok(<(String, String)>::try_from(row)?))?;
    if let Some((id, thread)) = built_on.first() {
        return Err(RunSummary::built_on(id, thread));
    }
    for table in ["entries", "steps", "snapshots", "words", "cancellations"] {
        transaction.execute(
            &format!("DELETE FROM {table} WHERE run IN (SELECT n FROM {runs})"),
            [&listed],
        )?;
    }
    transaction.execute(&format!("DELETE FROM {runs}"), [&listed])?;
    transaction.execute_batch(UNUSED)?;
    transaction.commit()?;
    ids.iter().for_each(|id| locks.remove(id));
    // The first frees a page for each row that is read from it.
    connection.pragma_query(None, "incremental_vacuum", |_| Ok(()))?;
    Ok(connection.pragma_update_and_check(None, "wal_checkpoint", "TRUNCATE", |_| Ok(()))?)
}
