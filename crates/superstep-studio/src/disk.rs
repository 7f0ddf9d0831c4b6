//! Reading and writing users' files.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use superstep_core::Json;
use superstep_file::Document;

use crate::Failure;

/// Reads a text file. A failure names the file.
pub fn read_text(path: &Path) -> Result<String, Failure> {
    fs::read_to_string(path).map_err(|error| Failure::at(path, error))
}

/// Replaces a file's contents in one step, so that a crash leaves either the old or the new text.
pub(crate) fn write_atomically(path: &Path, text: &[u8]) -> Result<(), Failure> {
    replace(path, text).map_err(|error| Failure::at(path, error))
}

fn replace(path: &Path, text: &[u8]) -> io::Result<()> {
    // Writing to the link's target keeps a symbolic link a link.
    let target = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = target.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // Not `tempfile()`: its private permissions would carry over to a new file.
    let mut draft =
        tempfile::Builder::new().make_in(folder, |draft| fs::File::create_new(draft))?;
    draft.write_all(text)?;
    if let Ok(existing) = fs::metadata(&target) {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.as_file().sync_all()?;
    draft.persist(&target)?;
    Ok(())
}

/// Reads JSON that a person typed or saved. `what` names it in a failure.
pub fn parse_json(text: &str, what: impl fmt::Display) -> Result<Json, Failure> {
    let text = text.trim_start_matches('\u{feff}');
    let json = serde_json::from_str(text)
        .map_err(|error| Failure::new(format!("{what} is not valid JSON: {error}")))?;
    // serde keeps the last of a repeated key. The reader of graph files refuses it, in any object.
    Document::parse("", &format!(r#"{{"value": {text}}}"#))
        .map_err(|problem| Failure::new(format!("{what}: {}", problem.message)))?;
    Ok(json)
}

/// The full path of a file or folder that exists.
pub(crate) fn resolve(path: &Path) -> Result<PathBuf, Failure> {
    dunce::canonicalize(path).map_err(|error| Failure::at(path, error))
}
