//! What a graph connects to: models, HTTP services and SQLite, and the expressions that feed them.
//!
//! Start with [`Connections`], which reads a workspace's `superstep.json`. Graph files, exported
//! crates and hand-written programs all build their nodes from the types here.

// With only some features on, parts of what they share go unused.
#![cfg_attr(
    not(all(feature = "http", feature = "models", feature = "scripted", feature = "sql")),
    allow(dead_code)
)]

mod address;
#[cfg(any(feature = "http", feature = "models"))]
mod client;
mod connections;
#[cfg(any(feature = "http", feature = "sql"))]
mod effect;
#[cfg(feature = "expr")]
mod expr;
#[cfg(feature = "http")]
mod http;
#[cfg(feature = "models")]
mod models;
mod problem;
#[cfg(feature = "scripted")]
mod scripted;
mod scrub;
mod secret;
#[cfg(feature = "sql")]
mod sql;

#[cfg(feature = "http")]
pub use self::http::Http;
pub use connections::*;
#[cfg(feature = "expr")]
pub use expr::{Expr, Fields, Reads, Scope, SyntaxError, Template, UrlTemplate};
#[cfg(feature = "models")]
pub use models::*;
pub use problem::FieldProblem;
pub use secret::Secret;
#[cfg(feature = "sql")]
pub use sql::{Database, Sql, SqlResult};
