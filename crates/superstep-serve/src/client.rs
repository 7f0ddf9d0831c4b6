//! A server's runs, seen from another machine.

use std::sync::Arc;
use std::time::Duration;

use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use reqwest::redirect::Policy;
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use superstep_core::{Address, Error, ErrorKind, Json, Payload, Result, async_trait};
use superstep_graph::Store;
use superstep_graph::journal::{
    Archive, Claim, EffectRecord, Entry, RunPage, RunQuery, RunRecord, RunSummary, Turn,
};
use url::{Host, Url};

use crate::requests::{Read, Resumption};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const READ_TIMEOUT: Duration = Duration::from_secs(60);

/// A [`Store`] that reads a server's runs. Only the server writes to them.
#[derive(Clone)]
pub struct Remote {
    url: Url,
    http: reqwest::Client,
}

impl Remote {
    /// The address that `text` names, if a token can safely be sent there.
    pub fn address(text: &str) -> Result<Url> {
        let refuse = |why: &str| Err(Error::refused(why));
        let Some(url) = Url::parse(text.trim()).ok().filter(Url::has_host) else {
            return refuse("a server's address looks like https://runs.example.com");
        };
        match url.scheme() {
            _ if !url.username().is_empty() || url.password().is_some() => {
                refuse("a server's address holds no name or password; the token is given apart")
            }
            _ if url.query().is_some() || url.fragment().is_some() => {
                refuse("a server's address has no `?` or `#` part")
            }
            "https" => Ok(url),
            "http" if is_loopback(&url) => Ok(url),
            _ => refuse("the token would cross the network unencrypted; use https, or a tunnel"),
        }
    }

    /// Checks that the server answers and takes the token.
    pub async fn connect(address: &str, token: &str) -> Result<Self> {
        let url = Self::address(address)?;
        let mut bearer = HeaderValue::try_from(format!("Bearer {}", token.trim()))
            .map_err(|_| Error::refused("the token holds characters that a header cannot"))?;
        bearer.set_sensitive(true);
        let http = reqwest::Client::builder()
            .default_headers(HeaderMap::from_iter([(AUTHORIZATION, bearer)]))
            .redirect(Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(READ_TIMEOUT);
        let http = if is_loopback(&url) { http.no_proxy() } else { http };
        let remote = Self { url, http: http.build()? };
        remote.graph_names().await?;
        Ok(remote)
    }

    /// The server's address.
    pub fn url(&self) -> &str {
        self.url.as_str().trim_end_matches('/')
    }

    /// Has the server continue a run, with answers by interrupt id.
    pub async fn resume(&self, id: &str, answers: Vec<(String, Json)>) -> Result<()> {
        let body = Resumption { answers: answers.into_iter().collect() };
        self.post::<IgnoredAny>(&["runs", id, "resume"], &body).await.map(drop)
    }

    async fn read<T: DeserializeOwned>(&self, read: Read) -> Result<T> {
        self.post(&["journal"], &read).await
    }

    async fn post<T: DeserializeOwned>(&self, path: &[&str], body: &impl Serialize) -> Result<T> {
        let mut url = self.url.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        let failed = |error: Error| error.with_kind(ErrorKind::Store).context(self.url());
        let unreachable = |error: reqwest::Error| failed(error.without_url().into());
        let reply = self.http.post(url).json(body).send().await.map_err(unreachable)?;
        let (status, body) = (reply.status(), reply.bytes().await.map_err(unreachable)?);
        let foreign = || failed(Error::msg(format!("this is no Superstep server ({status})")));
        if status.is_success() {
            return serde_json::from_slice(&body).map_err(|_| foreign());
        }
        let body: Json = serde_json::from_slice(&body).unwrap_or_default();
        Err(match body["error"]["message"].as_str() {
            Some(message) if status.is_client_error() => Error::refused(message),
            Some(message) => failed(Error::msg(message)),
            None => foreign(),
        })
    }

    fn read_only<T>(&self) -> Result<T> {
        let url = self.url();
        Err(Error::refused(format!("only {url} can change its runs; fork one to work on it here")))
    }
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

#[async_trait]
impl Store for Remote {
    async fn restore(&self, _: Archive) -> Result<Arc<dyn Claim>> {
        self.read_only()
    }

    async fn claim(&self, _: &str) -> Result<Arc<dyn Claim>> {
        self.read_only()
    }

    async fn request_cancel(&self, _: &str) -> Result<()> {
        self.read_only()
    }

    /// Only whoever can claim a run has a use for this.
    async fn is_cancel_requested(&self, _: &str) -> Result<bool> {
        self.read_only()
    }

    async fn delete(&self, _: &[String]) -> Result<()> {
        self.read_only()
    }

    async fn record(&self, id: &str) -> Result<RunRecord> {
        self.read(Read::Record { id: id.into() }).await
    }

    async fn summary(&self, id: &str) -> Result<RunSummary> {
        self.read(Read::Summary { id: id.into() }).await
    }

    async fn find(&self, query: &RunQuery) -> Result<RunPage> {
        self.read(Read::Find(query.clone())).await
    }

    async fn graph_names(&self) -> Result<Vec<String>> {
        self.read(Read::GraphNames).await
    }

    async fn turns(&self, thread: &str) -> Result<Vec<(RunSummary, Turn)>> {
        self.read(Read::Turns { thread: thread.into() }).await
    }

    async fn threads(&self, graph: &str, limit: u64) -> Result<Vec<(RunSummary, Turn)>> {
        self.read(Read::Threads { graph: graph.into(), limit }).await
    }

    async fn ledger(&self, id: &str) -> Result<Vec<EffectRecord>> {
        self.read(Read::Ledger { id: id.into() }).await
    }

    async fn step_seq(&self, id: &str, graph: &Address, step: u32) -> Result<Option<u64>> {
        self.read(Read::StepSeq { id: id.into(), graph: graph.clone(), step }).await
    }

    async fn entries(&self, id: &str, after: u64, up_to: u64) -> Result<Vec<Entry>> {
        self.read(Read::Entries { id: id.into(), after, up_to }).await
    }

    async fn snapshot(&self, id: &str, seq: u64) -> Result<Option<Payload>> {
        self.read(Read::Snapshot { id: id.into(), seq }).await
    }
}
