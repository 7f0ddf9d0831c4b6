//! The graph runtime, through its public interface.

mod branches;
mod building;
mod callbacks;
mod chains;
mod dag;
mod effects;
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
