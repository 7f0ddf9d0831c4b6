//! Opens a run database and brings it to the current format.

use std::path::Path;
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};
use rusqlite_migration::{M, Migrations};
use superstep_core::{Error, Result};

use crate::locks::Locks;
use crate::trouble::damaged;

/// "SSTP". It keeps runs out of a database that belongs to something else.
const APPLICATION_ID: i32 = 0x5353_5450;

/// One for each format version. A released one never changes.
const MIGRATIONS: [&str; 1] = [include_str!("schema.sql")];

pub(crate) fn connect(path: &Path) -> Result<Connection> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(Duration::from_secs(60))?;
    // In a file from elsewhere, a view in the place of a table could run for ever.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
    // Writes are grouped, so every commit can afford to reach the disk.
    connection.pragma_update(None, "synchronous", "FULL")?;
    connection.pragma_update(None, "fullfsync", true)?;
    // The log is folded in at 1 MB, and cut back to that after a larger write.
    connection.pragma_update(None, "wal_autocheckpoint", 250)?;
    connection.pragma_update(None, "journal_size_limit", 1 << 20)?;
    Ok(connection)
}

pub(crate) fn migrate(connection: &mut Connection, locks: &Locks) -> Result<()> {
    if is_current(connection)? {
        return Ok(());
    }
    // SQLite does not wait for its own locks while the journal mode changes.
    let _alone = locks.for_migration()?;
    if is_current(connection)? {
        return Ok(());
    }
    mark(connection)?;
    connection.pragma_update(None, "journal_mode", "WAL")?;
    update(connection)
}

/// What a file holds.
#[derive(PartialEq, Eq)]
pub(crate) enum Contents {
    /// A store's own database, which keeps a write-ahead log.
    Store,
    SavedRun,
    Other,
}

/// It asks SQLite, since closing a plain handle would drop this process's locks on the file.
pub(crate) fn contents(path: &Path) -> Result<Contents> {
    let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    let sql = "SELECT application_id, journal_mode = 'wal' FROM pragma_application_id, pragma_journal_mode";
    Ok(match connection.query_row(sql, [], |row| row.try_into())? {
        (APPLICATION_ID, true) => Contents::Store,
        (APPLICATION_ID, false) => Contents::SavedRun,
        _ => Contents::Other,
    })
}

/// Sets up a file that nobody else has open.
pub(crate) fn create(connection: &mut Connection) -> Result<()> {
    mark(connection)?;
    update(connection)
}

fn mark(connection: &Connection) -> Result<()> {
    // Only a database that is still empty can be told to give freed pages back.
    connection.pragma_update(None, "auto_vacuum", "INCREMENTAL")?;
    Ok(connection.pragma_update(None, "application_id", APPLICATION_ID)?)
}

fn update(connection: &mut Connection) -> Result<()> {
    Ok(Migrations::from_iter(MIGRATIONS.map(M::up)).to_latest(connection)?)
}

fn is_current(connection: &Connection) -> Result<bool> {
    let (owner, version, tables): (i32, i32, u32) = connection.query_row(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
         FROM pragma_application_id, pragma_user_version",
        [],
        |row| row.try_into(),
    )?;
    if owner != APPLICATION_ID && (owner != 0 || tables > 0) {
        return Err(Error::msg("it holds something other than Superstep runs"));
    }
    if version < 0 || (version == 0 && tables > 0) {
        return Err(damaged("it has no format version"));
    }
    if version as usize > MIGRATIONS.len() {
        return Err(Error::msg(format!(
            "a newer Superstep wrote it (format {version}); upgrade to open it"
        )));
    }
    Ok(version as usize == MIGRATIONS.len())
}
