//! Finds the database that holds a run, given only its id.

use std::path::Path;

use super::Runs;
use crate::{Failure, Home, Workspace};

impl Runs {
    /// The runs of the workspace around `folder`, if they include `id`. Outside any workspace, those
    /// of the one recent workspace that has it.
    pub async fn containing(id: &str, folder: &Path, home: Option<&Home>) -> Result<Self, Failure> {
        let here = Workspace::around(folder).map(|workspace| Self::of(&workspace));
        let in_a_workspace = here.is_some();
        if let Some(runs) = here
            && runs.has(id).await?
        {
            return Ok(runs);
        }
        let mut elsewhere = Vec::new();
        for folder in home.map(Home::recent).unwrap_or_default() {
            let runs = Self::of(&Workspace::at(folder));
            if runs.has(id).await.unwrap_or(false) {
                elsewhere.push(runs);
            }
        }
        // Ids can be chosen, so the same one in another workspace may be a different run.
        if elsewhere.len() == 1 && !in_a_workspace {
            return Ok(elsewhere.remove(0));
        }
        let files: Vec<_> = elsewhere.iter().map(|runs| runs.file.display().to_string()).collect();
        Err(Failure::new(match files.join(" and ") {
            files if files.is_empty() => {
                format!(
                    "there is no run `{id}` here; go to its workspace or name its database with --db"
                )
            }
            files => {
                format!("there is no run `{id}` here, but there is in {files}; choose with --db")
            }
        }))
    }

    async fn has(&self, id: &str) -> Result<bool, Failure> {
        let Some(store) = self.existing()? else { return Ok(false) };
        match store.summary(id).await {
            Err(error) if error.kind() == superstep_core::ErrorKind::Refused => Ok(false),
            found => Ok(found.map(|_| true)?),
        }
    }
}
