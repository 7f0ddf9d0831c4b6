//! Turns a graph file into a Rust crate.
