use std::io::{IsTerminal, stderr};

use tracing_subscriber::EnvFilter;
use tracing_subscriber::filter::{LevelFilter, filter_fn};
use tracing_subscriber::prelude::*;

/// Writes warnings to standard error, or whatever `SUPERSTEP_LOG` selects, such as `debug`.
pub fn log_to_stderr() {
    let filter = EnvFilter::builder()
        .with_default_directive(LevelFilter::WARN.into())
        .with_env_var("SUPERSTEP_LOG")
        .from_env_lossy();
    tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(stderr)
        .with_ansi(stderr().is_terminal())
        .finish()
        // Libraries log what servers send before any echoed secret has been taken out of it.
        .with(filter_fn(|event| event.target().starts_with("superstep")))
        .init();
}
