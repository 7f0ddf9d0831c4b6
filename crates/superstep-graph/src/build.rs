//! Building a graph, checking it, and compiling it to a plan.

mod branch;
mod chain;
mod check;
mod check_inputs;
mod draft;
mod graph;
mod handlers;
mod link;
mod plan;
mod shape;

pub use branch::Branch;
pub(crate) use branch::Decide;
pub use chain::{Arms, Chain, Parallel};
pub use check::{Problem, Severity};
pub use draft::Mode;
pub(crate) use draft::{END_INDEX, START_INDEX};
pub use graph::{Graph, Node, Nothing, Target};
pub use link::Link;
pub(crate) use link::{Mapping, Source};
pub(crate) use plan::{Carries, Plan, PlanNode, Route};
pub use shape::{BranchShape, EdgeShape, NodeShape, Shape};
