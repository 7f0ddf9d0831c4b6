//! The graph runtime, through its public interface.

mod branches;
mod breakpoints;
mod building;
mod callbacks;
mod chains;
mod changed_graphs;
mod dag;
mod each;
mod effects;
mod error_edges;
mod failure;
mod forks;
mod interrupts;
mod modes;
mod options;
mod pauses;
mod positions;
mod pregel;
mod properties;
mod random;
mod state;
mod support;
mod workflows;
