//! Running a plan.
//!
//! `call` sets a run up and `session` sees it to its end. `scheduler` runs one graph: it asks the
//! `frontier` what is ready, makes a `visit` to each node, and settles them at the `barrier`.

mod ask;
mod barrier;
mod call;
mod context;
mod control;
mod divert;
mod effect;
mod ending;
mod frontier;
mod gate;
mod input;
mod outcome;
mod pause;
mod resume;
mod runnable;
mod scheduler;
mod scope;
mod session;
mod span;
mod updates;
mod visit;
mod work;

pub use ask::{Question, Resumed};
pub use call::{Call, new_run_id};
pub use context::Ctx;
pub use control::{Control, Step};

pub use outcome::{Outcome, Report, Waiting};
pub use resume::Resume;
pub use runnable::Runnable;
pub use span::add_global_handler;
pub use work::Work;
