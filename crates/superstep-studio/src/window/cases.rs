//! The commands of the Tests panel, and sending a trace.

use superstep::testing::Case;

use super::{Reply, Studio};
use crate::cases::graph_of;
use crate::{CaseResult, SavedCase, TestFileView, TestedGraph, Tests};

/// Tests and traces.
impl Studio {
    /// The workspace's test files, as they are on disk now.
    pub fn list_tests(&self) -> Reply<Vec<TestFileView>> {
        let workspace = &self.session()?.workspace;
        Ok(Tests::in_workspace(workspace)
            .into_iter()
            .map(|file| Tests::view(workspace, file))
            .collect())
    }

    /// Adds a run to its graph's test file.
    pub async fn save_as_test(
        &self,
        run: &str,
        name: &str,
        asserts: Vec<String>,
    ) -> Reply<SavedCase> {
        let session = self.session()?;
        session.debugger.shown().save_as_case(run, name, asserts, Some(&session.workspace)).await
    }

    /// Runs one case on its graph as it is in the editor.
    pub async fn run_test(&self, file: &str, name: &str, live: bool) -> Reply<CaseResult> {
        let session = self.session()?;
        let tests = Tests::named(&session.workspace, file)?;
        let source = session.editor.lock().source(&graph_of(file))?;
        tests.run(&TestedGraph::new(&source, Some(&session.gate))?, name, live).await
    }

    /// Replaces a case's assertions.
    pub fn set_test_asserts(&self, file: &str, name: &str, asserts: Vec<String>) -> Reply<()> {
        Tests::named(&self.session()?.workspace, file)?.change(name, |mut case: Case| {
            case.expect.assert = asserts;
            Some(case)
        })
    }

    /// Removes a case from its file.
    pub fn delete_test(&self, file: &str, name: &str) -> Reply<()> {
        Tests::named(&self.session()?.workspace, file)?.change(name, |_| None)
    }

    /// Sends a run's trace to an OpenTelemetry receiver, and gives the number of spans.
    pub async fn export_otlp(&self, run: &str, endpoint: &str, content: bool) -> Reply<u32> {
        let runs = self.session()?.debugger.shown();
        Ok(runs.export_otlp(run, Some(endpoint), content).await?.spans)
    }
}
