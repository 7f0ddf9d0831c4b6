//! The typed graph builder and its scheduler.
//!
//! Start with [`Graph`], which compiles to a [`Runnable`]. A [`Call`] sets up one run of it, and a
//! node reaches its run through [`Ctx`]. The [`journal`] is how runs are stored and resumed.

mod build;
mod flow;
pub mod journal;
mod node;
mod run;
mod state;

pub use build::{
    Arms, Branch, BranchShape, Chain, EdgeShape, Graph, Link, Mode, Node, NodeShape, Nothing,
    Parallel, Problem, Severity, Shape, Target,
};
pub use journal::{CallKind, Effect, Live, MemoryStore, Operation, Store};
pub use node::{
    IntoNode, Modes, NodeDef, Retry, ask, ask_with, collect, delay, each, fan_in, join, map, node,
    passthrough, streaming, transform, try_map,
};
pub use run::{
    Breakpoints, Call, Control, Ctx, Fate, Foreseen, Fork, ForkPreview, Incompatibility, Miss,
    Outcome, PreviewEnd, Probe, Question, Replay, Report, Resume, Resumed, Runnable, Step, Waiting,
    Work, add_global_handler, new_run_id,
};
pub use state::{Field, State, Update};

/// The key of the node that a graph's input comes from.
pub const START: &str = "start";

/// The key of the node that a graph's output goes to.
pub const END: &str = "end";
