//! All that the window and the command line can do, with no Tauri in it.
//!
//! A [`GraphSource`] is a graph read from a [`Workspace`]; [`Runs`] starts, resumes and reads runs
//! of it, and a [`Timeline`] is one run folded for showing. [`Studio`] holds all three for a window.

mod disk;
mod exporting;
mod failure;
mod home;
mod logging;
mod runs;
mod source;
mod trust;
mod window;
mod workspace;

pub use disk::{parse_json, read_text};
pub use failure::Failure;
pub use home::Home;
pub use logging::log_to_stderr;
pub use runs::{
    Continuation, Driver, EffectStatus, EffectView, Happening, InterruptKind, InterruptView, News,
    Pace, Payload, Progress, Route, RunError, RunHead, RunStatus, RunSummary, RunUpdate, Runs,
    Span, SpanKind, SpanStatus, Start, Step, StreamedText, Timeline, Tokens,
};
pub use source::{GraphSource, Reformatted};
pub use superstep_export::{Change, ChangeKind, Choices, Generated, Plan, Untranslated};
pub use superstep_file::{Edit, JsonText, Kind, Outline, Problem, kinds};
pub use superstep_file::{
    Completions, Diagnostic, Leftover, MappingFields, PortSide, Rename, Selected, WireFits,
    json_schema,
};
pub use trust::{Access, Consent, Gate};
pub use window::{
    Answer, ConnectionDraft, ConnectionSort, ConnectionView, GraphEntry, GraphView, Keep, Notice,
    Section, ServedTool, Studio, WorkspaceView, check_keychain, connection_sorts, store_key,
};
pub use window::{
    CodePreview, EditOutcome, ExampleGraph, ExcerptLine, NodeTrial, PinView, example_graphs,
};
pub use window::{BuildEvent, BuildStage, ExportReport};
pub use workspace::Workspace;
