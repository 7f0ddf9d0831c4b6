//! The HTTP service: binding, serving and shutting down.

mod body;
mod events;
mod guard;
mod openapi;
mod problem;
mod routes;
mod service;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::serve::ListenerExt;
use superstep_core::{Error, Result};
use tokio::net::{TcpListener, TcpSocket};

use self::guard::Guard;
use self::service::Service;
use crate::running::{Executor, Local};
use crate::{Catalog, TOKEN_VARIABLE};

const PENDING_CONNECTIONS: u32 = 4096;
/// How long replies under way are waited for, once every run has stopped.
const LAST_REPLIES: Duration = Duration::from_secs(5);

/// Where a server listens, whom it lets in and how much it takes on.
#[derive(Clone)]
pub struct Options {
    /// Where it listens. Port 0 takes any free one.
    pub address: SocketAddr,
    /// What callers must give as their bearer token. With `None`, one is made up.
    pub token: Option<String>,
    /// The names that it may be called by, besides `localhost` and IP addresses.
    pub hosts: Vec<String>,
    /// The largest request body, in bytes.
    pub max_body: usize,
    /// The most runs that may be queued or running. One that waits for a person does not count.
    pub max_runs: u32,
    /// How long running nodes may take to finish at shutdown, before they are dropped to run again.
    pub grace: Duration,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            address: (Ipv4Addr::LOCALHOST, 0).into(),
            token: None,
            hosts: Vec::new(),
            max_body: 1 << 20,
            max_runs: 1024,
            grace: Duration::from_secs(20),
        }
    }
}

impl Options {
    /// The defaults, with the token in `SUPERSTEP_TOKEN` if that is set.
    pub fn from_environment() -> Self {
        let token = std::env::var_os(TOKEN_VARIABLE).map(|it| it.to_string_lossy().into_owned());
        Self { token, ..Self::default() }
    }
}

/// A [`Catalog`] behind a listening socket.
pub struct Server {
    catalog: Arc<dyn Catalog>,
    pub(crate) executor: Arc<dyn Executor>,
    listener: TcpListener,
    address: SocketAddr,
    token: String,
    options: Options,
}

impl Server {
    /// Takes the port. Nothing is answered or run until [`run`](Self::run).
    pub fn bind(catalog: Arc<dyn Catalog>, options: Options) -> Result<Self> {
        let made_up = || [(); 2].map(|()| uuid::Uuid::new_v4().simple().to_string()).concat();
        let token = options.token.as_ref().map_or_else(made_up, |token| token.trim().to_owned());
        if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Error::refused(format!(
                "the token ({TOKEN_VARIABLE}) must be one word of ASCII; unset it to have one made"
            )));
        }
        // A run that is being followed holds a socket and a lock, and 1,024 files is a usual limit.
        rlimit::increase_nofile_limit(u64::MAX)?;
        let listener = listen(options.address).map_err(|error| {
            Error::refused(format!("cannot listen on {}: {error}", options.address))
        })?;
        let executor = Arc::new(Local::new(Arc::clone(&catalog), options.grace));
        Ok(Self { catalog, executor, address: listener.local_addr()?, listener, token, options })
    }

    /// The address that it listens on, as a URL.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The token that callers must give.
    pub fn token(&self) -> &str {
        &self.token
    }

    /// What it serves.
    pub fn catalog(&self) -> &Arc<dyn Catalog> {
        &self.catalog
    }

    /// Continues the runs that a server left unfinished, and answers requests until `stop` is ready.
    /// It then takes no new work, pauses its runs so that the next server continues them, and returns.
    pub async fn run(self, stop: impl Future<Output = ()>) -> Result<()> {
        let Self { catalog, executor, listener, token, options, .. } = self;
        let service = Arc::new(Service::new(catalog, executor, options.max_runs));
        let guard = Guard::new(&token, &options.hosts);
        let router = routes::router(Arc::clone(&service), guard, options.max_body);
        // An event is a few bytes that somebody is waiting for.
        let listener = listener.tap_io(|socket| drop(socket.set_nodelay(true)));
        let closed = service.closed.clone().cancelled_owned();
        let serving = axum::serve(listener, router).with_graceful_shutdown(closed);
        let mut serving = tokio::spawn(serving.into_future());
        service.recover();
        stop.await;
        service.close().await;
        let ended = tokio::time::timeout(LAST_REPLIES, &mut serving).await;
        serving.abort();
        ended.map_or(Ok(()), |ended| Ok(ended??))
    }
}

fn listen(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Windows the same option would let another program take the port from under it.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(PENDING_CONNECTIONS)
}

/// Waits for Ctrl-C, or for the signal with which a service manager stops a program.
pub async fn asked_to_stop() -> std::io::Result<()> {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};

        let mut terminate = signal(SignalKind::terminate())?;
        tokio::select! {
            pressed = tokio::signal::ctrl_c() => pressed,
            _ = terminate.recv() => Ok(()),
        }
    }
    #[cfg(not(unix))]
    tokio::signal::ctrl_c().await
}
