//! The window's export: preview, write, then build and test.

mod cargo;

use std::path::{Path, PathBuf};

use serde::Serialize;
use specta::Type;
use superstep_export::{Change, Choices, Generated};

pub use cargo::{BuildEvent, BuildStage};

use super::{Reply, Studio};
use crate::{Access, Failure};

/// What an export did to its folder.
#[derive(Clone, Debug, Serialize, Type)]
pub struct ExportReport {
    /// The folder's full path.
    pub folder: String,
    /// False if it stopped at edited files, and so changed nothing.
    pub written: bool,
    /// The files that differed.
    pub changes: Vec<Change>,
}

/// Exports. A relative `folder` is in the workspace.
impl Studio {
    /// The files that an export would write.
    pub fn preview_export(&self, file: &str) -> Reply<Generated> {
        self.source(file)?.preview_export()
    }

    /// Writes a Rust crate, unless that would overwrite an edit.
    pub fn export_graph(
        &self,
        file: &str,
        folder: &Path,
        choices: &Choices,
    ) -> Reply<ExportReport> {
        let folder = self.in_workspace(folder)?;
        let plan = self.source(file)?.plan_export(&folder, choices)?;
        let written = plan.edited().next().is_none();
        if written {
            plan.write()?;
        }
        Ok(ExportReport { folder: folder.display().to_string(), written, changes: plan.changes })
    }

    /// Builds and tests an exported crate, which runs whatever code its folder holds.
    /// The last event is [`BuildEvent::Ended`].
    pub async fn build_export(
        &self,
        folder: &Path,
        mut tell: impl FnMut(BuildEvent) + Send,
    ) -> Reply<()> {
        let (session, folder) = (self.session()?, self.in_workspace(folder)?);
        let manifest = folder.join("Cargo.toml");
        if !manifest.is_file() {
            return Err(Failure::at(folder, "there is no crate here; export it first"));
        }
        let (command, folder) =
            ("cargo build && cargo test".to_owned(), folder.display().to_string());
        session.gate.require([Access::Command { command, folder }].into())?;

        let mut reached = BuildStage::Build;
        let stages = async {
            for stage in [BuildStage::Build, BuildStage::Test] {
                reached = stage;
                if !cargo::run(stage, &manifest, &mut tell).await? {
                    return Ok(Some(false));
                }
            }
            Ok::<_, Failure>(Some(true))
        };
        let passed = tokio::select! {
            passed = stages => passed?,
            () = session.build_stop.notified() => None,
        };
        tell(BuildEvent::Ended { stage: reached, passed });
        Ok(())
    }

    /// Ends the build that is running, if one is.
    pub fn stop_build(&self) -> Reply<()> {
        self.session()?.build_stop.notify_waiters();
        Ok(())
    }

    fn in_workspace(&self, folder: &Path) -> Reply<PathBuf> {
        Ok(self.session()?.workspace.folder().join(folder))
    }
}
