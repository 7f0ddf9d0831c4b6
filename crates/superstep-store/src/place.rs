//! Notices that an open database has been deleted or replaced. Writes to it would still succeed,
//! and be lost.

use std::path::{Path, PathBuf};
use std::{fs, io};

#[derive(Clone)]
pub(crate) struct Place {
    /// The database and its write-ahead log, each with the file that was there on opening.
    files: [(PathBuf, Option<u64>); 2],
}

impl Place {
    pub(crate) fn of(database: &Path) -> io::Result<Self> {
        let database = fs::canonicalize(database)?;
        let files = [database.clone(), suffixed(&database, "-wal")];
        Ok(Self { files: files.map(|file| (file.clone(), file_at(&file))) })
    }

    pub(crate) fn is_unchanged(&self) -> bool {
        self.files.iter().all(|(path, file)| file_at(path) == *file)
    }
}

pub(crate) fn suffixed(database: &Path, suffix: &str) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// It must not open the file: closing it would drop the locks that SQLite holds on it.
#[cfg(unix)]
fn file_at(path: &Path) -> Option<u64> {
    fs::metadata(path).ok().map(|file| std::os::unix::fs::MetadataExt::ino(&file))
}

/// Windows lets nobody delete or replace an open database.
#[cfg(not(unix))]
fn file_at(_: &Path) -> Option<u64> {
    None
}
