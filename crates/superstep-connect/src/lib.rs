//! What a graph connects to: models, HTTP services, SQLite, MCP servers and documents, and the
//! expressions and scripts that feed them.
//!
//! Start with [`Connections`], which reads a workspace's `superstep.json`. Graph files, exported
//! crates and hand-written programs all build their nodes from the types here.

// With only some features on, parts of what they share go unused.
#![cfg_attr(
    not(all(
        feature = "http",
        feature = "keychain",
        feature = "mcp",
        feature = "models",
        feature = "scripted",
        feature = "sql"
    )),
    allow(dead_code)
)]

mod address;
#[cfg(any(feature = "http", feature = "mcp", feature = "models"))]
mod client;
mod connections;
#[cfg(any(feature = "http", feature = "mcp", feature = "sql"))]
mod effect;
#[cfg(feature = "expr")]
mod expr;
#[cfg(feature = "http")]
mod http;
#[cfg(feature = "mcp")]
mod mcp;
mod mcp_entry;
#[cfg(feature = "models")]
mod models;
mod problem;
#[cfg(feature = "retrieval")]
mod retrieval;
#[cfg(feature = "script")]
mod script;
#[cfg(feature = "scripted")]
mod scripted;
mod scrub;
mod secret;
#[cfg(feature = "sql")]
mod sql;
mod text_file;

#[cfg(feature = "http")]
pub use self::http::Http;
pub use connections::*;
#[cfg(feature = "expr")]
pub use expr::{Expr, Fields, Reads, Scope, SyntaxError, Template, UrlTemplate, typed};
#[cfg(feature = "mcp")]
pub use mcp::{Mcp, McpServer, McpToolInfo, McpTools};
pub use problem::FieldProblem;
#[cfg(feature = "retrieval")]
pub use retrieval::{Collection, Files, Index, Load, Retrieve, Split};
#[cfg(feature = "script")]
pub use script::Script;
pub use scrub::Scrubber;
pub use secret::{Secret, keychain};
#[cfg(feature = "sql")]
pub use sql::{Database, Sql, SqlResult};
pub use text_file::{LARGEST_TEXT_FILE, read_text_file};
