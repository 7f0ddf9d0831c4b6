//! Reading and writing users' files.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use superstep_connect::read_text_file;
use superstep_core::{Json, read_json};

use crate::Failure;

/// Reads a text file. A failure names the file.
pub fn read_text(path: &Path) -> Result<String, Failure> {
    read_text_file(path).map_err(|error| Failure::at(path, error))
}

/// Replaces a file's contents in one step, so that a crash leaves either the old or the new text.
pub(crate) fn write_atomically(path: &Path, text: &[u8]) -> Result<(), Failure> {
    // Writing to the link's target keeps a symbolic link a link.
    let target = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    replace(&target, text, fs::File::sync_all).map_err(|error| Failure::at(path, error))
}

/// The same for a file of our own that is written at every edit: it does not wait for the disk.
pub(crate) fn write_unsynced(path: &Path, text: &[u8]) -> Result<(), Failure> {
    replace(path, text, |_| Ok(())).map_err(|error| Failure::at(path, error))
}

/// Moves a file, and makes the folder that it goes to.
pub(crate) fn move_file(from: &Path, to: &Path) -> Result<(), Failure> {
    let made = to.parent().map_or(Ok(()), fs::create_dir_all);
    made.and_then(|()| fs::rename(from, to)).map_err(|error| Failure::at(from, error))
}

fn replace(target: &Path, text: &[u8], sync: fn(&fs::File) -> io::Result<()>) -> io::Result<()> {
    let folder = target.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // Not `tempfile()`: its private permissions would carry over to a new file.
    let mut draft =
        tempfile::Builder::new().make_in(folder, |draft| fs::File::create_new(draft))?;
    draft.write_all(text)?;
    if let Ok(existing) = fs::metadata(target) {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    sync(draft.as_file())?;
    draft.persist(target)?;
    Ok(())
}

/// Reads JSON that a person typed or saved. `what` names it in a failure.
pub fn parse_json(text: &str, what: impl fmt::Display) -> Result<Json, Failure> {
    read_json(text).map_err(|bad| Failure::new(format!("{what}: {bad}")))
}

/// The full path of a file or folder that exists.
pub(crate) fn resolve(path: &Path) -> Result<PathBuf, Failure> {
    dunce::canonicalize(path).map_err(|error| Failure::at(path, error))
}
