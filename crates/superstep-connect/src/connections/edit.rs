//! Changing one connection in `superstep.json`, and leaving the rest of its text alone.

use std::fs::{self, File};
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use indexmap::IndexMap;
use serde_json::value::RawValue;
use superstep_core::Json;

use super::{CONNECTIONS_FILE, ConfigError, ConnectionKind, Connections, file};

const NEW_FILE: &str = "{\n  \"version\": 1\n}\n";
const INDENT: &str = "  ";

/// Held from reading the file to replacing it, so that two edits do not lose one another.
static EDITING: Mutex<()> = Mutex::new(());

impl Connections {
    /// Adds or replaces a connection in `file`, which is created if need be. If the result would
    /// be invalid, nothing is written.
    pub fn save(
        file: impl AsRef<Path>,
        kind: ConnectionKind,
        name: &str,
        settings: &Json,
    ) -> Result<Self, ConfigError> {
        // `with` lets these be blank, so that a server's models can be listed before one is chosen.
        let blank = ["model", "path", "command"].into_iter().find(|field| settings[field] == "");
        if let Some(field) = blank.or(name.trim().is_empty().then_some("name")) {
            return Err(ConfigError::new(file.as_ref(), format!("the connection needs a {field}")));
        }
        rewrite(file.as_ref(), kind, name, Some(settings))
    }

    /// Takes a connection out of `file`, if it is there.
    pub fn remove(
        file: impl AsRef<Path>,
        kind: ConnectionKind,
        name: &str,
    ) -> Result<Self, ConfigError> {
        rewrite(file.as_ref(), kind, name, None)
    }

    /// These connections with one added or replaced, in memory only.
    pub fn with(
        &self,
        kind: ConnectionKind,
        name: &str,
        settings: &Json,
    ) -> Result<Self, ConfigError> {
        let file = self.file().unwrap_or(Path::new(CONNECTIONS_FILE));
        let text = if self.written.is_null() { NEW_FILE.into() } else { self.written.to_string() };
        Self::parse(&changed(text, file, kind, name, Some(settings))?, file)
    }
}

fn rewrite(
    file: &Path,
    kind: ConnectionKind,
    name: &str,
    settings: Option<&Json>,
) -> Result<Connections, ConfigError> {
    let _editing = EDITING.lock().unwrap_or_else(PoisonError::into_inner);
    let text = if file.exists() { file::read(file)? } else { NEW_FILE.into() };
    let text = changed(text, file, kind, name, settings)?;
    let connections = Connections::parse(&text, file)?;
    if connections.settings(kind, name) != settings {
        let message = format!("`{name}` is under `{}` twice: delete one", kind.section());
        return Err(ConfigError::new(file, message));
    }
    replace(file, &text)
        .map_err(|error| ConfigError::new(file, format!("cannot be written: {error}")))?;
    Ok(connections)
}

fn replace(file: &Path, text: &str) -> io::Result<()> {
    // A link stays a link.
    let file = file.canonicalize().or_else(|_| std::path::absolute(file))?;
    let folder = file.parent().unwrap_or(&file);
    let mut draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Ok(old) = fs::metadata(&file) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    draft.persist(&file)?;
    Ok(())
}

fn changed(
    mut text: String,
    file: &Path,
    kind: ConnectionKind,
    name: &str,
    settings: Option<&Json>,
) -> Result<String, ConfigError> {
    // Only the outline has to be sound, so that an edit can repair a faulty connection.
    let unusable = |text: &str, error: serde_json::Error| {
        file::parse(text, file).err().unwrap_or_else(|| ConfigError::new(file, error.to_string()))
    };
    let start = text.len() - text.trim_start_matches('\u{feff}').trim_start().len();
    let root = Object::at(&text, start..text.trim_end().len().max(start), 0);
    let root = root.map_err(|error| unusable(&text, error))?;
    let section = root.members.get(kind.section()).map(|span| Object::at(&text, span.clone(), 1));
    match (section.transpose().map_err(|error| unusable(&text, error))?, settings) {
        (Some(section), Some(settings)) => section.set(&mut text, name, settings),
        (Some(section), None) => section.remove(&mut text, name),
        (None, Some(settings)) => {
            root.set(&mut text, kind.section(), &Json::from_iter([(name, settings.clone())]));
        }
        (None, None) => {}
    }
    Ok(text)
}

/// Where an object and its members' values are in the file's text.
struct Object {
    span: Range<usize>,
    members: IndexMap<String, Range<usize>>,
    depth: usize,
}

impl Object {
    fn at(text: &str, span: Range<usize>, depth: usize) -> serde_json::Result<Self> {
        let values: IndexMap<String, &RawValue> = serde_json::from_str(&text[span.clone()])?;
        let mut members = IndexMap::from_iter(values.into_iter().map(|(key, value)| {
            let start = value.get().as_ptr().addr() - text.as_ptr().addr();
            (key, start..start + value.get().len())
        }));
        members.sort_by_cached_key(|_, value| value.start);
        Ok(Self { span, members, depth })
    }

    fn set(&self, text: &mut String, key: &str, value: &Json) {
        let line_break = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let outer = format!("{line_break}{}", INDENT.repeat(self.depth));
        let inner = format!("{outer}{INDENT}");
        let value = format!("{value:#}").replace('\n', &inner);
        let member = format!("{inner}{}: {value}", Json::from(key));
        match (self.members.get(key), self.members.last()) {
            (Some(old), _) => text.replace_range(old.clone(), &value),
            (None, Some((_, last))) => text.insert_str(last.end, &format!(",{member}")),
            (None, None) => text.replace_range(self.span.clone(), &format!("{{{member}{outer}}}")),
        }
    }

    fn remove(&self, text: &mut String, key: &str) {
        let Some((index, _, value)) = self.members.get_full(key) else { return };
        let (first, last) = (self.span.start + 1, self.span.end - 1);
        let gone = match index.checked_sub(1) {
            Some(previous) => self.members[previous].end..value.end,
            None => first..text[value.end..last].find(',').map_or(last, |at| value.end + at + 1),
        };
        text.replace_range(gone, "");
    }
}
