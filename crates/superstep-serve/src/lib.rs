//! Graphs as an HTTP service.
//!
//! A [`Catalog`] names the graphs and the store that keeps their runs; [`Runnables`] is one for
//! graphs written in Rust. With the feature `server`, a `Server` offers a catalog over HTTP and runs
//! it in the same process. With `temporal` it can hand runs to `Worker`s instead. With `client`, a
//! `Remote` reads a server's runs as a store.

mod catalog;
#[cfg(feature = "client")]
mod client;
#[cfg(any(feature = "client", feature = "server"))]
mod requests;
#[cfg(feature = "server")]
mod running;
#[cfg(feature = "server")]
mod server;
#[cfg(feature = "temporal")]
mod temporal;

pub use catalog::{Catalog, NewRun, NextTurn, Runnables, Signature};
#[cfg(feature = "client")]
pub use client::Remote;
#[cfg(feature = "server")]
pub use server::{Options, Server, asked_to_stop};
#[cfg(feature = "temporal")]
pub use temporal::{Temporal, Worker};

/// The environment variable that holds a server's token.
pub const TOKEN_VARIABLE: &str = "SUPERSTEP_TOKEN";
