//! One conformance suite for every store, and what only a file on disk can get wrong.

#[macro_use]
mod conformance;
mod keeping;
#[cfg(feature = "postgres")]
mod postgres;
mod size;
mod sqlite;
