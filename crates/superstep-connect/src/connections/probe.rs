//! Trying a connection out, changing nothing at its other end.

use std::time::Duration;

use superstep_core::{Error, ErrorKind, Result};

use super::model::ModelEntry;
use super::{ConnectionKind, Connections};

const LIMIT: Duration = Duration::from_secs(30);

impl Connections {
    /// Uses a connection once and says in a line how it went. This sends the connection's secrets
    /// and starts its command.
    pub async fn test(&self, kind: ConnectionKind, name: &str) -> Result<String> {
        within_limit(async {
            match kind {
                ConnectionKind::Model => self.test_model(name).await,
                #[cfg(feature = "http")]
                ConnectionKind::Http => test_service(self.service(name)?).await,
                #[cfg(feature = "sql")]
                ConnectionKind::Database => self.test_database(name).await,
                #[cfg(feature = "mcp")]
                ConnectionKind::Mcp => {
                    let tools = self.mcp(name)?.tools().await?;
                    Ok(format!("It answered, and has {}.", counted(tools.len(), "tool")))
                }
                #[allow(unreachable_patterns, reason = "reached when a cargo feature is off")]
                _ => Err(super::needs_feature(kind.feature())),
            }
        })
        .await
    }

    /// The names of the models at a model connection's server, sorted.
    #[cfg(feature = "models")]
    pub async fn list_models(&self, name: &str) -> Result<Vec<String>> {
        match self.entry(ConnectionKind::Model, &self.content.models, name)? {
            ModelEntry::Served(model) => within_limit(model.clone().retries(0).list_models()).await,
            ModelEntry::Scripted { .. } => Ok(Vec::new()),
        }
    }

    async fn test_model(&self, name: &str) -> Result<String> {
        match self.model_entry(name)? {
            #[cfg(feature = "models")]
            ModelEntry::Served(model) => model.probe().await,
            #[cfg(not(feature = "models"))]
            ModelEntry::Served(_) => Err(super::needs_feature("models")),
            ModelEntry::Scripted { .. } => {
                Ok("It is scripted, so there is no server to try.".into())
            }
        }
    }

    #[cfg(feature = "sql")]
    async fn test_database(&self, name: &str) -> Result<String> {
        use rusqlite::{Connection, OpenFlags};

        let entry = self.entry(ConnectionKind::Database, &self.content.databases, name)?;
        let path = self.folder().join(&entry.path);
        if !path.exists() {
            return match &entry.seed {
                Some(seed) if self.folder().join(seed).is_file() => {
                    Ok(format!("It will be created from {} on first use.", seed.display()))
                }
                Some(seed) => Err(faulty(format!("its seed {} does not exist", seed.display()))),
                None => Err(faulty(format!(
                    "{} does not exist: correct its `path`, give it a `seed` script, or run an \
                     `index` node, which creates it",
                    path.display()
                ))),
            };
        }
        let count_tables = move || {
            let query = "SELECT count(*) FROM sqlite_schema WHERE type = 'table'";
            Connection::open_with_flags(&path, OpenFlags::SQLITE_OPEN_READ_ONLY)
                .and_then(|database| database.query_row(query, [], |row| row.get::<_, u32>(0)))
                .map_err(|error| faulty(format!("{} cannot be read: {error}", path.display())))
        };
        let tables = tokio::task::spawn_blocking(count_tables).await??;
        Ok(format!("It opened, and has {}.", counted(tables as usize, "table")))
    }
}

#[cfg(feature = "http")]
async fn test_service(service: super::Service) -> Result<String> {
    use crate::client::{POOLED, root_cause};

    let url = service.base_url.as_str();
    let mut headers = http::HeaderMap::from_iter(service.headers.plain.iter().cloned());
    for (name, secret) in &service.headers.secret {
        headers.insert(name, secret.reveal().await?.header);
    }
    let reply =
        Result::clone(&POOLED)?.get(url).headers(headers).send().await.map_err(|error| {
            let cause = root_cause(&error);
            faulty(format!(
                "cannot reach {url}: {cause}; check that it is up and `base_url` is right"
            ))
        })?;
    let status = reply.status();
    match status.as_u16() {
        401 | 403 => Err(faulty(format!("{url} answered {status}: check its `headers`"))),
        500.. => Err(faulty(format!("{url} answered {status}: try again later"))),
        // Many services have nothing at their base URL.
        _ => Ok(format!("It answered {status} to a GET of its base URL.")),
    }
}

async fn within_limit<T>(attempt: impl Future<Output = Result<T>>) -> Result<T> {
    let late = |_| faulty(format!("no answer within {LIMIT:?}: check that the server is running"));
    tokio::time::timeout(LIMIT, attempt).await.map_err(late)?
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn faulty(message: String) -> Error {
    Error::new(ErrorKind::Connection, message)
}
