//! The SQLite run store. Start with [`SqliteStore`].

mod files;
mod find;
mod locks;
mod payloads;
mod read;
mod remove;
mod rows;
mod schema;
mod store;
mod writer;

pub use store::SqliteStore;
