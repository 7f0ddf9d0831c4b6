//! All that the window and the command line can do, with no Tauri in it.
//!
//! A [`GraphSource`] is a graph read from a [`Workspace`]; [`Runs`] starts, resumes and reads runs
//! of it, and a [`Timeline`] is one run folded for showing. [`Studio`] holds all three for a window.

mod cases;
mod disk;
mod exporting;
mod failure;
mod home;
mod logging;
mod otlp;
mod runs;
mod source;
mod threads;
mod trust;
mod window;
mod workspace;

pub use cases::{
    CaseFailure, CaseResult, CaseView, SavedCase, TestFileView, TestedGraph, Tests, junit_report,
};
pub use disk::{parse_json, read_text};
pub use failure::Failure;
pub use home::Home;
pub use logging::log_to_stderr;
pub use otlp::SentTrace;
pub use runs::{
    BranchCase, BranchView, Breakpoint, CaseOutcome, CheckedEdit, Comparison, Continuation,
    Difference, Divergence, Driver, DryRun, EdgeValue, EffectFate, EffectStatus, EffectView,
    Evaluated, ForeseenEffect, ForkPoint, ForkPreview, Forking, Happening, Held, HeldStatus,
    InboxItem, InterruptKind, InterruptView, Moment, News, Origin, Pace, Patches, PauseView,
    Payload, Place, PlacedEdit, Price, Prices, Progress, PruneRule, Pruned, Reading, Retry, Route,
    RunEdit, RunError, RunFilter, RunHead, RunList, RunStatus, RunSummary, RunUpdate, Runs, Span,
    SpanKind, SpanStatus, Start, Step, StepNodes, StepPair, StreamedText, Timeline, Tokens, Totals,
    Usage, Version, VersionCheck, Write, WriteKind, Writer, check_condition,
};
pub use runs::{Keeping, Served};
pub use source::{GraphSource, Reformatted};
pub use superstep_export::{Change, ChangeKind, Choices, Generated, Plan, Untranslated};
pub use superstep_file::{
    Completions, Diagnostic, Leftover, MappingFields, PortSide, Rename, Selected, WireFits,
    json_schema,
};
pub use superstep_file::{Edit, JsonText, Kind, Outline, Problem, kinds};
pub use threads::{
    Act, CallStatus, ChatCall, ChatItem, ChatReply, Thread, ThreadSummary, Transcript, Turn,
    TurnView, Unfinished,
};
pub use trust::{Access, Consent, Gate};
pub use window::{
    Answer, ConnectionDraft, ConnectionSort, ConnectionView, ForkOptions, GraphEntry, GraphView,
    Keep, Notice, Section, ServedTool, Studio, WorkspaceView, check_keychain, connection_sorts,
    store_key,
};
pub use window::{BuildEvent, BuildStage, ExportReport};
pub use window::{ChatView, Sent};
pub use window::{
    CodePreview, EditOutcome, ExampleGraph, ExcerptLine, NodeTrial, OnDisk, PinView, example_graphs,
};
pub use workspace::Workspace;
