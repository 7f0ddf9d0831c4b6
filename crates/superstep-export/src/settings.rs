//! The workspace's connections and seed scripts, as an export carries them.

use std::fs;
use std::path::Path;

use serde_json::json;
use superstep_connect::Connections;
use superstep_core::Json;

use crate::folder::failed;
use crate::names::Namespace;
use crate::{ExportError, ExportedFile};

/// `superstep.json`, which names secrets but never holds one, and each seed, moved under `seeds/`.
pub(crate) fn files(connections: &Connections) -> Result<Vec<ExportedFile>, ExportError> {
    let read = |path: &Path| fs::read_to_string(path).map_err(failed(path));
    let mut settings = json!({ "version": 1 });
    let mut files = Vec::new();
    if let Some(file) = connections.file() {
        settings = serde_json::from_str(read(file)?.trim_start_matches('\u{feff}'))
            .map_err(|error| failed(file)(error.into()))?;
        let mut names = Namespace::default();
        for (name, database) in
            settings.get_mut("databases").and_then(Json::as_object_mut).into_iter().flatten()
        {
            let Some(Json::String(seed)) = database.get_mut("seed") else { continue };
            let text = read(&file.with_file_name("").join(&*seed))?;
            *seed = format!("seeds/{}.sql", names.snake(name, "database"));
            files.push(ExportedFile::new(&*seed, text));
        }
    }
    files.insert(0, ExportedFile::new("superstep.json", format!("{settings:#}\n")));
    Ok(files)
}
