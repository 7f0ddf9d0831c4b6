//! The superstep command.
