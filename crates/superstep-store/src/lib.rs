//! The SQLite run store.
