//! Exports a graph as a Rust crate.

use std::path::Path;

use superstep_export::{Choices, Generated, Plan, Runtime, Subject};
use superstep_file::GRAPH_SUFFIX;

use crate::disk::read_text;
use crate::{Failure, GraphSource};

impl GraphSource {
    /// The files that an export would write, without the runtime that it carries along.
    pub fn preview_export(&self) -> Result<Generated, Failure> {
        self.with_subject(|subject| Ok(superstep_export::generate(subject, &Runtime::Carried)?))
    }

    /// What exporting to `folder` would change there. The plan can then be written.
    pub fn plan_export(&self, folder: &Path, choices: &Choices) -> Result<Plan, Failure> {
        self.with_subject(|subject| Ok(Plan::new(subject, folder, choices)?))
    }

    fn with_subject<T>(
        &self,
        work: impl FnOnce(Subject<'_>) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let name = self.file.strip_suffix(GRAPH_SUFFIX);
        let tests = name.map(|name| self.workspace.folder().join(format!("{name}.test.json")));
        let cases = tests.filter(|file| file.exists()).map(|file| read_text(&file)).transpose()?;
        work(Subject {
            bundle: &self.bundle,
            connections: &self.connections()?,
            cases: cases.as_deref(),
        })
    }
}
