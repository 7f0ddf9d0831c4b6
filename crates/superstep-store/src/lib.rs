//! The run stores: [`SqliteStore`], and with the feature `postgres`, `PostgresStore`.

mod files;
mod find;
mod locks;
mod payloads;
#[cfg(feature = "postgres")]
mod postgres;
mod read;
mod remove;
mod rows;
mod schema;
mod store;
mod writer;

#[cfg(feature = "postgres")]
pub use postgres::PostgresStore;
pub use store::SqliteStore;
