//! The graph runtime, through its public interface.

mod branches;
mod building;
mod callbacks;
mod chains;
mod dag;
mod each;
mod effects;
mod error_edges;
mod failure;
mod interrupts;
mod modes;
mod options;
mod pauses;
mod pregel;
mod properties;
mod random;
mod state;
mod support;
mod workflows;
