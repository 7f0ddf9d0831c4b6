//! What the window and the command line are told of cases.

use std::path::Path;

use serde::Serialize;
use specta::Type;
use superstep::testing::Divergence;
use superstep_file::JsonText;

use crate::Failure;

/// A test file, for listing.
#[derive(Clone, Debug, Serialize, Type)]
pub struct TestFileView {
    /// Its path in the workspace.
    pub file: String,
    /// Its graph's.
    pub graph: String,
    /// Why it cannot be read.
    pub error: Option<String>,
    /// Its cases.
    pub cases: Vec<CaseView>,
}

/// A case, for listing.
#[derive(Clone, Debug, Serialize, Type)]
pub struct CaseView {
    /// What it is called.
    pub name: String,
    /// Whether it runs only with real models.
    pub live: bool,
    /// How many model replies it has recorded.
    pub models: u32,
    /// How many other results: of tools, reads and effects.
    pub tools: u32,
    /// How many answers.
    pub answers: u32,
    /// Its assertions.
    pub asserts: Vec<String>,
}

/// Where a run was saved as a case.
#[derive(Clone, Debug, Serialize, Type)]
pub struct SavedCase {
    /// The test file's path in its workspace.
    pub file: String,
    /// The case's name.
    pub name: String,
}

/// How one case went.
#[derive(Clone, Debug, Serialize, Type)]
pub struct CaseResult {
    /// Its test file.
    pub file: String,
    /// Its name.
    pub name: String,
    /// Whether it ran and did all that it expects.
    pub passed: bool,
    /// Whether it was left out for needing real models.
    pub skipped: bool,
    /// How long it took.
    pub duration_ms: f64,
    /// Where it first departed from what it expects.
    pub failure: Option<CaseFailure>,
}

/// The first divergence of a case.
#[derive(Clone, Debug, Serialize, Type)]
pub struct CaseFailure {
    /// What is different.
    pub message: String,
    /// The path of the node it concerns.
    pub node: Option<String>,
    /// What the case has there.
    pub expected: Option<JsonText>,
    /// What the run has.
    pub actual: Option<JsonText>,
}

impl CaseResult {
    /// The result that stands for a whole file which could not be run.
    pub fn unusable(file: &Path, why: &Failure) -> Self {
        let failure =
            CaseFailure { message: why.message.clone(), node: None, expected: None, actual: None };
        let (file, name) = (file.display().to_string(), "(the file)".to_owned());
        Self { file, name, passed: false, skipped: false, duration_ms: 0.0, failure: Some(failure) }
    }
}

impl From<Divergence> for CaseFailure {
    fn from(Divergence { node, message, expected, actual }: Divergence) -> Self {
        Self {
            message,
            node,
            expected: expected.as_ref().map(Into::into),
            actual: actual.as_ref().map(Into::into),
        }
    }
}
