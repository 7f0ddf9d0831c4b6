//! One run as one file, which is a run database like any other.

use std::fs;
use std::path::Path;

use superstep_core::{Error, Result};
use superstep_graph::Store;
use superstep_graph::journal::Archive;

use crate::SqliteStore;
use crate::schema::{self, Contents};
use crate::trouble::{explain, plain};

impl SqliteStore {
    /// Writes a run, with its graphs and its family's ledger, to a new file.
    /// The copy of an unfinished run asks before it fires an effect.
    pub async fn save_run(&self, id: &str, path: impl AsRef<Path>) -> Result<()> {
        Self::save(Archive::of(self, id).await?, path).await
    }

    /// As [`save_run`](Self::save_run), for a run of any store.
    pub async fn save(archive: Archive, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref().to_owned();
        let saved = tokio::task::spawn_blocking({
            let path = path.clone();
            move || save(archive, &path)
        });
        saved.await?.map_err(|error| plain(error).context(path.display()))
    }

    /// Adds the run in a saved file, under another id if one is given, and gives its id.
    pub async fn import_run(&self, path: impl AsRef<Path>, id: Option<String>) -> Result<String> {
        let path = path.as_ref();
        let refuse =
            |why: &dyn std::fmt::Display| Error::refused(format!("{}: {why}", path.display()));
        fs::metadata(path).map_err(|error| refuse(&error))?;
        // Opening would make a run database of a file that is empty.
        if schema::contents(path).map_err(|error| explain(path, error))? == Contents::Other {
            return Err(refuse(&"it is not a saved run, or it is damaged"));
        }
        let file = Self::open(path)?;
        let [run] = &file.runs(0, 2).await?[..] else {
            return Err(refuse(&"a saved run's file holds exactly one run"));
        };
        let mut archive = Archive::of(&file, &run.id).await?;
        archive.record.id = id.unwrap_or(archive.record.id);
        let id = archive.record.id.clone();
        if id.trim().is_empty() {
            return Err(Error::refused("a run id cannot be blank"));
        }
        self.restore(archive).await?;
        Ok(id)
    }
}

/// The file appears whole or not at all, and takes the place only of another saved run.
fn save(archive: Archive, path: &Path) -> Result<()> {
    if path.exists() && schema::contents(path).ok() != Some(Contents::SavedRun) {
        return Err(Error::refused(
            "it already exists and is not a saved run; choose another name",
        ));
    }
    let folder = path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let draft = tempfile::NamedTempFile::new_in(folder)?.into_temp_path();
    let mut connection = schema::connect(&draft)?;
    schema::create(&mut connection)?;
    let transaction = connection.transaction()?;
    let snapshots = archive.snapshots()?;
    crate::rows::restore(&transaction, archive, snapshots)?;
    transaction.commit()?;
    drop(connection);
    Ok(draft.persist(path)?)
}
