//! `serve` and `worker`.

#[cfg_attr(not(feature = "cluster"), path = "serving/no_cluster.rs")]
mod cluster;

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::{Args, value_parser};
use serde_json::json;
use superstep_serve::{Options, Server, TOKEN_VARIABLE, asked_to_stop};
use superstep_studio::{Failure, Keeping, Served};

use crate::arguments::Database;
use crate::terminal::{ATTENTION, FAINT, GOOD, PLAIN, Text, print_json};
use crate::{Exit, Format};

const USUAL_QUEUE: &str = "superstep";

#[derive(Args)]
pub(crate) struct Serve {
    #[command(flatten)]
    graphs: Graphs,
    /// The port; 0 takes any free one
    #[arg(long, default_value_t = 8420)]
    port: u16,
    /// The address to listen on
    #[arg(long, value_name = "IP", default_value_t = Options::default().address.ip())]
    host: IpAddr,
    /// A name that callers use for this server, besides localhost and IP addresses. Repeatable
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// The largest request
    #[arg(long, value_name = "BYTES", default_value_t = Options::default().max_body)]
    max_body: usize,
    /// The most runs that may be queued or running
    #[arg(long, value_name = "N", default_value_t = Options::default().max_runs, value_parser = value_parser!(u32).range(1..))]
    max_runs: u32,
    #[command(flatten)]
    database: Database,
    /// Keep runs in the PostgreSQL database that SUPERSTEP_POSTGRES names
    #[arg(long, conflicts_with = "db")]
    postgres: bool,
    /// Hand runs to the workers of this Temporal task queue, and keep them in PostgreSQL
    #[arg(long, value_name = "QUEUE", num_args = 0..=1, default_missing_value = USUAL_QUEUE, conflicts_with = "db")]
    workers: Option<String>,
    /// How long a worker may be silent before its runs go to another
    #[arg(long, value_name = "SECONDS", default_value_t = 30, requires = "workers", value_parser = value_parser!(u32).range(3..))]
    worker_timeout: u32,
}

#[derive(Args)]
pub(crate) struct Work {
    #[command(flatten)]
    graphs: Graphs,
    /// The Temporal task queue
    #[arg(long, default_value = USUAL_QUEUE)]
    queue: String,
    /// The most runs that it works on at once
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = value_parser!(u32).range(1..))]
    max_runs: u32,
}

#[derive(Args)]
struct Graphs {
    /// The folder of graphs
    #[arg(default_value = ".")]
    workspace: PathBuf,
    /// Only this graph file of the folder. Repeatable
    #[arg(long = "graph", value_name = "FILE")]
    only: Vec<PathBuf>,
    /// How long running nodes may take to finish at shutdown, before they are left to run again
    #[arg(long, value_name = "SECONDS", default_value_t = Options::default().grace.as_secs())]
    grace: u64,
}

impl Graphs {
    fn open(&self, keeping: Keeping) -> Result<Arc<Served>, Failure> {
        Served::open(&self.workspace, &self.only, keeping).map(Arc::new)
    }

    fn grace(&self) -> Duration {
        Duration::from_secs(self.grace)
    }
}

pub(crate) async fn serve(serve: Serve, format: Format) -> Result<Exit, Failure> {
    let keeping = match serve.database.db {
        Some(file) => Keeping::File(file),
        None if serve.postgres || serve.workers.is_some() => cluster::postgres().await?,
        None => Keeping::Workspace,
    };
    let options = Options {
        address: SocketAddr::new(serve.host, serve.port),
        hosts: serve.allow_host,
        max_body: serve.max_body,
        max_runs: serve.max_runs,
        grace: serve.graphs.grace(),
        ..Options::from_environment()
    };
    let has_token = options.token.is_some();
    let mut server = Server::bind(serve.graphs.open(keeping)?, options)?;
    if let Some(queue) = serve.workers {
        let patience = Duration::from_secs(serve.worker_timeout.into());
        server = cluster::on_workers(server, queue, patience).await?;
    }
    announce(&server, (!has_token).then(|| server.token()), format);
    if !serve.host.is_loopback() {
        let warning =
            "This is plain HTTP, open to the network. Put a proxy with TLS in front of it.";
        Text::of(ATTENTION, warning).report();
    }
    until_stopped(server.run(first_signal())).await
}

pub(crate) async fn work(work: Work, format: Format) -> Result<Exit, Failure> {
    let ready = || match format {
        Format::Json => print_json(&json!({ "event": "working", "queue": work.queue })),
        Format::Human => Text::of(GOOD, format_args!("Working on {}", work.queue)).print(),
    };
    cluster::work(&work, ready).await
}

fn announce(server: &Server, made_token: Option<&str>, format: Format) {
    let (url, graphs) = (server.url(), server.catalog().graphs());
    let names = Vec::from_iter(graphs.iter().map(|graph| graph.name.as_str()));
    if format == Format::Json {
        let line =
            json!({ "event": "listening", "url": url, "token": made_token, "graphs": names });
        return print_json(&line);
    }
    Text::of(GOOD, format_args!("Listening on {url}")).print();
    Text::of(FAINT, "Graphs: ").and(PLAIN, names.join(", ")).print();
    match made_token {
        Some(token) => Text::of(FAINT, "Token: ").and(PLAIN, token).print(),
        None => Text::of(FAINT, format_args!("The token is the one in {TOKEN_VARIABLE}.")).print(),
    }
}

async fn first_signal() {
    if asked_to_stop().await.is_err() {
        std::future::pending().await
    }
}

/// Waits for something that winds down at the first signal. A second does not wait for that.
async fn until_stopped(
    running: impl Future<Output = superstep_core::Result<()>>,
) -> Result<Exit, Failure> {
    let second_signal = async {
        first_signal().await;
        let note = "Stopping once every run has paused. Ctrl-C again stops at once.";
        Text::of(ATTENTION, note).report();
        first_signal().await;
    };
    tokio::select! {
        ended = running => Ok(ended.map(|()| Exit::Done)?),
        () = second_signal => Ok(Exit::Failed),
    }
}
