//! Running a plan.
//!
//! `call` sets a run up and `session` sees it to its end. `scheduler` runs one graph: it asks the
//! `frontier` what is ready, makes a `visit` to each node, and settles them at the `barrier`.

mod ask;
mod barrier;
mod breakpoints;
mod call;
mod compatibility;
mod consent;
mod context;
mod control;
mod divert;
mod edits;
mod effect;
mod ending;
mod fork;
mod frontier;
mod gate;
mod input;
mod outcome;
mod outside;
mod pause;
mod preview;
mod replay;
mod resume;
mod runnable;
mod scheduler;
mod scope;
mod sending;
mod session;
mod settings;
mod span;
mod twins;
mod updates;
mod visit;
mod watching;
mod work;

pub use ask::{Question, Resumed};
pub use breakpoints::{Breakpoints, Probe};
pub use call::{Call, new_run_id};
pub use compatibility::Incompatibility;
pub use context::Ctx;
pub use control::{Control, Step};
pub use fork::Fork;
pub use outcome::{Outcome, Report, Waiting};
pub use preview::{Fate, Foreseen, ForkPreview, PreviewEnd};
pub use replay::{Miss, Replay};
pub use resume::Resume;
pub use runnable::Runnable;
pub use span::add_global_handler;
pub use work::Work;
