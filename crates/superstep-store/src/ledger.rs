//! The effect ledgers. A line that damage had hidden would let its effect fire again, so each
//! ledger also keeps the sum of its keys' checksums.

use rusqlite::{Connection, Params};
use superstep_core::Result;
use superstep_graph::journal::{EffectRecord, Event};

use crate::checksum;
use crate::payloads::{self, Loader};
use crate::read::all;
use crate::trouble::damaged;

/// Makes a new run's ledger, unless its family has one.
pub(crate) fn join(connection: &Connection, ledger: &str) -> Result<()> {
    connection.prepare_cached("INSERT OR IGNORE INTO ledgers VALUES (?, 0)")?.execute([ledger])?;
    check_whole(connection, ledger)
}

pub(crate) fn check_whole(connection: &Connection, ledger: &str) -> Result<()> {
    let stored: Vec<i64> = all(
        connection,
        "SELECT keys FROM ledgers WHERE name = ?",
        [ledger],
        |row| Ok(row.get(0)?),
    )?;
    // A scan of a damaged index can pass a key that a search for it would miss.
    let findable = "SELECT key FROM effects AS line WHERE ledger = ?1
                    AND EXISTS (SELECT 1 FROM effects WHERE ledger = ?1 AND key = line.key)";
    let found =
        all(connection, findable, [ledger], |row| Ok(i64::from(checksum::of([row.get_ref(0)?]))))?;
    match stored == [found.into_iter().sum::<i64>()] {
        true => Ok(()),
        false => Err(damaged("its ledger of effects is not whole")),
    }
}

pub(crate) fn line(
    connection: &Connection,
    ledger: &str,
    key: &str,
) -> Result<Option<EffectRecord>> {
    let sql =
        "SELECT ?1, ?2, event, payloads, checksum FROM effects WHERE ledger = ?1 AND key = ?2";
    Ok(read(connection, sql, [ledger, key])?.pop())
}

pub(crate) fn lines(connection: &Connection, ledger: &str) -> Result<Vec<EffectRecord>> {
    check_whole(connection, ledger)?;
    let sql =
        "SELECT ?1, key, event, payloads, checksum FROM effects WHERE ledger = ?1 ORDER BY rowid";
    read(connection, sql, [ledger])
}

/// Adds a line. If its key has one, `replaces` says which of the two stays.
pub(crate) fn write(
    connection: &Connection,
    ledger: &str,
    new: EffectRecord,
    replaces: fn(&EffectRecord, &EffectRecord) -> Result<bool>,
) -> Result<()> {
    let key = new.key.clone();
    match line(connection, ledger, &key)? {
        Some(earlier) if !replaces(&new, &earlier)? => return Ok(()),
        Some(_) => {}
        None => {
            let mut count =
                connection.prepare_cached("UPDATE ledgers SET keys = keys + ? WHERE name = ?")?;
            count.execute((checksum::of([key.as_str().into()]), ledger))?;
        }
    }
    let (event, moved) = payloads::split(connection, Event::Effect(new))?;
    let sql = "INSERT INTO effects VALUES (?1, ?2, ?3, ?4, ?5)
               ON CONFLICT DO UPDATE SET event = ?3, payloads = ?4, checksum = ?5";
    checksum::insert(connection, sql, &[&ledger, &key, &event, &moved]).map(drop)
}

fn read(connection: &Connection, sql: &str, params: impl Params) -> Result<Vec<EffectRecord>> {
    let mut loader = Loader::new(connection);
    all(connection, sql, params, |row| {
        checksum::verify(row, "an effect")?;
        match loader.rejoin(row.get_ref(2)?.as_str()?, row.get_ref(3)?.as_str_or_null()?)? {
            Event::Effect(record) => Ok(record),
            _ => Err(damaged("a line of the ledger is no effect")),
        }
    })
}
