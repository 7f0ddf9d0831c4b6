//! The SQLite run store. Start with [`SqliteStore`].

mod locks;
mod payloads;
mod read;
mod schema;
mod store;
mod writer;

pub use store::SqliteStore;
