//! Says what went wrong with a database in words that a person can act on.

use std::fmt::Display;
use std::path::Path;

use rusqlite::ErrorCode;
use superstep_core::{Error, ErrorKind};

pub(crate) fn damaged(detail: impl Display) -> Error {
    Error::msg(format!("it is damaged ({detail}); restore it from a backup, or move it aside"))
}

pub(crate) fn explain(path: &Path, error: Error) -> Error {
    match error.kind() {
        ErrorKind::Refused => error,
        _ => plain(error)
            .with_kind(ErrorKind::Store)
            .context(format!("run database {}", path.display())),
    }
}

pub(crate) fn plain(error: Error) -> Error {
    let sqlite = match error.downcast_ref() {
        Some(rusqlite_migration::Error::RusqliteError { err, .. }) => Some(err),
        _ => error.downcast_ref(),
    };
    let Some(sqlite) = sqlite else {
        let is_unreadable = error.downcast_ref::<serde_json::Error>().is_some();
        return if is_unreadable { damaged(error) } else { error };
    };
    let cause = match sqlite.sqlite_error_code() {
        Some(ErrorCode::DiskFull) => "the disk is full; make room on it",
        Some(ErrorCode::SystemIoFailure) => {
            "the disk is full or failing; make room on it, or check it"
        }
        Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
            "it cannot be opened for writing; check the permissions of the file and its folder"
        }
        Some(ErrorCode::DatabaseBusy) => {
            "another program has kept it to itself for a minute; close that"
        }
        Some(ErrorCode::NotADatabase) => "it is not a database, or it is damaged",
        // The queries are fixed, so it is the file that has lost a table, a row or a value's type.
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::Unknown) | None => return damaged(sqlite),
        Some(_) => return error,
    };
    Error::msg(cause)
}
