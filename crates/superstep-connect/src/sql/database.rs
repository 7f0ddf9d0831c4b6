//! An SQLite file, and making it from a seed script.

use std::io::ErrorKind::AlreadyExists;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::{Connection, ErrorCode, MAIN_DB, OpenFlags, ffi};
use superstep_core::{Error, ErrorKind, Result};
use tempfile::NamedTempFile;

use super::{failure, message};

/// How long to wait for another writer, in this process or another.
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

/// An SQLite database. It is opened for each use, so other processes can share it.
#[derive(Clone, Debug)]
#[must_use]
pub struct Database {
    path: PathBuf,
    seed: Option<Seed>,
}

#[derive(Clone, Debug)]
enum Seed {
    File(PathBuf),
    Text(Arc<str>),
}

impl Database {
    /// The database at `path`, which must exist unless it is given a seed.
    pub fn open(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), seed: None }
    }

    /// Creates it by running this script, if it does not exist when first used.
    pub fn seed_sql(self, script: impl Into<Arc<str>>) -> Self {
        Self { seed: Some(Seed::Text(script.into())), ..self }
    }

    /// As [`seed_sql`](Self::seed_sql), with the script in a file.
    pub fn seed_file(self, script: impl Into<PathBuf>) -> Self {
        Self { seed: Some(Seed::File(script.into())), ..self }
    }

    /// Replaces all its content with the seed's, in one transaction. Others may have it open.
    pub async fn reset(&self) -> Result<()> {
        let database = self.clone();
        tokio::task::spawn_blocking(move || {
            let path = database.path.display();
            let refusal = || Error::refused(format!("{path} has no seed script to be reset from"));
            let seeded = database.build(database.seed.as_ref().ok_or_else(refusal)?)?;
            let Some(seeded) = database.adopt(seeded)? else { return Ok(()) };
            let progress = None::<fn(rusqlite::backup::Progress)>;
            database.connect()?.restore(MAIN_DB, seeded.path(), progress).map_err(failure)
        })
        .await?
    }

    /// Starts it empty if it has no seed.
    #[cfg(feature = "retrieval")]
    pub(crate) fn created_if_missing(self) -> Self {
        if self.seed.is_some() { self } else { self.seed_sql("") }
    }

    /// Blocks, so call it off the async threads.
    pub(crate) fn connect(&self) -> Result<Connection> {
        if !self.path.exists() {
            let missing =
                || self.unusable("does not exist: correct its `path`, or give it a `seed` script");
            self.adopt(self.build(self.seed.as_ref().ok_or_else(missing)?)?)?;
        }
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let mut connection = Connection::open_with_flags(&self.path, flags)
            .map_err(|error| self.unusable(format!("cannot be opened: {}", message(&error))))?;
        connection.authorizer(Some(only_this_file)).map_err(failure)?;
        connection.busy_timeout(BUSY_TIMEOUT).map_err(failure)?;
        connection.pragma_update(None, "foreign_keys", true).map_err(failure)?;
        Ok(connection)
    }

    /// Runs the seed into a file beside the database, so that nobody sees it half made.
    fn build(&self, seed: &Seed) -> Result<NamedTempFile> {
        let (name, script) = match seed {
            Seed::Text(script) => ("its seed".into(), Arc::clone(script)),
            Seed::File(path) => {
                let unreadable = |error| {
                    self.unusable(format!("cannot be seeded from {}: {error}", path.display()))
                };
                (
                    path.display().to_string(),
                    std::fs::read_to_string(path).map_err(unreadable)?.into(),
                )
            }
        };
        let folder = self.path.parent().unwrap_or(Path::new(""));
        let file = std::fs::create_dir_all(folder).and_then(|()| NamedTempFile::new_in(folder));
        let file = file.map_err(|error| self.unusable(format!("cannot be created: {error}")))?;
        run_seed(file.path(), &script)
            .map_err(|why| self.unusable(format!("cannot be seeded from {name}: {why}")))?;
        file.as_file().sync_all()?;
        Ok(file)
    }

    /// Makes `seeded` the database, or hands it back if there already is one.
    fn adopt(&self, seeded: NamedTempFile) -> Result<Option<NamedTempFile>> {
        match seeded.persist_noclobber(&self.path) {
            Ok(_) => Ok(None),
            Err(taken) if taken.error.kind() == AlreadyExists => Ok(Some(taken.file)),
            Err(failed) => Err(self.unusable(format!("cannot be created: {}", failed.error))),
        }
    }

    fn unusable(&self, why: impl std::fmt::Display) -> Error {
        Error::new(ErrorKind::Connection, format!("the database {} {why}", self.path.display()))
    }
}

/// Refuses ATTACH, which VACUUM INTO uses too: a workspace is trusted with the files that it names.
fn only_this_file(asked: AuthContext) -> Authorization {
    match asked.action {
        // A plain VACUUM works in a nameless temporary file.
        AuthAction::Attach { filename: "" } => Authorization::Allow,
        AuthAction::Attach { .. } | AuthAction::Unknown { code: ffi::SQLITE_ATTACH, .. } => {
            Authorization::Deny
        }
        _ => Authorization::Allow,
    }
}

fn run_seed(path: &Path, script: &str) -> Result<(), String> {
    let describe = |error: rusqlite::Error| match &error {
        // `sql` is the rest of the script, from the statement that failed.
        rusqlite::Error::SqlInputError { sql, offset, .. } => {
            let at = script.len().saturating_sub(sql.len()) + usize::try_from(*offset).unwrap_or(0);
            let line = 1 + script.bytes().take(at).filter(|&byte| byte == b'\n').count();
            format!("line {line}: {}", message(&error))
        }
        _ if error.sqlite_error_code() == Some(ErrorCode::AuthorizationForStatementDenied) => {
            "it cannot reach other files with ATTACH or VACUUM INTO".into()
        }
        _ => message(&error),
    };
    let mut connection = Connection::open(path).map_err(describe)?;
    connection.authorizer(Some(only_this_file)).map_err(describe)?;
    // The file is thrown away on failure and synced once on success.
    connection
        .execute_batch("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY")
        .map_err(describe)?;
    connection.execute_batch(script).map_err(describe)?;
    if !connection.is_autocommit() {
        return Err("it has a BEGIN with no COMMIT".into());
    }
    connection.close().map_err(|(_, error)| describe(error))
}
