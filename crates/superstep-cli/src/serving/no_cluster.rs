//! What a build without the feature `cluster` says when it is asked for PostgreSQL or Temporal.

use std::time::Duration;

use superstep_serve::Server;
use superstep_studio::{Failure, Keeping};

use super::Work;
use crate::Exit;

fn missing<T>() -> Result<T, Failure> {
    Err(Failure::new(
        "this build has neither PostgreSQL nor Temporal; make one that has with \
         `cargo install --locked --git URL superstep-cli --features cluster`",
    ))
}

pub(super) async fn postgres() -> Result<Keeping, Failure> {
    missing()
}

pub(super) async fn on_workers(_: Server, _: String, _: Duration) -> Result<Server, Failure> {
    missing()
}

pub(super) async fn work(_: &Work, _: impl FnOnce()) -> Result<Exit, Failure> {
    missing()
}
