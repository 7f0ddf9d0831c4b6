//! Writes an export into a folder without destroying anything that Superstep did not write.

use std::collections::BTreeMap;
use std::path::{Component, Path};
use std::{fs, io};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::ExportError;

const RECORD: &str = ".superstep-export.json";

/// Files that users are expected to adapt. An edit to one stands until the export would change it too.
const SETTINGS: [&str; 4] = ["Cargo.toml", "superstep.json", "README.md", ".gitignore"];

/// What the last export wrote.
#[derive(Default, Serialize, Deserialize)]
struct Record {
    graph: String,
    /// The SHA-256 of each file, by path.
    files: BTreeMap<String, String>,
}

/// Writes all of `files`, or nothing. `lock` is only a starting point, as Cargo rewrites it.
pub(crate) fn write(
    out: &Path,
    graph: &str,
    files: &[(String, Vec<u8>)],
    lock: &str,
) -> Result<(), ExportError> {
    let before = read_record(out, graph)?;
    let after = Record {
        graph: graph.to_owned(),
        files: files.iter().map(|(path, bytes)| (path.clone(), digest(bytes))).collect(),
    };

    let (mut to_write, mut to_remove, mut edited) = (Vec::new(), Vec::new(), Vec::new());
    for (path, bytes) in files {
        let (found, old, new) =
            (digest_on_disk(out, path)?, before.files.get(path), &after.files[path]);
        match &found {
            Some(found) if found == new => {}
            Some(_) if old == Some(new) && SETTINGS.contains(&path.as_str()) => {}
            Some(found) if Some(found) != old => edited.push(path.clone()),
            _ => to_write.push((path, bytes)),
        }
    }
    for (path, old) in before.files.iter().filter(|(path, _)| !after.files.contains_key(*path)) {
        match digest_on_disk(out, path)? {
            Some(found) if found == *old => to_remove.push(out.join(path)),
            Some(_) => edited.push(path.clone()),
            None => {}
        }
    }
    if !edited.is_empty() {
        return Err(ExportError::Edited { folder: out.to_owned(), files: edited });
    }

    // The record comes first too, so that an export cut short can be run again.
    if before.files.is_empty() {
        save_record(out, &before)?;
    }
    to_write.into_iter().try_for_each(|(path, bytes)| put(&out.join(path), bytes))?;
    to_remove.iter().try_for_each(|path| fs::remove_file(path).map_err(failed(path)))?;
    if !out.join("Cargo.lock").exists() {
        put(&out.join("Cargo.lock"), lock)?;
    }
    save_record(out, &after)
}

fn read_record(out: &Path, graph: &str) -> Result<Record, ExportError> {
    let occupied = |holds: String| ExportError::Occupied { folder: out.to_owned(), holds };
    let Some(text) = if_present(fs::read(out.join(RECORD))).map_err(failed(out))? else {
        let entries = if_present(fs::read_dir(out)).map_err(failed(out))?;
        return match entries
            .into_iter()
            .flatten()
            .flatten()
            .any(|entry| entry.file_name() != ".git")
        {
            true => Err(occupied("files that are not an export".into())),
            false => Ok(Record { graph: graph.to_owned(), ..Record::default() }),
        };
    };
    let record: Option<Record> = serde_json::from_slice(&text).ok();
    match record.filter(|record| record.files.keys().all(|path| stays_inside(path))) {
        Some(record) if record.graph == graph => Ok(record),
        Some(record) => Err(occupied(format!("the export of another graph, {:?}", record.graph))),
        None => Err(occupied(format!("an export whose {RECORD} is damaged"))),
    }
}

fn stays_inside(path: &str) -> bool {
    Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
}

fn save_record(out: &Path, record: &Record) -> Result<(), ExportError> {
    put(&out.join(RECORD), format!("{:#}\n", serde_json::json!(record)))
}

fn digest_on_disk(out: &Path, path: &str) -> Result<Option<String>, ExportError> {
    let path = out.join(path);
    Ok(if_present(fs::read(&path)).map_err(failed(&path))?.map(|bytes| digest(&bytes)))
}

fn digest(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

fn put(path: &Path, content: impl AsRef<[u8]>) -> Result<(), ExportError> {
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::write(path, content))
        .map_err(failed(path))
}

fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

pub(crate) fn failed(path: &Path) -> impl FnOnce(io::Error) -> ExportError {
    move |cause| ExportError::Io { path: path.to_owned(), cause }
}
