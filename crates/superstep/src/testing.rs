//! Runs as tests: the cases in a graph's `NAME.test.json`.
//!
//! [`Case::record`] makes one from a stored run. [`Case::run`] replays it with the results that it
//! recorded, so nothing is sent and no effect fires, and gives the first [`Divergence`].

mod abridge;
mod case;
mod divergence;
mod judge;
mod observed;
mod play;
mod record;
mod rename;

pub use case::{
    Answer, Case, CaseCall, Edit, Ending, Expectation, ExpectedError, ExpectedStep, InputEdit,
    TestFile,
};
pub use divergence::Divergence;
pub use rename::rename_node;
use superstep_core::Data;
use superstep_graph::Runnable;

/// Replays every case in the text of a test file, those that need a live model aside.
///
/// # Panics
/// If the file is not valid or a case fails.
pub async fn assert_passes<I: Data, O: Data>(graph: &Runnable<I, O>, file: &str) {
    let mut failures = Vec::new();
    for case in parsed(file).cases.iter().filter(|case| !case.live) {
        failures.extend(case.run(graph).await.err().map(|why| format!("{}: {why}", case.name)));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// Runs one case in the text of a test file.
///
/// # Panics
/// If the file is not valid, has no such case, or the case fails.
pub async fn assert_case_passes<I: Data, O: Data>(graph: &Runnable<I, O>, file: &str, name: &str) {
    let file = parsed(file);
    let case = file.case(name).unwrap_or_else(|error| panic!("{error}"));
    if let Err(why) = case.run(graph).await {
        panic!("{name}: {why}");
    }
}

fn parsed(file: &str) -> TestFile {
    TestFile::parse(file).unwrap_or_else(|error| panic!("the test file is not valid: {error}"))
}
