//! The connections: a pool, and one more whose advisory lock shows that this process lives.

use std::net::IpAddr;
use std::time::Duration;

use deadpool_postgres::{Client, ClientWrapper, Manager, Pool, PoolError};
use superstep_core::{Error, Result};
use tokio::sync::Mutex;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres::{Config, NoTls};
use tokio_postgres_rustls::MakeRustlsConnect;

const VERSION: i32 = 1;
const POOLED: usize = 8;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a connection may be idle before it is probed, and unanswered before it is given up.
const SILENCE: Duration = Duration::from_secs(30);
/// The first frees the rows of a process that froze in a transaction. The rest find out within a
/// minute that a machine has vanished, where the system's default is hours.
const SESSION: &str = "-c idle_in_transaction_session_timeout=10s \
                       -c tcp_keepalives_idle=30 -c tcp_keepalives_interval=10 -c tcp_keepalives_count=3";
/// Held while the schema is looked for, so that processes which start together make one.
const SCHEMA_LOCK: i64 = i64::from_be_bytes(*b"superstp");

pub(super) struct Database {
    pool: Pool,
    owner: i64,
    presence: Mutex<Option<ClientWrapper>>,
}

impl Database {
    pub(super) async fn open(url: &str) -> Result<Self> {
        let mut config: Config = url.trim().parse()?;
        config.options(format!("{SESSION} {}", config.get_options().unwrap_or_default()));
        config.connect_timeout(*config.get_connect_timeout().unwrap_or(&CONNECT_TIMEOUT));
        config.keepalives_idle(config.get_keepalives_idle().min(SILENCE));
        config.tcp_user_timeout(*config.get_tcp_user_timeout().unwrap_or(&SILENCE));
        let pool = Pool::builder(manager(config)?).max_size(POOLED).build()?;
        let owner = uuid::Uuid::new_v4().as_u64_pair().1.cast_signed();
        let database = Self { pool, owner, presence: Mutex::default() };
        database.make_schema().await?;
        Ok(database)
    }

    pub(super) async fn client(&self) -> Result<Client> {
        self.pool.get().await.map_err(|error| match error {
            PoolError::Backend(cause) => cause.into(),
            error => error.into(),
        })
    }

    /// The lock that marks this process's claims, taken again if its connection was lost.
    pub(super) async fn owner(&self) -> Result<i64> {
        let mut presence = self.presence.lock().await;
        if presence.as_ref().is_none_or(|client| client.is_closed()) {
            let client = Client::take(self.client().await?);
            client.execute("SELECT pg_advisory_lock($1)", &[&self.owner]).await?;
            *presence = Some(client);
        }
        Ok(self.owner)
    }

    async fn make_schema(&self) -> Result<()> {
        let mut client = self.client().await?;
        let transaction = client.transaction().await?;
        transaction.execute("SELECT pg_advisory_xact_lock($1)", &[&SCHEMA_LOCK]).await?;
        let find = "SELECT 1 FROM pg_namespace WHERE nspname = 'superstep'";
        if transaction.query_opt(find, &[]).await?.is_none() {
            transaction.batch_execute(include_str!("schema.sql")).await?;
        }
        let version = transaction.query_one("SELECT version FROM superstep.version", &[]).await?;
        if version.try_get::<_, i32>(0)? != VERSION {
            return Err(Error::msg(
                "a newer version of Superstep made its schema; upgrade this one",
            ));
        }
        Ok(transaction.commit().await?)
    }
}

/// Unless `sslmode` says otherwise, a server on another machine must show a certificate that this
/// one trusts. libpq's default would fall back to plain text.
fn manager(mut config: Config) -> Result<Manager> {
    let is_wanted = match config.get_ssl_mode() {
        SslMode::Disable => false,
        SslMode::Prefer => !is_local(&config),
        _ => true,
    };
    if !is_wanted {
        return Ok(Manager::new(config, NoTls));
    }
    config.ssl_mode(SslMode::Require);
    let (tls, _unreadable) = MakeRustlsConnect::with_native_certs()
        .map_err(|_| Error::msg("no certificate is trusted here; name one in SSL_CERT_FILE"))?;
    Ok(Manager::new(config, tls))
}

fn is_local(config: &Config) -> bool {
    let is_local = |host: &Host| match host {
        Host::Tcp(name) => {
            name == "localhost" || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
        }
        #[cfg(unix)]
        Host::Unix(_) => true,
    };
    config.get_hosts().iter().all(is_local)
        && config.get_hostaddrs().iter().all(IpAddr::is_loopback)
}
