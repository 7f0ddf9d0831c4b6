//! What `serve` and `worker` do with PostgreSQL and Temporal.

use std::sync::Arc;
use std::time::Duration;

use superstep_serve::{Server, Temporal, Worker};
use superstep_store::PostgresStore;
use superstep_studio::{Failure, Keeping};

use super::{Work, first_signal, until_stopped};
use crate::Exit;

/// A variable, because a URL may hold a password and any user can read a command's arguments.
const URL_VARIABLE: &str = "SUPERSTEP_POSTGRES";

async fn connect() -> Result<PostgresStore, Failure> {
    let url = std::env::var(URL_VARIABLE).ok().filter(|url| !url.trim().is_empty());
    let advice = "to the database's URL, such as postgres://USER:PASSWORD@HOST/NAME";
    let url = url.ok_or_else(|| Failure::new(format!("set {URL_VARIABLE} {advice}")))?;
    Ok(PostgresStore::connect(&url).await?)
}

pub(super) async fn postgres() -> Result<Keeping, Failure> {
    Ok(Keeping::Store(Arc::new(connect().await?)))
}

pub(super) async fn on_workers(
    server: Server,
    queue: String,
    patience: Duration,
) -> Result<Server, Failure> {
    Ok(server.on_workers(Temporal::connect(queue).await?, patience))
}

pub(super) async fn work(work: &Work, ready: impl FnOnce()) -> Result<Exit, Failure> {
    let store = connect().await?;
    let catalog = work.graphs.open(Keeping::Store(Arc::new(store.clone())))?;
    let temporal = Temporal::connect(&work.queue).await?;
    let (max_runs, grace) = (work.max_runs, work.graphs.grace());
    ready();
    until_stopped(Worker { temporal, catalog, store, max_runs, grace }.run(first_signal())).await
}
