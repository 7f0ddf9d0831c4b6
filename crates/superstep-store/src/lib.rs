//! The run stores: [`SqliteStore`], and with the feature `postgres`, `PostgresStore`.

mod checksum;
mod files;
mod find;
mod ledger;
mod locks;
mod payloads;
mod place;
#[cfg(feature = "postgres")]
mod postgres;
mod read;
mod remove;
mod rows;
mod schema;
mod store;
mod trouble;
mod writer;

#[cfg(feature = "postgres")]
pub use postgres::PostgresStore;
pub use store::SqliteStore;
