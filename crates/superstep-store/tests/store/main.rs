//! One conformance suite for every store, and what only a file on disk can get wrong.

mod conformance;
mod sqlite;
